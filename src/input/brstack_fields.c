/* perf prints the fields in this order: comm pid/tid [cpu] time: period event: ip symbol (dso). */
#include "input/brstack_fields.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"

#define DECIMAL "0123456789"
#define HEX "0123456789abcdefABCDEF"
#define MAX_WORDS 16

struct words {
	char *at[MAX_WORDS];
	int nr;
};

static bool made_of(const char *word, const char *characters)
{
	return *word && !word[strspn(word, characters)];
}

static bool is_task(const char *word)
{
	return made_of(word, DECIMAL "/-") && strpbrk(word, DECIMAL);
}

static bool is_address(const char *word)
{
	return made_of(word, HEX) && strlen(word) <= 16;
}

static bool is_label(const char *word)
{
	return word[strlen(word) - 1] == ':';
}

static bool is_time(const char *word)
{
	return made_of(word, DECIMAL ".:") && strchr(word, '.');
}

static bool is_cpu(const char *word)
{
	return word[0] == '[' && made_of(word + 1, DECIMAL "-]");
}

static void split(char *text, struct words *words)
{
	char *rest, *word = strtok_r(text, " \t", &rest);

	for (words->nr = 0; word && words->nr < MAX_WORDS; word = strtok_r(NULL, " \t", &rest))
		words->at[words->nr++] = word;
}

static uint64_t parse_time(const char *word)
{
	char *fraction;
	uint64_t ns = g_ascii_strtoull(word, &fraction, 10) * NS_PER_S, unit = NS_PER_S;

	while (*fraction && g_ascii_isdigit(*++fraction))
		ns += (*fraction - '0') * (unit /= 10);
	return ns;
}

/* The first `nr` words are a name, which may hold spaces, and then perhaps the IDs. */
static void parse_task(struct words *words, int nr, struct sample_heading *heading)
{
	if (nr && is_task(words->at[nr - 1])) {
		char *slash;

		heading->has_pid = true;
		heading->pid = (pid_t)g_ascii_strtoll(words->at[--nr], &slash, 10);
		heading->tid = *slash ? (pid_t)g_ascii_strtoll(slash + 1, NULL, 10) : heading->pid;
	}
	for (int i = 0; i + 1 < nr; i++)
		words->at[i][strlen(words->at[i])] = ' ';
	heading->comm = nr ? words->at[0] : NULL;
}

/* Words from `at` on are any of: [cpu] time: period event: ip. */
static void parse_labelled(struct words *words, int at, struct sample_heading *heading)
{
	int nr_task = at;

	if (is_cpu(words->at[at]))
		at++;
	if (at < words->nr && is_time(words->at[at]))
		heading->time_ns = parse_time(words->at[at++]);
	if (at + 1 < words->nr && made_of(words->at[at], DECIMAL) &&
	    (is_label(words->at[at + 1]) || is_address(words->at[at + 1])))
		heading->period = g_ascii_strtoull(words->at[at++], NULL, 10);
	if (at < words->nr && is_label(words->at[at])) {
		heading->event = words->at[at++];
		heading->event[strlen(heading->event) - 1] = '\0';
	}
	if (at < words->nr && is_address(words->at[at]))
		heading->ip = g_ascii_strtoull(words->at[at], NULL, 16);
	parse_task(words, nr_task, heading);
}

/* With no field that shows what it is, the words are: comm pid period ip symbol. */
static bool parse_unlabelled(struct words *words, struct sample_heading *heading)
{
	int first = 0, last;

	while (first < words->nr && !is_task(words->at[first]) &&
	       !(is_address(words->at[first]) && strpbrk(words->at[first], DECIMAL)))
		first++;
	if (first == words->nr) {
		parse_task(words, words->nr, heading);
		return false;
	}
	for (last = first; last + 1 < words->nr && made_of(words->at[last], DECIMAL "/-") &&
			   is_address(words->at[last + 1]);)
		last++;
	if (is_address(words->at[last]))
		heading->ip = g_ascii_strtoull(words->at[last], NULL, 16);
	if (last == first + 2)
		heading->period = g_ascii_strtoull(words->at[first + 1], NULL, 10);
	heading->pid_or_ip = last == first && made_of(words->at[first], DECIMAL);
	parse_task(words, first + is_task(words->at[first]), heading);
	return !first;
}

bool brstack_parse_heading(char *text, struct sample_heading *heading)
{
	struct words words;

	*heading = (struct sample_heading){ 0 };
	split(text, &words);
	for (int at = 0; at < words.nr; at++) {
		const char *word = words.at[at];

		if (!is_cpu(word) && !is_label(word))
			continue;
		/* Before an event, one number is the PID and the second of two the period. */
		if (!is_cpu(word) && !is_time(word) && at >= 2 && is_task(words.at[at - 2]) &&
		    made_of(words.at[at - 1], DECIMAL))
			at--;
		parse_labelled(&words, at, heading);
		return heading->time_ns || heading->has_pid || heading->ip;
	}
	return parse_unlabelled(&words, heading);
}

/* Passes over `before`, then reads a number. If either is absent, *at becomes NULL for good. */
static uint64_t number_after(const char **at, const char *before, unsigned int base)
{
	const char *found = *at ? strstr(*at, before) : NULL;
	char *end = NULL;
	uint64_t number = found ? g_ascii_strtoull(found += strlen(before), &end, base) : 0;

	*at = end == found ? NULL : end;
	return number;
}

static void parse_build_id(const char *at, struct build_id *id)
{
	for (; id->size < BUILD_ID_MAX && g_ascii_isxdigit(at[0]) && g_ascii_isxdigit(at[1]);
	     at += 2)
		id->bytes[id->size++] =
			g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1]);
}

/* MMAP2 PID/TID: [START(SIZE) @ OFFSET <BUILD ID>]: r-xp PATH */
static bool apply_mmap(struct recording *recording, const char *at, pid_t *pid)
{
	struct recorded_mapping mapping = { .pid = (pid_t)number_after(&at, " ", 10) };

	mapping.start = number_after(&at, "[", 16);
	mapping.size = number_after(&at, "(", 16);
	mapping.offset = number_after(&at, "@ ", 16);
	if (at && g_str_has_prefix(at, " <"))
		parse_build_id(at + 2, &mapping.build_id);

	const char *protection = at ? strstr(at, "]: ") : NULL;
	const char *space = protection ? strchr(protection += 3, ' ') : NULL;

	if (!space)
		return false;
	if (!memchr(protection, 'x', space - protection))
		return true;
	mapping.path = space + 1;
	recording_map(recording, &mapping);
	if (mapping.pid != KERNEL_PID)
		*pid = mapping.pid;
	return true;
}

/* COMM exec: NAME:PID/TID */
static bool apply_comm(struct recording *recording, const char *text)
{
	const char *name = strstr(text, ": "), *end = strrchr(text, ':'), *at = end;
	pid_t pid = (pid_t)number_after(&at, ":", 10), tid = (pid_t)number_after(&at, "/", 10);

	if (!at || !name || end < name + 2)
		return false;

	g_autofree char *comm = g_strndup(name + 2, end - name - 2);

	threads_name(&recording->threads, pid, tid, comm, g_str_has_prefix(text, "COMM exec"));
	return true;
}

/* FORK(PID:TID):(PARENT:PARENT TID), and EXIT likewise */
static bool apply_task(struct recording *recording, const char *text)
{
	const char *at = text;
	pid_t pid = (pid_t)number_after(&at, "(", 10), tid = (pid_t)number_after(&at, ":", 10);
	pid_t parent = (pid_t)number_after(&at, "(", 10);

	if (at && *text == 'E')
		threads_exit(&recording->threads, tid);
	else if (at)
		threads_fork(&recording->threads, pid, tid, parent);
	return at;
}

bool brstack_apply_record(struct recording *recording, const char *text, pid_t *pid)
{
	if (g_str_has_prefix(text, "MMAP"))
		return apply_mmap(recording, text, pid);
	if (g_str_has_prefix(text, "COMM"))
		return apply_comm(recording, text);
	if (g_str_has_prefix(text, "FORK") || g_str_has_prefix(text, "EXIT"))
		return apply_task(recording, text);
	if (g_str_has_prefix(text, "LOST "))
		recording_tally(recording, TALLY_LOST, "ring_full",
				number_after(&text, "lost ", 10));
	return true;
}
