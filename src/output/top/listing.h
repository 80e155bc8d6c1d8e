/* A function's source and disassembly on the screen. */
#pragma once

#include "analysis/analysis.h"
#include "output/top/screen.h"

/* Of the function of a view's row. The cursor starts at the row's hottest instruction. */
struct top_listing *top_listing_new(const struct row *row, enum view view);
void top_listing_free(struct top_listing *listing);

void top_listing_load(struct top_listing *listing, const struct analysis *analysis);
/* Lets go of the analysis, and remembers the cursor for the next load. */
void top_listing_unload(struct top_listing *listing);

void top_listing_on_key(struct top_listing *listing, struct key key);
/* False if the analysis has nothing of the function. */
bool top_listing_draw(struct top_listing *listing, int y, int height);
