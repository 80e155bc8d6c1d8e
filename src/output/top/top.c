#include "output/top/top.h"

#include <string.h>
#include <wctype.h>

#include "base/log.h"
#include "base/name.h"
#include "output/summary.h"
#include "output/top/listing.h"
#include "output/top/table.h"

#define HEAD_LINES 2
#define FOOT_LINES 2
#define MAX_QUERY_BYTES 200

static const enum view tabs[] = { VIEW_BLOCKS, VIEW_LOOPS, VIEW_FUNCTIONS, VIEW_BRANCHES };
#define NR_TABS G_N_ELEMENTS(tabs)

struct top {
	const struct report_style *style;
	const struct filter *filter;
	struct top_wishes *wishes;
	const struct profile *profile;
	struct analysis *analysis;
	char *headline, *state, *message;
	bool is_live;

	struct top_table tables[NR_TABS];
	size_t tab;
	struct top_listing *listing; /* covers the table, if there is one */
	GString *query;
	bool is_typing, shows_help;
};

static void keep_message(const char *message, void *data)
{
	struct top *top = data;

	g_free(top->message);
	top->message = g_strdup(message);
}

struct top *top_new(const struct report_style *style, const struct filter *filter,
		    struct top_wishes *wishes)
{
	struct top *top = g_new(struct top, 1);

	*top = (struct top){
		.style = style, .filter = filter, .wishes = wishes, .query = g_string_new(NULL)
	};
	for (size_t i = NR_TABS; i--;) {
		top->tables[i] = (struct top_table){ .view = tabs[i], .sort = style->sort };
		if (style->views & VIEW_BIT(tabs[i]))
			top->tab = i;
	}
	log_redirect(keep_message, top);
	return top;
}

static void unload(struct top *top)
{
	top_table_unload(&top->tables[top->tab]);
	if (top->listing)
		top_listing_unload(top->listing);
}

/* Live, only what is on the screen is worked out, since that is done again at each refresh. */
static void load(struct top *top)
{
	bool needs_all = top->listing || !top->is_live;
	unsigned int views = needs_all ? TOP_VIEWS : VIEW_BIT(tabs[top->tab]);

	unload(top);
	if (!top->profile)
		return;
	for (size_t i = 0; i < NR_TABS && top->analysis; i++)
		if (views & VIEW_BIT(tabs[i]) && !top->analysis->rows[tabs[i]])
			g_clear_pointer(&top->analysis, analysis_free);
	if (!top->analysis)
		top->analysis = analysis_new(top->profile, top->filter, views);
	top_table_load(&top->tables[top->tab], top->analysis, top->query->str, *top->style);
	if (top->listing)
		top_listing_load(top->listing, top->analysis);
}

void top_show(struct top *top, const struct profile *profile)
{
	unload(top);
	g_clear_pointer(&top->analysis, analysis_free);
	g_free(top->headline);
	top->headline = profile ? summary_headline(profile, screen_terminal()) : NULL;
	top->profile = profile;
	load(top);
}

void top_free(struct top *top, bool failed)
{
	log_redirect(NULL, NULL);
	if (failed && top->message)
		log_error(0, "%s", top->message);
	top_show(top, NULL);
	for (size_t i = 0; i < NR_TABS; i++)
		top_table_deinit(&top->tables[i]);
	top_listing_free(top->listing);
	g_string_free(top->query, true);
	g_free(top->state);
	g_free(top->message);
	g_free(top);
}

void top_set_state(struct top *top, const char *state, bool is_live)
{
	g_free(top->state);
	top->state = g_strdup(state);
	top->is_live = is_live;
}

/* The rows follow each letter, and the cursor goes back to the first of them. */
static void requery(struct top *top)
{
	top->tables[top->tab].scroll.cursor = 0;
	load(top);
}

static void on_typing_key(struct top *top, struct key key)
{
	GString *query = top->query;

	if (key_is_enter(key) || key_is_special(key, KEY_DOWN)) {
		top->is_typing = false;
		return;
	}
	if (key_is_char(key, "\033\025")) {
		top->is_typing = key.code != KEY_ESCAPE;
		g_string_truncate(query, 0);
	} else if (query->len &&
		   (key_is_special(key, KEY_BACKSPACE) || key_is_char(key, "\b\177"))) {
		g_string_truncate(query, g_utf8_prev_char(query->str + query->len) - query->str);
	} else if (!key.is_special && iswprint(key.code) && query->len < MAX_QUERY_BYTES) {
		g_string_append_unichar(query, key.code);
	}
	requery(top);
}

static void open_listing(struct top *top)
{
	const struct row *row = top_table_row(&top->tables[top->tab]);

	if (row && !row->place.function) {
		log_note("No function is known here, so there is no code to show; see --binary.");
	} else if (row) {
		top->listing = top_listing_new(row, tabs[top->tab]);
		top->wishes->source_lines = true;
		load(top);
	}
}

static void close_listing(struct top *top)
{
	unload(top);
	g_clear_pointer(&top->listing, top_listing_free);
}

static void go_to_tab(struct top *top, size_t tab)
{
	close_listing(top);
	top->tab = tab % NR_TABS;
	load(top);
}

static void on_table_key(struct top *top, struct key key)
{
	struct top_table *table = &top->tables[top->tab];
	bool leftward = key_is_char(key, "<") || key_is_special(key, KEY_LEFT);

	if (key_is_char(key, "q")) {
		top->wishes->quit = true;
	} else if (key_is_char(key, "/")) {
		top->is_typing = true;
	} else if (key_is_char(key, "\033")) {
		g_string_truncate(top->query, 0);
		load(top);
	} else if (leftward || key_is_char(key, ">s") || key_is_special(key, KEY_RIGHT)) {
		top_table_step_sort(table, leftward ? -1 : 1);
		requery(top);
	} else if (key_is_enter(key)) {
		open_listing(top);
	} else {
		scroll_on_key(&table->scroll, key);
	}
}

static void on_key(struct top *top, struct key key)
{
	g_clear_pointer(&top->message, g_free);
	if (top->shows_help)
		top->shows_help = false;
	else if (top->is_typing)
		on_typing_key(top, key);
	else if (key_is_char(key, "?h"))
		top->shows_help = true;
	else if (key_is_char(key, "1234"))
		go_to_tab(top, key.code - '1');
	else if (key_is_char(key, "\t") || key_is_special(key, KEY_BTAB))
		go_to_tab(top, top->tab + (key.is_special ? NR_TABS - 1 : 1));
	else if (key_is_char(key, "p ") && top->is_live)
		top->wishes->pause = !top->wishes->pause;
	else if (key_is_char(key, "z") && top->is_live)
		*top->wishes = (struct top_wishes){ .restart = true };
	else if (key_is_char(key, "\f"))
		clearok(curscr, true);
	else if (!top->listing)
		on_table_key(top, key);
	else if (key_is_char(key, "q\033") || key_is_special(key, KEY_LEFT))
		go_to_tab(top, top->tab);
	else
		top_listing_on_key(top->listing, key);
}

void top_read_keys(struct top *top)
{
	struct key key;

	while (!top->wishes->quit && screen_read_key(&key))
		if (!key_is_special(key, KEY_RESIZE))
			on_key(top, key);
}

static void draw_head(const struct top *top)
{
	const struct top_table *table = &top->tables[top->tab];

	screen_line(0, A_NORMAL);
	screen_put(INK_BOLD, top->headline ?: "cycbpf top");
	screen_line(1, A_NORMAL);
	for (size_t i = 0; i < NR_TABS; i++)
		screen_printf(i == top->tab ? INK_BOLD : INK_PLAIN,
			      i == top->tab ? "[%zu %s]" : " %zu %s ", i + 1, view_names[tabs[i]]);
	if (top->wishes->pause && top->is_live)
		screen_put(INK_WARM, "  PAUSED");
	else if (top->state)
		screen_printf(top->is_live ? INK_GOOD : INK_WARM, "  %s", top->state);
	if (top->query->len && table->analysis)
		screen_printf(INK_WARM, "  %u of %u match '%s'", table->sheet.rows->len,
			      table->sheet.nr_in_all, top->query->str);
}

static void draw_help(int y)
{
	static const char *const lines[][2] = {
		{ "block", "A straight run of instructions that ends in a taken branch" },
		{ "trips", "Iterations each time a loop is entered (and the 95% interval)" },
		{ "IPC", "Instructions per cycle" },
		{ "12 ~12 >=12 -", "Measured, estimated, a lower bound, unknown" },
		{ "", "" },
		{ "1 2 3 4, Tab", "Blocks, loops, functions, branches" },
		{ "Up Down, k j", "Move; also PgUp, PgDn, Home and End" },
		{ "Left Right, s", "Sort by another column" },
		{ "/", "Filter by function, file or binary; -word leaves out" },
		{ "Enter", "Show the row's source and disassembly; there, follow a jump" },
		{ "n", "There, go to the next hottest instruction" },
		{ "Esc", "Go back; clear the filter" },
		{ "p, Space", "Pause the display; sampling goes on" },
		{ "z", "Forget the samples so far" },
		{ "q", "Go back; quit" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
		screen_line(++y, A_NORMAL);
		screen_printf(INK_BOLD, " %-15s", lines[i][0]);
		screen_put(INK_PLAIN, lines[i][1]);
	}
}

static const char *why_empty(const struct top *top)
{
	if (!top->profile)
		return "Waiting for the first samples...";
	if (!top->profile->samples)
		return "No samples: the target is idle.";
	if (top->query->len)
		return "Nothing matches the filter. Esc clears it.";
	if (!top->profile->entries && tabs[top->tab] != VIEW_FUNCTIONS)
		return "The samples have no branches. Press 3 for functions.";
	return "Nothing was seen for this view.";
}

static void draw_body(struct top *top, int y, int height)
{
	struct top_table *table = &top->tables[top->tab];

	if (top->shows_help) {
		draw_help(y);
	} else if (top->listing && top_listing_draw(top->listing, y, height)) {
		return;
	} else if (!top->listing && top_table_row(table)) {
		top_table_draw(table, y, height);
	} else {
		screen_line(y + 1, A_NORMAL);
		screen_printf(INK_PLAIN, " %s", why_empty(top));
	}
}

/* What the table had to shorten. */
static void draw_selection(const struct top *top)
{
	const struct row *row = top_table_row(&top->tables[top->tab]);

	if (!row || top->shows_help || top->listing)
		return;

	struct value file = get_file(&row->place);

	screen_printf(INK_DIM, "%s  %s", get_symbol(&row->place).text ?: "[unknown]",
		      file.known ? file.text : row->place.binary->path);
}

static void draw_foot(const struct top *top, int y)
{
	screen_line(y, A_NORMAL);
	if (top->message)
		screen_printf(INK_WARM, "%s", top->message);
	else
		draw_selection(top);
	screen_line(y + 1, A_REVERSE);
	if (top->shows_help)
		screen_put(INK_PLAIN, " Any key goes back");
	else if (top->is_typing)
		screen_printf(INK_PLAIN, " Filter: %s_   (Enter keeps it, Esc clears it)",
			      top->query->str);
	else
		screen_printf(INK_PLAIN, " %s%s",
			      top->listing
				      ? "q back  ? help  Enter follow jump  n next hottest"
				      : "q quit  ? help  Enter code  Tab view  s sort  / filter",
			      top->is_live ? "  p pause  z restart" : "");
}

void top_draw(struct top *top)
{
	int lines = (int)screen_terminal()->lines;

	erase();
	draw_head(top);
	draw_body(top, HEAD_LINES, lines - HEAD_LINES - FOOT_LINES);
	draw_foot(top, lines - FOOT_LINES);
	refresh();
}
