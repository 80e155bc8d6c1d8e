#include "support/script.h"

#include <err.h>
#include <string.h>
#include <unistd.h>

#include "support/script_elf.h"

#define MAX_SCRIPT_ENTRIES 2048
#define FIRST_BIAS 0x555555554000ULL
#define BIAS_STEP 0x10000000000ULL

struct script {
	struct perf_writer writer;
	GHashTable *symbols; /* name -> run-time address */
	uint64_t bias, next_bias;

	/* The statement in hand: its plain words after the first, and its NAME=VALUE words. */
	GPtrArray *words;
	GHashTable *options;

	struct branch_entry entries[MAX_SCRIPT_ENTRIES];
	uint64_t frames[WINDOW_MAX_FRAMES];
	struct window window;
	uint64_t every, depth, nr_run; /* of a trace */
};

static uint64_t number(const char *text)
{
	char *end;
	uint64_t value = g_ascii_strtoull(text, &end, 0);

	if (end == text || *end)
		errx(1, "not a number: %s", text);
	return value;
}

static const char *word(const struct script *script, uint32_t index)
{
	if (index >= script->words->len)
		errx(1, "a statement lacks its word %u", index + 1);
	return script->words->pdata[index];
}

static const char *option(const struct script *script, const char *name, const char *otherwise)
{
	const char *value = g_hash_table_lookup(script->options, name);

	return value ? value : otherwise;
}

static uint64_t number_option(const struct script *script, const char *name, uint64_t otherwise)
{
	return option(script, name, NULL) ? number(option(script, name, NULL)) : otherwise;
}

static uint64_t address(const struct script *script, const char *text)
{
	if (g_ascii_isdigit(*text))
		return number(text);
	if (*text == '@')
		return script->bias + number(text + 1);

	size_t length = strcspn(text, "+");
	g_autofree char *name = g_strndup(text, length);
	uint64_t base = GPOINTER_TO_SIZE(g_hash_table_lookup(script->symbols, name));

	if (!base)
		errx(1, "no such symbol: %s", name);
	return base + (text[length] ? number(text + length + 1) : 0);
}

/* Cuts the text at the separator and returns what followed, or `otherwise`. */
static const char *cut(char *text, const char *separator, const char *otherwise)
{
	char *found = strstr(text, separator);

	if (!found && !otherwise)
		errx(1, "%s lacks %s", text, separator);
	if (!found)
		return otherwise;
	*found = '\0';
	return found + strlen(separator);
}

static struct branch_entry entry(const struct script *script, const char *text)
{
	g_autofree char *from = g_strdup(text);
	const char *letters = cut(from, "/", ""), *cycles = cut(from, ":", "0");
	const char *to = cut(from, ">", NULL);
	uint64_t flags = number(cycles) << ENTRY_CYCLES_SHIFT;

	flags |= strpbrk(letters, "MU") ? 0 : ENTRY_PREDICTED;
	flags |= strchr(letters, 'M') ? ENTRY_MISPREDICTED : 0;
	flags |= strchr(letters, 'N') ? ENTRY_NOT_TAKEN : 0;
	flags |= strchr(letters, 'W') ? ENTRY_WRONG_PATH : 0;
	flags |= strchr(letters, 'A') ? ENTRY_ABORT : 0;
	return (struct branch_entry){ address(script, from), address(script, to), flags };
}

static void declare_event(struct script *script, const char *name, bool callchain)
{
	const char *filter = option(script, "filter", "any");
	uint64_t pmu = g_str_has_prefix(name, "cpu_atom") ? 10 : PERF_TYPE_RAW;
	uint64_t on_pmu = g_str_has_prefix(name, "cpu_") ? pmu << PERF_PMU_TYPE_SHIFT : 0;
	struct perf_event_attr attr = { .config = on_pmu };

	if (strstr(name, "clock"))
		attr = (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE };
	else if (strstr(name, "branches"))
		attr.config |= PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	else if (strstr(name, "instructions"))
		attr.config |= PERF_COUNT_HW_INSTRUCTIONS;
	else if (!strstr(name, "cycles"))
		attr = (struct perf_event_attr){ .type = pmu, .config = 0x20c4 };
	attr.type = number_option(script, "type", attr.type);
	attr.config = number_option(script, "config", attr.config);
	attr.sample_period = number_option(script, "period", 1);
	attr.sample_type = callchain ? PERF_SAMPLE_CALLCHAIN : 0;
	attr.branch_sample_type = !strcmp(filter, "any")     ? PERF_SAMPLE_BRANCH_ANY
				  : !strcmp(filter, "call")  ? PERF_SAMPLE_BRANCH_ANY_CALL
				  : !strcmp(filter, "stack") ? PERF_SAMPLE_BRANCH_CALL_STACK
							     : 0;
	if (writer_find_event(&script->writer, name) < 0)
		writer_event(&script->writer, name, &attr);
}

static void build_id_option(const struct script *script, struct build_id *id)
{
	const char *hex = option(script, "id", NULL);

	if (!hex)
		return;
	for (id->size = 0; g_ascii_isxdigit(*hex) && id->size < BUILD_ID_MAX; hex += 2)
		id->bytes[id->size++] =
			g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]);
}

static void map_elf(struct script *script)
{
	struct script_elf file;
	GHashTableIter symbols;
	void *name, *value;

	script_elf_init(&file, word(script, 0));
	script->bias = file.relocatable ? number_option(script, "at", script->next_bias) : 0;
	script->next_bias += BIAS_STEP;
	for (g_hash_table_iter_init(&symbols, file.symbols);
	     g_hash_table_iter_next(&symbols, &name, &value);)
		g_hash_table_insert(script->symbols, g_strdup(name),
				    GSIZE_TO_POINTER(GPOINTER_TO_SIZE(value) + script->bias));
	build_id_option(script, &file.build_id);
	writer_map(&script->writer, option(script, "as", file.path),
		   script->bias + file.code_address, file.code_size, file.code_offset,
		   &file.build_id);
	script_elf_deinit(&file);
}

static void run_map(struct script *script)
{
	struct build_id id = { 0 };

	if (script->words->len == 1) {
		map_elf(script);
		return;
	}
	build_id_option(script, &id);
	writer_map(&script->writer, word(script, 0), number(word(script, 1)),
		   number(word(script, 2)), script->words->len > 3 ? number(word(script, 3)) : 0,
		   &id);
}

static void begin_window(struct script *script, uint32_t nr_entries)
{
	g_auto(GStrv) calls = g_strsplit(option(script, "calls", ""), ",", WINDOW_MAX_FRAMES);

	if (nr_entries > MAX_SCRIPT_ENTRIES)
		errx(1, "too many entries");
	script->window = (struct window){
		.period = number_option(script, "period", 0),
		.entries = script->entries,
		.nr_entries = nr_entries,
		.frames = script->frames,
	};
	for (char **call = calls; *call; call++)
		script->frames[script->window.nr_frames++] = address(script, *call);
}

static void write_windows(struct script *script)
{
	const char *ip = option(script, "ip", NULL);

	script->window.ip = ip				? address(script, ip)
			    : script->window.nr_entries ? script->entries->to
							: 0;
	for (uint64_t i = number_option(script, "x", 1); i; i--)
		writer_sample(&script->writer, &script->window);
}

static void run_sample(struct script *script)
{
	begin_window(script, script->words->len);
	for (uint32_t i = 0; i < script->words->len; i++)
		script->entries[i] = entry(script, word(script, i));
	write_windows(script);
}

static void run_block(struct script *script)
{
	g_autofree char *start = g_strdup(word(script, 0));
	const char *cycles = cut(start, ":", "0"), *end = cut(start, "..", NULL);
	g_autofree char *newer =
		g_strdup_printf("%s>%.*s:%s", end, (int)strcspn(end, "+"), end, cycles);
	g_autofree char *older = g_strdup_printf(
		"%s>%s", g_hash_table_contains(script->symbols, "h") ? "h" : start, start);

	begin_window(script, *start == '?' ? 1 : 2);
	script->entries[0] = entry(script, newer);
	if (*start != '?')
		script->entries[1] = entry(script, older);
	write_windows(script);
}

static void take_branch(struct script *script, const struct branch_entry *taken)
{
	memmove(script->entries + 1, script->entries, (script->depth - 1) * sizeof(*taken));
	script->entries[0] = *taken;
	if (++script->nr_run % script->every)
		return;
	script->window.nr_entries = MIN(script->nr_run, script->depth);
	write_windows(script);
}

/* Runs items from `at` to the end of their group, whose index it returns. */
static uint32_t run_items(struct script *script, const struct branch_entry *parsed, uint32_t at)
{
	for (; at < script->words->len && *word(script, at) != ')'; at++) {
		uint32_t first = at + 1;

		if (!g_str_has_suffix(word(script, at), "("))
			take_branch(script, &parsed[at]);
		else
			for (uint64_t n = g_ascii_strtoull(word(script, at), NULL, 0); n; n--)
				at = run_items(script, parsed, first);
	}
	return at;
}

static void run_trace(struct script *script)
{
	g_autofree struct branch_entry *parsed =
		g_new0(struct branch_entry, script->words->len + 1);

	script->every = MAX(number_option(script, "every", 37), 1);
	script->depth = MAX(number_option(script, "depth", 32), 1);
	script->nr_run = 0;
	begin_window(script, script->depth);
	script->window.period = number_option(script, "period", script->every);
	for (uint32_t i = 0; i < script->words->len; i++)
		if (!strpbrk(word(script, i), "()"))
			parsed[i] = entry(script, word(script, i));
	run_items(script, parsed, 0);
}

static void run_statement(struct script *script, const char *verb)
{
	struct perf_writer *writer = &script->writer;

	if (!strcmp(verb, "event")) {
		writer->event = writer_find_event(writer, word(script, 0));
	} else if (!strcmp(verb, "process")) {
		writer->pid = (pid_t)number(word(script, 0));
		if (script->words->len > 1)
			writer_comm(writer, word(script, 1), false);
	} else if (!strcmp(verb, "fork")) {
		writer_fork(writer, (pid_t)number(word(script, 0)));
	} else if (!strcmp(verb, "exec")) {
		writer_comm(writer, word(script, 0), true);
	} else if (!strcmp(verb, "exit")) {
		writer_exit(writer);
	} else if (!strcmp(verb, "lost")) {
		writer_lost(writer, number(word(script, 0)));
	} else if (!strcmp(verb, "round")) {
		writer_round(writer);
	} else if (!strcmp(verb, "time")) {
		writer->time_ns = number(word(script, 0));
	} else if (!strcmp(verb, "map")) {
		run_map(script);
	} else if (!strcmp(verb, "sample")) {
		run_sample(script);
	} else if (!strcmp(verb, "block")) {
		run_block(script);
	} else if (!strcmp(verb, "trace")) {
		run_trace(script);
	} else if (strcmp(verb, "cpuid") != 0) {
		errx(1, "no such statement: %s", verb);
	}
}

/* What goes in the file's header, which is written before any record. */
static void declare(struct script *script, const char *verb, bool callchain)
{
	if (!strcmp(verb, "event"))
		declare_event(script, word(script, 0), callchain);
	else if (!strcmp(verb, "cpuid"))
		script->writer.cpuid = g_intern_string(word(script, 0));
}

static void run_script(struct script *script, const char *text, bool declarations)
{
	g_autofree char *copy = g_strdup(text);
	bool callchain = strstr(text, "calls=");
	char *lines = copy;

	for (char *line; (line = strsep(&lines, "\n"));) {
		cut(line, "#", "");
		for (char *statement, *rest; (statement = strsep(&line, ";"));) {
			char *verb = strtok_r(statement, " \t", &rest);

			for (char *next; verb && (next = strtok_r(NULL, " \t", &rest));)
				if (strchr(next, '='))
					g_hash_table_insert(script->options, next,
							    (char *)cut(next, "=", NULL));
				else
					g_ptr_array_add(script->words, next);
			if (verb && declarations)
				declare(script, verb, callchain);
			else if (verb)
				run_statement(script, verb);
			g_ptr_array_set_size(script->words, 0);
			g_hash_table_remove_all(script->options);
		}
	}
	if (!script->writer.events->len)
		declare_event(script, "br_inst_retired.near_taken", callchain);
}

void script_write(const char *text, FILE *out, unsigned int form)
{
	g_autofree struct script *script = g_new0(struct script, 1);

	script->symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	script->words = g_ptr_array_new();
	script->options = g_hash_table_new(g_str_hash, g_str_equal);
	script->next_bias = FIRST_BIAS;
	writer_init(&script->writer, out, form);
	run_script(script, text, true);
	writer_comm(&script->writer, "test", true);
	run_script(script, text, false);
	writer_finish(&script->writer);
	g_hash_table_unref(script->symbols);
	g_hash_table_unref(script->options);
	g_ptr_array_unref(script->words);
}

FILE *script_recording(const char *script, unsigned int form)
{
	FILE *file = tmpfile();

	if (!file)
		err(1, "tmpfile");
	script_write(script, file, form);
	lseek(fileno(file), 0, SEEK_SET);
	return file;
}

struct profile *script_profile(const char *script)
{
	struct input_opts opts = { .resolve.want = WANT_ALL, .collect = COLLECT_ALL };
	FILE *file = script_recording(script, WRITE_FILE);
	struct profile *profile = NULL;

	if (input_read(fileno(file), "script", &opts, &profile) ||
	    profile_resolve(profile, &opts.resolve))
		exit(1);
	fclose(file);
	return profile;
}

uint64_t script_address(const char *symbol)
{
	struct script_elf file;

	script_elf_init(&file, "self");

	uint64_t value = GPOINTER_TO_SIZE(g_hash_table_lookup(file.symbols, symbol));

	script_elf_deinit(&file);
	return value;
}
