#include "base/name.h"

#include <glib.h>
#include <string.h>

#define ELLIPSIS ".."
#define ANONYMOUS "(anonymous namespace)::"
#define HEX "0123456789abcdef"
#define RUST_HASH_DIGITS 16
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
	size_t length = strlen("operator");

	if (!g_str_has_prefix(at, "operator") || (at > name && g_ascii_isalnum(at[-1])))
		return 0;
	if (g_str_has_prefix(at + length, "()"))
		return length + 2;
	length += strspn(at + length, "<>=-+*/%&|^!~,[]");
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
		at += MAX(length, 1);
	} while (*at && depth > 0);
	return at;
}

/* Rust ends a name with ::h and 16 digits, or follows each crate's name with [digits]. */
static size_t hash_length(const char *at)
{
	size_t digits;

	if (g_str_has_prefix(at, "::h") && strspn(at + 3, HEX) == RUST_HASH_DIGITS)
		return 3 + RUST_HASH_DIGITS;
	digits = *at == '[' ? strspn(at + 1, HEX) : 0;
	return digits >= RUST_HASH_DIGITS / 2 && at[digits + 1] == ']' ? digits + 2 : 0;
}

static char *without_noise(const char *name)
{
	GString *out = g_string_new(NULL);

	while (*name && out->len < MAX_NAME) {
		size_t skip =
			g_str_has_prefix(name, ANONYMOUS) ? strlen(ANONYMOUS) : hash_length(name);

		if (g_str_has_prefix(name, "[abi:"))
			skip = token_end(name, name) - name;
		if (skip)
			name += skip;
		else
			g_string_append_c(out, *name++);
	}
	if (*name) {
		g_autofree char *cut = g_string_free(out, false);

		return g_utf8_make_valid(cut, -1);
	}
	return g_string_free(out, false);
}

/* What may follow a function's parameters. A lambda or a local class follows them with "::". */
static const char *after_qualifiers(const char *at)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };

	for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
		if (g_str_has_prefix(at, qualifiers[i]))
			at += strlen(qualifiers[i]);
	return at;
}

char *name_plain(const char *full)
{
	g_autofree char *name = without_noise(full);
	GString *out = g_string_new(NULL);
	size_t last_word = 0;

	for (const char *at = name, *end; *at; at = end) {
		end = token_end(name, at);

		const char *rest = after_qualifiers(end);
		bool clone = g_str_has_prefix(rest, " [clone ");

		if (*at != '(' || !out->len || !(!*rest || clone || g_str_has_prefix(rest, "::"))) {
			g_string_append_len(out, at, end - at);
			last_word = *at == ' ' ? out->len : last_word;
			continue;
		}
		/* Only a template's name has a return type before it. */
		if (*rest != ':' && out->str[out->len - 1] == '>')
			g_string_erase(out, 0, (gssize)last_word);
		for (; g_str_has_prefix(rest, " [clone "); rest += *rest == ']') {
			rest += strlen(" [clone ");
			g_string_append_len(out, rest, (gssize)strcspn(rest, "]"));
			rest += strcspn(rest, "]");
		}
		last_word = 0;
		end = rest;
	}
	return g_string_free(out, false);
}

/* Empties template arguments, and turns Rust's <Type as Trait>::method into Type::method. */
static char *without_arguments(const char *name)
{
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

	g_autofree char *bare = without_arguments(plain);
	const char *tail = bare;

	/* A closure's own name says nothing, so it keeps the function around it. */
	for (const char *at = bare; *at && name_width(tail) > width; at = token_end(bare, at))
		if (g_str_has_prefix(at, "::") && at[2] && at[2] != '{' && at[2] != '<' &&
		    strcmp(at, "::operator()"))
			tail = at + 2;
	return name_cut(tail, width);
}
