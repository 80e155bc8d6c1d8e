#include "output/text.h"

#include <string.h>

#include "output/advice.h"
#include "output/findings.h"
#include "output/grid.h"
#include "output/summary.h"

#define OVERVIEW_MAX_ROWS 10
#define OVERVIEW_MIN_ROWS 2
#define OVERVIEW_MIN_SHARE 0.1
#define DEFAULT_PATHS 5
#define SHEET_FRAME_LINES 3 /* a blank line, the title and the headings */
#define FINDINGS_FRAME_LINES 2
#define PROMPT_LINES 1
#define BULLET TEXT_INDENT "- "

static void write_title(FILE *out, const struct terminal *terminal, const struct sheet *sheet)
{
	g_autofree char *all = cell_count(sheet->nr_in_all);
	g_autofree char *part = g_strdup_printf(" (%u of %s)", sheet->rows->len, all);

	fputc('\n', out);
	terminal_put(out, terminal, INK_BOLD, sheet->layout->title);
	if (!sheet->nr_in_all)
		fputs(": none", out);
	else if (sheet->rows->len < sheet->nr_in_all)
		terminal_put(out, terminal, INK_DIM, part);
	fputc('\n', out);
}

void text_write_sheet(FILE *out, const struct terminal *terminal, const struct sheet *sheet,
		      bool share_of_time)
{
	struct grid grid;

	write_title(out, terminal, sheet);
	if (!sheet->rows->len)
		return;
	if (sheet->layout == view_layout(VIEW_HISTORY)) {
		text_write_paths(out, terminal, sheet->rows);
		return;
	}
	grid_init(&grid, sheet->layout->fields, sheet->rows, terminal, strlen(TEXT_INDENT),
		  share_of_time);
	fputs(TEXT_INDENT, out);
	grid_write(out, &grid, NULL);
	for (uint32_t i = 0; i < sheet->rows->len && !ferror(out); i++) {
		fputs(TEXT_INDENT, out);
		grid_write(out, &grid, sheet->rows->pdata[i]);
	}
}

static void keep_rows(struct sheet *sheet, uint32_t nr)
{
	g_ptr_array_set_size(sheet->rows, (int)MIN(sheet->rows->len, nr));
}

bool text_fit_sheets(struct sheet *sheets, size_t nr, const struct terminal *terminal,
		     int other_lines)
{
	int lines = (int)terminal->lines - PROMPT_LINES - other_lines;

	for (struct sheet *sheet = sheets; sheet < sheets + nr; sheet++)
		lines -= SHEET_FRAME_LINES + (int)sheet->rows->len;
	for (; lines < 0; lines++) {
		struct sheet *longest = sheets;

		for (struct sheet *sheet = sheets; sheet < sheets + nr; sheet++)
			if (sheet->rows->len >= longest->rows->len)
				longest = sheet;
		if (longest->rows->len <= OVERVIEW_MIN_ROWS)
			break;
		keep_rows(longest, longest->rows->len - 1);
	}
	return lines >= 0;
}

static void drop_cold_rows(struct sheet *sheet, bool sorted)
{
	GPtrArray *rows = sheet->rows;

	keep_rows(sheet, OVERVIEW_MAX_ROWS);
	while (!sorted && rows->len > OVERVIEW_MIN_ROWS &&
	       ((struct row *)rows->pdata[rows->len - 1])->share.value < OVERVIEW_MIN_SHARE)
		keep_rows(sheet, rows->len - 1);
}

/* The default report's text around its tables. */
struct overview {
	const struct analysis *analysis;
	const struct terminal *terminal;
	struct place place; /* that the answer names */
	char *headline, *answer, *notes, *closing;
	char **findings;
};

static void write_notes(FILE *out, const struct terminal *terminal, const char *notes)
{
	if (*notes)
		fputc('\n', out);
	terminal_paragraph(out, terminal, INK_DIM, "", notes);
}

static void write_above(FILE *out, const struct overview *overview)
{
	terminal_paragraph(out, overview->terminal, INK_PLAIN, "", overview->headline);
	if (overview->answer) {
		fputc('\n', out);
		terminal_paragraph(out, overview->terminal, INK_BOLD, "", overview->answer);
	}
}

static void write_below(FILE *out, const struct overview *overview)
{
	if (*overview->findings)
		terminal_put(out, overview->terminal, INK_BOLD, "\nFindings\n");
	for (char **finding = overview->findings; *finding; finding++)
		terminal_paragraph(out, overview->terminal, INK_PLAIN, BULLET, *finding);
	write_notes(out, overview->terminal, overview->notes);
	fputs(overview->closing, out);
}

/* The lines of a paragraph after a blank one, or 0 if it has no text. */
static int lines_apart(const struct terminal *terminal, const char *text)
{
	return text && *text ? 1 + terminal_lines(terminal, "", text) : 0;
}

static int count_lines(const struct overview *overview)
{
	const struct terminal *terminal = overview->terminal;
	int lines = terminal_lines(terminal, "", overview->headline) +
		    lines_apart(terminal, overview->answer) +
		    lines_apart(terminal, overview->notes);

	for (char **finding = overview->findings; *finding; finding++)
		lines += terminal_lines(terminal, BULLET, *finding) +
			 (finding == overview->findings ? FINDINGS_FRAME_LINES : 0);
	for (const char *at = overview->closing; *at; at++)
		lines += *at == '\n';
	return lines;
}

/* Takes the caveats. */
static void set_notes(struct overview *overview, char *caveats, bool with_hint)
{
	g_autofree char *hint =
		with_hint ? advice_for_names(&overview->place, overview->terminal) : NULL;

	g_free(overview->notes);
	overview->notes = g_strstrip(g_strjoin(" ", caveats, hint, NULL));
	g_free(caveats);
}

/* The answer must not scroll away, so rows go, then the lesser notes, then findings. */
static void fit_screen(struct overview *overview, struct sheet *sheets, size_t nr)
{
	const struct terminal *terminal = overview->terminal;
	unsigned int findings = g_strv_length(overview->findings);

	if (text_fit_sheets(sheets, nr, terminal, count_lines(overview)))
		return;
	set_notes(overview, summary_essentials(overview->analysis, terminal),
		  !overview->place.function);
	while (findings && !text_fit_sheets(sheets, nr, terminal, count_lines(overview)))
		g_clear_pointer(&overview->findings[--findings], g_free);
}

static void write_overview(FILE *out, const struct terminal *terminal,
			   const struct analysis *analysis, struct sheet *sheets, size_t nr,
			   const struct report_style *style)
{
	struct overview overview = { .analysis = analysis, .terminal = terminal };

	overview.headline = summary_headline(analysis->profile, terminal);
	overview.answer = findings_answer(analysis, terminal, &overview.place);
	overview.findings = findings_list(analysis, terminal);
	overview.closing = advice_next_command(style, analysis->profile, &overview.place, terminal);
	set_notes(&overview, summary_caveats(analysis, terminal), true);
	if (!style->top) {
		for (size_t i = 0; i < nr; i++)
			drop_cold_rows(&sheets[i], style->sort);
		fit_screen(&overview, sheets, nr);
	}
	write_above(out, &overview);
	for (size_t i = 0; i < nr; i++)
		text_write_sheet(out, terminal, &sheets[i], analysis->share_of_time);
	write_below(out, &overview);
	g_free(overview.headline);
	g_free(overview.answer);
	g_free(overview.notes);
	g_free(overview.closing);
	g_strfreev(overview.findings);
}

void text_write_report(FILE *out, const struct analysis *analysis, struct sheet *sheets, size_t nr,
		       const struct report_style *style)
{
	struct terminal terminal = terminal_of(out);

	if (style->overview) {
		write_overview(out, &terminal, analysis, sheets, nr, style);
		return;
	}

	g_autofree char *headline = summary_headline(analysis->profile, &terminal);
	g_autofree char *caveats = summary_caveats(analysis, &terminal);

	terminal_paragraph(out, &terminal, INK_PLAIN, "", headline);
	for (struct sheet *sheet = sheets; sheet < sheets + nr; sheet++) {
		bool paths = sheet->layout == view_layout(VIEW_HISTORY);

		keep_rows(sheet, style->top ?: paths ? DEFAULT_PATHS : TEXT_DEFAULT_ROWS);
		text_write_sheet(out, &terminal, sheet, analysis->share_of_time);
		if (sheet->layout == view_layout(VIEW_CYC_HIST) && !analysis->profile->cycles)
			terminal_paragraph(out, &terminal, INK_DIM, TEXT_INDENT,
					   "This view holds measured cycles only, and this source "
					   "measures none. Any estimates are in --view blocks.");
	}
	write_notes(out, &terminal, caveats);
}
