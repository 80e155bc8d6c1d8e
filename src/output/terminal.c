#include "output/terminal.h"

#include <glib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/name.h"
#include "base/text.h"

#define DEFAULT_COLUMNS 100
#define DEFAULT_LINES 40
#define MIN_COLUMNS 40
#define HOT_SHARE 20
#define WARM_SHARE 5

static unsigned int size_of(const char *variable, unsigned int measured, unsigned int otherwise)
{
	guint64 size;

	if (g_ascii_string_to_unsigned(g_getenv(variable) ?: "", 10, 1, G_MAXUINT16, &size, NULL))
		return size;
	return measured ?: otherwise;
}

struct terminal terminal_of(FILE *out)
{
	const char *no_colour = g_getenv("NO_COLOR");
	struct winsize size = { 0 };
	bool is_terminal = !ioctl(fileno(out), TIOCGWINSZ, &size);
	unsigned int columns = size_of("COLUMNS", size.ws_col, DEFAULT_COLUMNS);

	return (struct terminal){
		.columns = MAX(columns, MIN_COLUMNS),
		.lines = size_of("LINES", size.ws_row, DEFAULT_LINES),
		.colour = is_terminal && !(no_colour && *no_colour) &&
			  strcmp(g_getenv("TERM") ?: "dumb", "dumb") != 0,
		.unicode = g_get_charset(NULL),
	};
}

enum ink ink_of_share(double share)
{
	return share >= HOT_SHARE ? INK_HOT : share >= WARM_SHARE ? INK_WARM : INK_PLAIN;
}

void terminal_put(FILE *out, const struct terminal *terminal, enum ink ink, const char *text)
{
	static const char *const codes[] = {
		[INK_BOLD] = "1",  [INK_DIM] = "2",   [INK_HOT] = "1;31",
		[INK_WARM] = "35", [INK_GOOD] = "32", [INK_SOURCE] = "36",
	};

	if (terminal->colour && ink != INK_PLAIN && *text)
		fprintf(out, "\033[%sm%s\033[0m", codes[ink], text);
	else
		fputs(text, out);
}

/* A number stays on one line with the word that says what it counts. */
static size_t unbroken_width(char *const *word)
{
	size_t digits = strspn(*word, "~>=0123456789,.");
	bool is_number = digits && !(*word)[digits] && g_ascii_isdigit((*word)[digits - 1]);

	return name_width(*word) + (is_number && word[1] ? 1 + name_width(word[1]) : 0);
}

static GStrv wrap(const char *text, size_t width)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	g_autoptr(GString) wrapped = g_string_new(NULL);
	size_t used = 0;

	for (char **word = words; *word; word++) {
		if (used && used + 1 + unbroken_width(word) > width) {
			g_string_append_c(wrapped, '\n');
			used = 0;
		} else if (used) {
			g_string_append_c(wrapped, ' ');
			used++;
		}
		g_string_append(wrapped, *word);
		used += name_width(*word);
	}
	return g_strsplit(wrapped->str, "\n", -1);
}

void terminal_paragraph(FILE *out, const struct terminal *terminal, enum ink ink, const char *lead,
			const char *text)
{
	int indent = (int)name_width(lead);
	g_auto(GStrv) lines = wrap(text, terminal->columns - indent);

	for (char **line = lines; *line; line++) {
		fprintf(out, "%*s", line == lines ? 0 : indent, line == lines ? lead : "");
		terminal_put(out, terminal, ink, *line);
		fputc('\n', out);
	}
}

int terminal_lines(const struct terminal *terminal, const char *lead, const char *text)
{
	g_auto(GStrv) lines = wrap(text, terminal->columns - name_width(lead));

	return (int)g_strv_length(lines);
}

char *terminal_text(const struct terminal *terminal, const char *text)
{
	g_autofree char *printable = text_printable(text);

	return terminal->unicode ? g_steal_pointer(&printable) : g_str_to_ascii(printable, "C");
}
