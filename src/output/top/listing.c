#include "output/top/listing.h"

#include <stdlib.h>
#include <string.h>

#include "output/listing.h"
#include "output/top/scroll.h"

struct range {
	uint64_t first, last;
};

static const struct range everywhere = { 0, UINT64_MAX };

struct top_listing {
	struct binary *binary;
	uint64_t address;    /* under the cursor */
	struct range opened; /* the code of the row that was opened */
	struct scroll scroll;

	/* While loaded. */
	struct annotator *annotator;
	struct annotation *annotation;
	bool share_of_time;
	unsigned int columns; /* that the lines were made for */
	char **lines;
	int nr_headings;   /* the first lines, which do not scroll */
	GArray *addresses; /* of each line after those */
};

static struct range range_of(const struct row *row, enum view view)
{
	const struct loop_row *loop = (const void *)row;

	switch (view) {
	case VIEW_BLOCKS:
		return (struct range){ row->place.address, ((const struct block_row *)row)->end };
	case VIEW_LOOPS:
		return (struct range){ loop->first, loop->last };
	case VIEW_BRANCHES:
		return (struct range){ row->place.address, row->place.address };
	default:
		return everywhere;
	}
}

struct top_listing *top_listing_new(const struct row *row, enum view view)
{
	struct top_listing *listing = g_new(struct top_listing, 1);

	*listing = (struct top_listing){
		.binary = binary_ref((struct binary *)row->place.binary),
		.address = row->place.address,
		.opened = range_of(row, view),
		.addresses = g_array_new(false, false, sizeof(uint64_t)),
	};
	return listing;
}

void top_listing_free(struct top_listing *listing)
{
	if (!listing)
		return;
	top_listing_unload(listing);
	binary_unref(listing->binary);
	g_array_unref(listing->addresses);
	g_free(listing);
}

void top_listing_load(struct top_listing *listing, const struct analysis *analysis)
{
	const GPtrArray *binaries = analysis->profile->binaries;

	listing->annotator = annotator_new(analysis);
	listing->share_of_time = analysis->share_of_time;
	/* A newer profile may know the same code as another binary. */
	for (uint32_t i = 0; i < binaries->len && !listing->annotation; i++) {
		const struct binary *binary = binaries->pdata[i];
		struct place place = { binary, binary_function(binary, listing->address),
				       listing->address };

		if (binary_same(binary, listing->binary))
			listing->annotation = annotation_new(listing->annotator, &place);
	}
}

void top_listing_unload(struct top_listing *listing)
{
	g_clear_pointer(&listing->lines, g_strfreev);
	g_clear_pointer(&listing->annotation, annotation_free);
	g_clear_pointer(&listing->annotator, annotator_free);
}

static uint64_t line_address(const struct top_listing *listing, int line)
{
	return g_array_index(listing->addresses, uint64_t, line);
}

/* An instruction's line comes after that of its source, which has the same address. */
static void go_to(struct top_listing *listing, uint64_t address)
{
	struct scroll *scroll = &listing->scroll;

	listing->address = address;
	for (int line = 0; line < scroll->length; line++)
		if (line_address(listing, line) == address)
			scroll->cursor = line;
	if (scroll->cursor < scroll->first || scroll->cursor >= scroll->first + scroll->height)
		scroll->first = scroll->cursor - scroll->height / 2;
}

/* Scrolls up to where the opened row's code and its source begin, if the cursor stays in view. */
static void show_beginning(struct top_listing *listing)
{
	struct scroll *scroll = &listing->scroll;

	for (int line = MAX(scroll->cursor - scroll->height + 2, 0); line < scroll->first; line++)
		if (line_address(listing, line) == listing->opened.first)
			scroll->first = line;
}

static bool is_hotter(const struct annotated_insn *a, const struct annotated_insn *b)
{
	return a->row.share.value != b->row.share.value ? a->row.share.value > b->row.share.value
							: a < b;
}

/* The range's hottest instruction that is colder than the one at `after`, or else its hottest. */
static void go_to_next_hottest(struct top_listing *listing, struct range range, uint64_t after)
{
	const struct annotated_insn *insns = (void *)listing->annotation->insns->data;
	const struct annotated_insn *end = insns + listing->annotation->insns->len;
	const struct annotated_insn *from = insns, *hottest = NULL, *next = NULL;

	while (from < end && from->row.place.address != after)
		from++;
	for (const struct annotated_insn *insn = insns; insn < end; insn++) {
		if (insn->row.place.address < range.first || insn->row.place.address > range.last)
			continue;
		if (!hottest || is_hotter(insn, hottest))
			hottest = insn;
		if (from < end && insn->row.share.value > 0 && is_hotter(from, insn) &&
		    (!next || is_hotter(insn, next)))
			next = insn;
	}
	if (hottest)
		go_to(listing, (next ?: hottest)->row.place.address);
}

static void follow_jump(struct top_listing *listing)
{
	const struct annotation *annotation = listing->annotation;

	for (uint32_t i = 0; i < annotation->insns->len; i++) {
		const struct annotated_insn *insn =
			&g_array_index(annotation->insns, struct annotated_insn, i);

		if (insn->row.place.address == listing->address &&
		    binary_function(insn->row.place.binary, insn->target) ==
			    annotation->row.place.function) {
			go_to(listing, insn->target);
			return;
		}
	}
}

static void make_lines(struct top_listing *listing)
{
	const struct listing_opts opts = { listing->share_of_time, false, listing->addresses };
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	g_array_set_size(listing->addresses, 0);
	listing_write(out, screen_terminal(), listing->annotation, &opts);
	fclose(out);
	g_strfreev(listing->lines);
	listing->lines = g_strsplit(text, "\n", -1);
	listing->columns = screen_terminal()->columns;
	free(text);
	for (listing->nr_headings = 0; listing->addresses->len && !line_address(listing, 0);
	     listing->nr_headings++)
		g_array_remove_index(listing->addresses, 0);
}

/* Makes the lines if they are missing or of another width. False without an annotation. */
static bool prepare(struct top_listing *listing, int height)
{
	struct scroll *scroll = &listing->scroll;
	bool is_first = !scroll->length;

	if (!listing->annotation)
		return false;
	if (!listing->lines || listing->columns != screen_terminal()->columns) {
		make_lines(listing);

		bool has_moved = scroll->length != (int)listing->addresses->len;

		scroll_fit(scroll, (int)listing->addresses->len, height - listing->nr_headings);
		if (is_first) {
			go_to_next_hottest(listing, listing->opened, 0);
			show_beginning(listing);
		} else if (has_moved) {
			go_to(listing, listing->address);
		}
	}
	scroll_fit(scroll, scroll->length, height - listing->nr_headings);
	return true;
}

void top_listing_on_key(struct top_listing *listing, struct key key)
{
	if (!prepare(listing, listing->scroll.height + listing->nr_headings) ||
	    !listing->scroll.length)
		return;
	if (key_is_char(key, "n"))
		go_to_next_hottest(listing, everywhere, listing->address);
	else if (key_is_enter(key))
		follow_jump(listing);
	else if (scroll_on_key(&listing->scroll, key))
		listing->address = line_address(listing, listing->scroll.cursor);
}

bool top_listing_draw(struct top_listing *listing, int y, int height)
{
	const struct scroll *scroll = &listing->scroll;

	if (!prepare(listing, height))
		return false;
	for (int i = 0; i < listing->nr_headings; i++) {
		screen_line(y++, i + 1 == listing->nr_headings ? A_UNDERLINE : A_NORMAL);
		screen_put_inked(listing->lines[i]);
	}
	for (int i = scroll->first; i < MIN(scroll->length, scroll->first + scroll->height); i++) {
		screen_line(y++, i == scroll->cursor ? A_REVERSE : A_NORMAL);
		screen_put_inked(listing->lines[listing->nr_headings + i]);
	}
	return true;
}
