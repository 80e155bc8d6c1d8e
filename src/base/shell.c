#include "base/shell.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define HARMLESS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=%@:,./"

char *shell_word(const char *text)
{
	const char *at = text;

	if (*text && *text != '=' && !text[strspn(text, HARMLESS)])
		return g_strdup(text);
	while (g_ascii_isprint(*at))
		at++;
	if (!*at)
		return g_shell_quote(text);

	g_autofree char *escaped = g_strescape(text, "\"");
	GString *word = g_string_new(escaped);

	g_string_replace(word, "'", "\\047", 0);
	return g_string_free(g_string_append_c(g_string_prepend(word, "$'"), '\''), false);
}
