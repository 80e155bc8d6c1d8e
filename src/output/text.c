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

/* Drops rows that say nothing, then rows of the longest table until all fit in so many lines. */
static void fit_sheets(struct sheet *sheets, size_t nr, int lines, bool sorted)
{
	for (struct sheet *sheet = sheets; sheet < sheets + nr; sheet++) {
		GPtrArray *rows = sheet->rows;

		keep_rows(sheet, OVERVIEW_MAX_ROWS);
		while (!sorted && rows->len > OVERVIEW_MIN_ROWS &&
		       ((struct row *)rows->pdata[rows->len - 1])->share.value < OVERVIEW_MIN_SHARE)
			keep_rows(sheet, rows->len - 1);
		lines -= SHEET_FRAME_LINES + (int)rows->len;
	}
	for (; lines < 0; lines++) {
		struct sheet *longest = sheets;

		for (struct sheet *sheet = sheets; sheet < sheets + nr; sheet++)
			if (sheet->rows->len >= longest->rows->len)
				longest = sheet;
		keep_rows(longest, MAX(longest->rows->len, OVERVIEW_MIN_ROWS + 1) - 1);
	}
}

static int count_lines(const char *text)
{
	int lines = 0;

	for (; *text; text++)
		lines += *text == '\n';
	return lines;
}

static void write_headline(FILE *out, const struct terminal *terminal,
			   const struct analysis *analysis)
{
	g_autofree char *headline = summary_headline(analysis->profile, terminal);

	terminal_paragraph(out, terminal, INK_PLAIN, "", headline);
}

/* `place` is what the report's answer named, or else all zero. */
static void write_notes(FILE *out, const struct terminal *terminal, const struct analysis *analysis,
			const struct place *place)
{
	g_autofree char *caveats = summary_caveats(analysis, terminal);
	g_autofree char *hint = advice_for_names(place, terminal);
	g_autofree char *notes = g_strjoin(" ", caveats, hint, NULL);

	if (*g_strstrip(notes))
		fputc('\n', out);
	terminal_paragraph(out, terminal, INK_DIM, "", notes);
}

static void write_findings(FILE *out, const struct terminal *terminal,
			   const struct analysis *analysis)
{
	g_auto(GStrv) findings = findings_list(analysis, terminal);

	if (*findings)
		terminal_put(out, terminal, INK_BOLD, "\nFindings\n");
	for (char **finding = findings; *finding; finding++)
		terminal_paragraph(out, terminal, INK_PLAIN, BULLET, *finding);
}

/* The text around the tables is made first, to learn how many lines it leaves them. */
static void write_overview(FILE *out, const struct terminal *terminal,
			   const struct analysis *analysis, struct sheet *sheets, size_t nr,
			   const struct report_style *style)
{
	struct place place = { 0 };
	g_autofree char *answer = findings_answer(analysis, terminal, &place);
	g_autofree char *closing = advice_next_command(style, analysis->profile, &place, terminal);
	g_autofree char *frame = NULL;
	size_t size;
	FILE *memory = open_memstream(&frame, &size);

	if (!memory)
		g_error("cannot allocate a stream");
	write_headline(memory, terminal, analysis);
	if (answer) {
		fputc('\n', memory);
		terminal_paragraph(memory, terminal, INK_BOLD, "", answer);
	}

	long above = ftell(memory);

	write_findings(memory, terminal, analysis);
	write_notes(memory, terminal, analysis, &place);
	fputs(closing, memory);
	fclose(memory);
	if (!style->top)
		fit_sheets(sheets, nr, (int)terminal->lines - PROMPT_LINES - count_lines(frame),
			   style->sort);

	fwrite(frame, 1, above, out);
	for (size_t i = 0; i < nr; i++)
		text_write_sheet(out, terminal, &sheets[i], analysis->share_of_time);
	fputs(frame + above, out);
}

void text_write_report(FILE *out, const struct analysis *analysis, struct sheet *sheets, size_t nr,
		       const struct report_style *style)
{
	struct terminal terminal = terminal_of(out);

	if (style->overview) {
		write_overview(out, &terminal, analysis, sheets, nr, style);
		return;
	}
	write_headline(out, &terminal, analysis);
	for (struct sheet *sheet = sheets; sheet < sheets + nr; sheet++) {
		bool paths = sheet->layout == view_layout(VIEW_HISTORY);

		keep_rows(sheet, style->top ?: paths ? DEFAULT_PATHS : TEXT_DEFAULT_ROWS);
		text_write_sheet(out, &terminal, sheet, analysis->share_of_time);
		if (sheet->layout == view_layout(VIEW_CYC_HIST) && !analysis->profile->cycles)
			terminal_paragraph(out, &terminal, INK_DIM, TEXT_INDENT,
					   "This view holds measured cycles only, and this source "
					   "measures none. Any estimates are in --view blocks.");
	}
	write_notes(out, &terminal, analysis, &(struct place){ 0 });
}
