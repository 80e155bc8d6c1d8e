#include "output/text.h"

#include <inttypes.h>
#include <string.h>

#include "base/name.h"
#include "base/shell.h"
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
#define LONGEST_SYMBOL 48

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

/* A name that is long or awkward to type gives way to the function's address. */
static char *function_word(const struct function *function)
{
	g_autofree char *plain = name_plain(function->name ?: "");
	char *word = shell_word(plain);

	if (*plain && *plain != '-' && *word != '$' && strlen(word) <= LONGEST_SYMBOL)
		return word;
	g_free(word);
	return g_strdup_printf("0x%" PRIx64, function->address);
}

static void append_words(GString *text, char *const *words, size_t columns)
{
	for (; *words; words++) {
		size_t used = strlen(strrchr(text->str, '\n'));

		if (used > strlen("\n" TEXT_INDENT TEXT_INDENT) &&
		    used + strlen(*words) + strlen(" \\") > columns)
			g_string_append(text, " \\\n  ");
		g_string_append_printf(text, " %s%s", *words, strcmp(*words, "&&") ? "" : "\n ");
	}
}

/* Whole lines, the first of them blank. */
static char *closing_lines(const struct report_style *style, const struct place *place,
			   const struct terminal *terminal)
{
	if (!place->function)
		return g_strdup(place->binary ? "\nFor names and lines, pass --binary FILE.\n"
					      : "");
	if (!style->annotate_before)
		return g_strdup("\nFor annotate, add -o FILE.cyc next time.\n");

	g_autofree char *word = function_word(place->function);
	GString *text = g_string_new("\nNext, line by line:\n ");

	append_words(text, style->annotate_before, terminal->columns);
	append_words(text, (char *[]){ word, NULL }, terminal->columns);
	append_words(text, style->annotate_after, terminal->columns);
	return g_string_free(g_string_append_c(text, '\n'), false);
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

static void write_summary(FILE *out, const struct terminal *terminal,
			  const struct analysis *analysis)
{
	g_autofree char *headline = summary_headline(analysis->profile, terminal);
	g_autofree char *caveats = summary_caveats(analysis, terminal);

	terminal_paragraph(out, terminal, INK_PLAIN, "", headline);
	terminal_paragraph(out, terminal, INK_DIM, "", caveats);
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
	g_autofree char *closing = closing_lines(style, &place, terminal);
	g_autofree char *frame = NULL;
	size_t size;
	FILE *memory = open_memstream(&frame, &size);

	if (!memory)
		g_error("cannot allocate a stream");
	write_summary(memory, terminal, analysis);
	if (answer) {
		fputc('\n', memory);
		terminal_paragraph(memory, terminal, INK_BOLD, "", answer);
	}

	long above = ftell(memory);

	write_findings(memory, terminal, analysis);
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
	write_summary(out, &terminal, analysis);
	for (struct sheet *sheet = sheets; sheet < sheets + nr; sheet++) {
		bool paths = sheet->layout == view_layout(VIEW_HISTORY);

		keep_rows(sheet, style->top ?: paths ? DEFAULT_PATHS : TEXT_DEFAULT_ROWS);
		text_write_sheet(out, &terminal, sheet, analysis->share_of_time);
		if (sheet->layout == view_layout(VIEW_CYC_HIST) && !analysis->profile->cycles)
			terminal_paragraph(out, &terminal, INK_DIM, TEXT_INDENT,
					   "This view holds measured cycles only, and this source "
					   "measures none. Any estimates are in --view blocks.");
	}
}
