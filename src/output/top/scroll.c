#include "output/top/scroll.h"

#include <glib.h>

bool scroll_on_key(struct scroll *scroll, struct key key)
{
	const struct {
		wint_t special, letter;
		int step;
	} moves[] = {
		{ KEY_UP, 'k', -1 },
		{ KEY_DOWN, 'j', 1 },
		{ KEY_PPAGE, KEY_CONTROL('b'), -scroll->height },
		{ KEY_NPAGE, KEY_CONTROL('f'), scroll->height },
		{ KEY_HOME, 'g', -scroll->length },
		{ KEY_END, 'G', scroll->length },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
		if (key.code != (key.is_special ? moves[i].special : moves[i].letter))
			continue;
		scroll->cursor += moves[i].step;
		scroll_fit(scroll, scroll->length, scroll->height);
		return true;
	}
	return false;
}

void scroll_fit(struct scroll *scroll, int length, int height)
{
	scroll->length = length;
	scroll->height = MAX(height, 1);
	scroll->cursor = MAX(MIN(scroll->cursor, length - 1), 0);
	scroll->first = MAX(MIN(scroll->first, length - scroll->height), 0);
	scroll->first = CLAMP(scroll->first, scroll->cursor - scroll->height + 1, scroll->cursor);
}
