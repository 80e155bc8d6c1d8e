#include "agent/exposition.h"

#include "base/text.h"

void exposition_describe(GString *text, const char *name, const char *help)
{
	g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
			       g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

void exposition_series(GString *text, const char *name, const char *labels, double value)
{
	g_string_append(text, name);
	if (labels)
		g_string_append_printf(text, "{%s}", labels);
	g_string_append_printf(text, " %.15g\n", value);
}

void exposition_single(GString *text, const char *name, const char *help, double value)
{
	exposition_describe(text, name, help);
	exposition_series(text, name, NULL, value);
}

void exposition_label(GString *labels, const char *name, const char *value)
{
	g_autofree char *printable = text_printable(value ? value : "");
	const char *c = printable;

	g_string_append_printf(labels, "%s%s=\"", labels->len ? "," : "", name);
	for (int i = 0; *c && i < MAX_LABEL_CHARS; i++, c = g_utf8_next_char(c)) {
		if (*c == '"' || *c == '\\')
			g_string_append_c(labels, '\\');
		g_string_append_unichar(labels, g_utf8_get_char(c));
	}
	g_string_append_c(labels, '"');
}
