#include "output/advice.h"

#include <inttypes.h>
#include <string.h>

#include "base/name.h"
#include "base/shell.h"
#include "output/cell.h"

#define LONGEST_SYMBOL 48
#define CONTINUED " \\"

char *advice_for_names(const struct place *place, const struct terminal *terminal)
{
	const struct binary *binary = place->binary;

	if (!binary || binary_line(binary, place->address))
		return NULL;

	g_autofree char *name = cell_text(FIELD_PATH, get_dso(place), terminal, PROSE_NAME_WIDTH);

	if (binary->kind == BINARY_FILE && binary_found(binary))
		return g_strdup_printf("For source lines, build %s with -g or install its debug "
				       "symbols.",
				       name);
	if (place->function || binary->kind == BINARY_VDSO)
		return NULL;
	if (binary->kind == BINARY_ANON)
		return g_strdup("For names, have the runtime write /tmp/perf-PID.map.");
	if (binary->kind == BINARY_UNKNOWN)
		return g_strdup("The recording does not say which binary holds this code.");
	return g_strdup_printf("For names and lines, add --binary with a copy of %s.",
			       binary->kind == BINARY_KERNEL ? "vmlinux" : name);
}

/* A name that is long or awkward to type gives way to a shorter one, and that to the address. */
static char *function_word(const struct function *function)
{
	char *(*const forms[])(const char *name) = { name_plain, name_bare };

	for (size_t i = 0; function->name && i < G_N_ELEMENTS(forms); i++) {
		g_autofree char *name = forms[i](function->name), *word = shell_word(name);

		if (*name && *name != '-' && *word != '$' && strlen(word) <= LONGEST_SYMBOL)
			return g_steal_pointer(&word);
	}
	return g_strdup_printf("0x%" PRIx64, function->address);
}

static void append_words(GString *text, char *const *words, size_t columns)
{
	for (; *words; words++) {
		const char *line = strrchr(text->str, '\n') + 1;

		if (line[strspn(line, " ")] &&
		    strlen(line) + 1 + strlen(*words) + strlen(CONTINUED) > columns)
			g_string_append(text, CONTINUED "\n   ");
		g_string_append_printf(text, " %s%s", *words,
				       g_str_equal(*words, "&&") ? "\n " : "");
	}
}

char *advice_next_command(const struct report_style *style, const struct profile *profile,
			  const struct place *place, const struct terminal *terminal)
{
	if (!place->function && !(place->binary && profile->entries))
		return g_strdup("");
	if (!style->next_before)
		return g_strdup("\nTo dig deeper, save the profile next time with -o FILE.cyc.\n");

	g_autofree char *word = place->function ? function_word(place->function) : NULL;
	g_autofree char *dso = shell_word(basename(place->binary->path));
	g_autofree char *only_dso = g_strconcat("--dsos ", dso, NULL);
	GString *text =
		g_string_new(word ? "\nNext, line by line:\n " : "\nNext, the paths there:\n ");

	append_words(text, style->next_before, terminal->columns);
	append_words(text, (char *[]){ word ? "annotate" : "report", word, NULL },
		     terminal->columns);
	append_words(text, style->next_after, terminal->columns);
	if (!word)
		append_words(text, (char *[]){ "--view history", NULL }, terminal->columns);
	else if (g_str_has_prefix(word, "0x") && !strchr(dso, ','))
		append_words(text, (char *[]){ only_dso, NULL }, terminal->columns);
	return g_string_free(g_string_append_c(text, '\n'), false);
}
