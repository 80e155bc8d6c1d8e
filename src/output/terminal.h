/* What the reader's screen can show. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct terminal {
	unsigned int columns, lines;
	bool colour, unicode;
};

/* From the file, the locale, NO_COLOR, TERM, COLUMNS and LINES. A pipe has 100 columns. */
struct terminal terminal_of(FILE *out);

enum ink {
	INK_PLAIN,
	INK_BOLD,
	INK_DIM,
	INK_HOT,
	INK_WARM,
	INK_GOOD,
	INK_SOURCE
};

/* The ink for a percentage of the time. */
enum ink ink_of_share(double share);

/* Writes text that is already fit for this terminal. */
void terminal_put(FILE *out, const struct terminal *terminal, enum ink ink, const char *text);
/* Writes such text as whole lines, broken at spaces. Later lines are indented as the first. */
void terminal_paragraph(FILE *out, const struct terminal *terminal, enum ink ink, const char *lead,
			const char *text);
/* How many lines that takes. */
int terminal_lines(const struct terminal *terminal, const char *lead, const char *text);

/* text_printable(), and only ASCII unless the terminal has Unicode. The caller frees. */
char *terminal_text(const struct terminal *terminal, const char *text);
