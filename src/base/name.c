#include "base/name.h"

#include <glib.h>
#include <string.h>

#define ELLIPSIS ".."
#define ANONYMOUS "(anonymous namespace)::"
#define CONST " const"
#define MAX_NAME 4096

static size_t char_width(const char *at)
{
	gunichar c = g_utf8_get_char(at);

	return c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
}

size_t name_width(const char *text)
{
	size_t width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += char_width(text);
	return width;
}

char *name_cut(const char *text, size_t width)
{
	size_t used = strlen(ELLIPSIS);
	const char *end = text;

	if (name_width(text) <= width)
		return g_strdup(text);
	for (; (used += char_width(end)) <= width; end = g_utf8_next_char(end))
		;
	return g_strdup_printf("%.*s%.*s", (int)(end - text), text, (int)width, ELLIPSIS);
}

/* The length of the operator's name at `at`, whose brackets open nothing, or 0. */
static size_t operator_length(const char *name, const char *at)
{
	/* Each comes before those that it begins with. */
	static const char *const signs[] = { "()", "[]", "<=>", "<<=", ">>=", "->*", "->",
					     "<<", ">>", "<=",	">=",  "<",   ">" };
	size_t length = strlen("operator"), i = 0;

	if (!g_str_has_prefix(at, "operator") || (at > name && g_ascii_isalnum(at[-1])))
		return 0;
	while (i < G_N_ELEMENTS(signs) && !g_str_has_prefix(at + length, signs[i]))
		i++;
	length += i < G_N_ELEMENTS(signs) ? strlen(signs[i]) : strspn(at + length, "=-+*/%&|^!~,");
	return length + (at[length] == ' ');
}

/* The end of the token at `at`: a character, an operator's name, or a whole bracketed group. */
static const char *token_end(const char *name, const char *at)
{
	int depth = 0;

	do {
		size_t length = *at == 'o' ? operator_length(name, at) : 0;

		if (g_str_has_prefix(at, "->"))
			length = 2;
		if (!length)
			depth += !!strchr("<([{", *at) - !!strchr(">)]}", *at);
		at = length ? at + length : g_utf8_next_char(at);
	} while (*at && depth > 0);
	return at;
}

static char *without_noise(const char *name)
{
	g_autoptr(GString) out = g_string_new(NULL);

	while (*name && out->len < MAX_NAME) {
		if (g_str_has_prefix(name, ANONYMOUS))
			name += strlen(ANONYMOUS);
		else if (g_str_has_prefix(name, "[abi:"))
			name = token_end(name, name);
		else
			g_string_append_c(out, *name++);
	}
	return g_utf8_make_valid(out->str, -1);
}

char *name_plain(const char *full)
{
	g_autofree char *name = without_noise(full);
	GString *out = g_string_new(NULL);

	for (const char *at = name, *end; *at; at = end) {
		end = token_end(name, at);

		const char *rest = end + (g_str_has_prefix(end, CONST) ? strlen(CONST) : 0);

		/* The name of a lambda or a local class holds its function's parameters. */
		if (*at == '(' && out->len && g_str_has_prefix(rest, "::"))
			end = rest;
		else
			g_string_append_len(out, at, end - at);
	}
	return g_string_free(out, false);
}

/* What compilers add to the name of a specialised copy of a function. */
static bool is_clone_suffix(const char *at)
{
	static const char *const suffixes[] = { ".constprop.", ".isra.", ".part.",
						".lto_priv.",  ".llvm.", ".specialized." };

	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
		if (g_str_has_prefix(at, suffixes[i]))
			return g_ascii_isdigit(at[strlen(suffixes[i])]);
	return false;
}

char *name_bare(const char *full)
{
	g_autofree char *name = name_plain(full);
	GString *out = g_string_new(NULL);
	const char *resume = NULL;

	for (const char *at = name, *end; *at; at = end) {
		end = token_end(name, at);
		if (*at == '<' && at == name) {
			resume = end;
			end = at + 1;
		} else if (resume && (end >= resume || g_str_has_prefix(at, " as "))) {
			end = resume;
			resume = NULL;
		} else if (*at == '.' && at > name && is_clone_suffix(at)) {
			break;
		} else if (*at == '<') {
			g_string_append(out, "<>");
		} else if (g_str_has_prefix(at, "{lambda(")) {
			g_string_append(out, "{lambda}");
		} else {
			g_string_append_len(out, at, end - at);
		}
	}
	return g_string_free(out, false);
}

char *name_shorten(const char *name, size_t width)
{
	g_autofree char *plain = name_plain(name);

	if (name_width(plain) <= width)
		return g_steal_pointer(&plain);

	g_autofree char *bare = name_bare(name);
	const char *tail = bare;

	/* A closure's own name says nothing, so it keeps the function around it. */
	for (const char *at = bare; *at && name_width(tail) > width; at = token_end(bare, at))
		if (g_str_has_prefix(at, "::") && at[2] && at[2] != '{' && at[2] != '<' &&
		    strcmp(at, "::operator()") != 0)
			tail = at + 2;
	return name_cut(tail, width);
}
