#include "base/text.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#define DISTANCE_LIMIT 256

struct unit {
	const char *suffix;
	double factor;
};

char *text_printable(const char *text)
{
	char *copy = g_utf8_make_valid(text, -1), *out = copy;

	for (const char *in = copy, *next; *in; in = next) {
		GUnicodeType type = g_unichar_type(g_utf8_get_char(in));

		next = g_utf8_next_char(in);
		if (type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
		    type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR)
			*out++ = '?';
		else
			while (in < next)
				*out++ = *in++;
	}
	*out = '\0';
	return copy;
}

size_t text_distance(const char *a, const char *b)
{
	size_t a_len = strnlen(a, DISTANCE_LIMIT), b_len = strnlen(b, DISTANCE_LIMIT);
	size_t costs[DISTANCE_LIMIT + 1];

	for (size_t j = 0; j <= b_len; j++)
		costs[j] = j;
	for (size_t i = 0; i < a_len; i++) {
		size_t diagonal = costs[0]++;

		for (size_t j = 0; j < b_len; j++) {
			size_t change = diagonal + (g_ascii_tolower(a[i]) != g_ascii_tolower(b[j]));

			diagonal = costs[j + 1];
			costs[j + 1] = MIN(change, MIN(costs[j], diagonal) + 1);
		}
	}
	return costs[b_len];
}

const char *text_nearest(const char *word, const char *const *candidates)
{
	size_t least = MAX(strlen(word) / 3, 2) + 1;
	const char *nearest = NULL;

	for (; *candidates; candidates++) {
		size_t distance = text_distance(word, *candidates);

		if (distance < least) {
			least = distance;
			nearest = *candidates;
		}
	}
	return nearest;
}

static int to_quantity(const char *text, const struct unit *units, uint64_t *out)
{
	size_t digits = strspn(text, "0123456789.");
	char *suffix;
	double number = g_ascii_strtod(text, &suffix);

	if (!digits || suffix != text + digits)
		return -EINVAL;
	for (; units->suffix; units++) {
		double value = number * units->factor;

		if (!g_ascii_strcasecmp(suffix, units->suffix) && value >= 1 && value < 0x1p62) {
			*out = (uint64_t)value;
			return 0;
		}
	}
	return -EINVAL;
}

int text_to_duration(const char *text, uint64_t *ns)
{
	static const struct unit units[] = {
		{ "ms", 1e6 },	 { "", 1e9 },	   { "s", 1e9 }, { "m", 60e9 },
		{ "h", 3600e9 }, { "d", 86400e9 }, { 0 },
	};

	return to_quantity(text, units, ns);
}

int text_to_size(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },	  { "B", 1 },	     { "K", 0x1p10 },
		{ "KB", 0x1p10 }, { "KiB", 0x1p10 }, { "M", 0x1p20 },
		{ "MB", 0x1p20 }, { "MiB", 0x1p20 }, { "G", 0x1p30 },
		{ "GB", 0x1p30 }, { "GiB", 0x1p30 }, { "T", 0x1p40 },
		{ "TB", 0x1p40 }, { "TiB", 0x1p40 }, { 0 },
	};

	return to_quantity(text, units, bytes);
}
