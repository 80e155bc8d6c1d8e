/* A cursor in a list that may be longer than its part of the screen. */
#pragma once

#include "output/top/screen.h"

struct scroll {
	int cursor, first;
	int length, height;
};

/* Whether the key is one that moves. */
bool scroll_on_key(struct scroll *scroll, struct key key);
/* Takes a new length and height, and brings the cursor into view. */
void scroll_fit(struct scroll *scroll, int length, int height);
