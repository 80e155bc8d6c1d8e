#include "capture/event_name.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "capture/cpus.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define INTEL_TAKEN_BRANCHES 0x20c4

static const struct generic {
	const char *name;
	uint32_t type, config;
	enum trigger trigger;
} generics[] = {
#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config
	{ "cycles", HARDWARE(CPU_CYCLES), TRIGGER_CYCLES },
	{ "cpu-cycles", HARDWARE(CPU_CYCLES), TRIGGER_CYCLES },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES), TRIGGER_CYCLES },
	{ "bus-cycles", HARDWARE(BUS_CYCLES), TRIGGER_OTHER },
	{ "instructions", HARDWARE(INSTRUCTIONS), TRIGGER_INSTRUCTIONS },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS), TRIGGER_BRANCHES },
	{ "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), TRIGGER_BRANCHES },
	{ "branch-misses", HARDWARE(BRANCH_MISSES), TRIGGER_OTHER },
	{ "cache-references", HARDWARE(CACHE_REFERENCES), TRIGGER_OTHER },
	{ "cache-misses", HARDWARE(CACHE_MISSES), TRIGGER_OTHER },
	{ "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), TRIGGER_OTHER },
	{ "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), TRIGGER_OTHER },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK), TRIGGER_CLOCK },
	{ "task-clock", SOFTWARE(CPU_CLOCK), TRIGGER_CLOCK },
	{ "page-faults", SOFTWARE(PAGE_FAULTS), TRIGGER_OTHER },
	{ "faults", SOFTWARE(PAGE_FAULTS), TRIGGER_OTHER },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN), TRIGGER_OTHER },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ), TRIGGER_OTHER },
};

/* perf's names for taken branches, on Intel and on AMD. */
static const char *const taken_names[] = { "br_inst_retired.near_taken", "ex_ret_brn_tkn", NULL };

G_GNUC_PRINTF(3, 4)
static int refuse(struct named_event *event, int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_vsnprintf(event->problem, sizeof(event->problem), format, args);
	va_end(args);
	return err;
}

static int refuse_name(const char *name, struct named_event *event)
{
	const char *names[G_N_ELEMENTS(generics) + 1] = { NULL };

	for (size_t i = 0; i < G_N_ELEMENTS(generics); i++)
		names[i] = generics[i].name;

	const char *nearest = text_nearest(name, names);

	if (nearest)
		return refuse(event, -EINVAL, "no such event; did you mean '%s'?", nearest);
	return refuse(event, -EINVAL,
		      "no such event; try branches, cycles, cpu-clock, r20c4 or cpu/event=0xc4/");
}

/* A file of the PMU's, or NULL. Names come from the user, and must stay inside the folder. */
static char *pmu_file(const struct pmu *pmu, const char *folder, const char *name)
{
	g_autofree char *path = g_strconcat(folder, "/", name, NULL);

	return pmu && !strchr(name, '/') ? read_setting(pmu->directory, path) : NULL;
}

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return strcmp(name, "config2") ? NULL : &attr->config2;
}

/* A format reads like "config:0-7,32-35": the bits that take the value, lowest first. */
static int place_bits(char *format, const char *term, uint64_t value, struct named_event *event)
{
	char *list = strchrnul(format, ':');

	if (*list)
		*list++ = '\0';

	__u64 *field = config_field(&event->attr, format);
	g_autoptr(GArray) bits = cpus_parse(list);

	for (uint32_t i = 0; field && i < bits->len; i++, value >>= 1) {
		int bit = g_array_index(bits, int, i) & 63;

		*field = (*field & ~(1ULL << bit)) | (value & 1) << bit;
	}
	return value ? refuse(event, -EINVAL, "the value of '%s' is too large", term) : 0;
}

static bool is_raw_code(const char *word)
{
	return word[0] == 'r' && word[1] && !word[1 + strspn(word + 1, HEX_DIGITS)];
}

static int apply_term(char *term, const struct pmu *pmu, struct named_event *event)
{
	char *text = strchr(term, '=');
	guint64 value = 1;

	if (text)
		*text++ = '\0';
	if (!strcmp(g_strstrip(term), "name"))
		return 0;
	if (text) {
		bool hex = !g_ascii_strncasecmp(g_strstrip(text), "0x", 2);

		if (!g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, 0, UINT64_MAX,
						&value, NULL))
			return refuse(event, -EINVAL, "'%s' needs a number, not '%s'", term, text);
	}

	__u64 *field = config_field(&event->attr, term);
	g_autofree char *format = pmu_file(pmu, "format", term);

	if (!strcmp(term, "period")) {
		if (!value || value > INT64_MAX)
			return refuse(event, -EINVAL, "the period is out of range");
		field = &event->attr.sample_period;
	}
	if (field) {
		*field = value;
		return 0;
	}
	if (format)
		return place_bits(format, term, value, event);
	if (!pmu)
		return refuse(event, -EINVAL, "this event has no term '%s'", term);
	return refuse(event, -EINVAL, "the PMU '%s' has no term '%s'; see %s/format", pmu->name,
		      term, pmu->directory);
}

static int apply_terms(const char *list, const struct pmu *pmu, struct named_event *event)
{
	g_auto(GStrv) terms = g_strsplit(list, ",", -1);
	int err = 0;

	for (char **term = terms; *term && !err; term++) {
		g_autofree char *alias = pmu_file(pmu, "events", g_strstrip(*term));

		if (!alias && is_raw_code(*term))
			alias = g_strconcat("config=0x", *term + 1, NULL);

		g_auto(GStrv) parts = g_strsplit(alias ? alias : *term, ",", -1);

		for (char **part = parts; *part && !err; part++)
			err = apply_term(*part, pmu, event);
	}
	return err;
}

static enum trigger raw_trigger(const struct pmu *pmu, uint64_t config)
{
	static const char *const aliases[] = { "cpu-cycles", "instructions",
					       "branch-instructions" };
	static const enum trigger triggers[] = { TRIGGER_CYCLES, TRIGGER_INSTRUCTIONS,
						 TRIGGER_BRANCHES };

	if (config == (pmu->taken_code ? pmu->taken_code : INTEL_TAKEN_BRANCHES))
		return TRIGGER_TAKEN_BRANCHES;
	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
		struct named_event known = { 0 };

		if (!apply_terms(aliases[i], pmu, &known) && known.attr.config == config)
			return triggers[i];
	}
	return TRIGGER_OTHER;
}

static int need_pmu(const struct pmu *pmu, struct named_event *event)
{
	return pmu ? 0 : refuse(event, -ENODEV, "this machine has no PMU; try cpu-clock");
}

static int parse_terms(const char *terms, const struct pmu *pmu, struct named_event *event)
{
	if (!pmu)
		return need_pmu(pmu, event);

	int err = apply_terms(terms, pmu, event);

	event->attr.type = pmu->type;
	event->trigger = raw_trigger(pmu, event->attr.config);
	return err;
}

static int use_generic(const struct generic *generic, const struct pmu *pmu,
		       struct named_event *event)
{
	event->attr.type = generic->type;
	event->attr.config = generic->config;
	event->trigger = generic->trigger;
	if (generic->type == PERF_TYPE_SOFTWARE)
		return 0;
	if (pmu && pmu->core_type)
		event->attr.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
	return need_pmu(pmu, event);
}

static int parse_word(const char *word, const struct pmu *pmu, struct named_event *event)
{
	g_autofree char *lower = g_ascii_strdown(word, -1);
	g_autofree char *alias = pmu_file(pmu, "events", lower);
	g_autofree char *raw = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(generics); i++)
		if (!strcmp(lower, generics[i].name))
			return use_generic(&generics[i], pmu, event);
	if (g_strv_contains(taken_names, lower)) {
		if (pmu && !pmu->taken_code)
			return refuse(event, -EINVAL,
				      "its code on this CPU is unknown; give it raw");
		raw = g_strdup_printf("config=%" G_GUINT64_FORMAT, pmu ? pmu->taken_code : 0);
	} else if (!alias && !is_raw_code(lower)) {
		return refuse_name(word, event);
	}
	return parse_terms(raw ? raw : lower, pmu, event);
}

static int apply_modifiers(const char *modifiers, struct named_event *event)
{
	/* Precision is let go: PEBS batches its samples, and BPF would see one of each batch. */
	size_t known = strspn(modifiers, "ukpP");

	if (modifiers[known])
		return refuse(event, -EINVAL, "only the modifiers u, k and p are understood");
	event->wants_kernel = strchr(modifiers, 'k');
	event->attr.exclude_user = event->wants_kernel && !strchr(modifiers, 'u');
	return 0;
}

int event_name_parse(const char *name, const struct pmu *pmu, struct named_event *event)
{
	g_autofree char *text = g_strstrip(g_strdup(name));
	bool has_terms = strchr(text, '/');
	g_auto(GStrv) parts = g_strsplit(text, has_terms ? "/" : ":", 3);
	uint32_t nr = g_strv_length(parts);

	*event = (struct named_event){ 0 };
	if (has_terms ? strchr(parts[0], ',') || (nr == 3 && strchr(parts[2], ','))
		      : !!strchr(text, ','))
		return refuse(event, -EINVAL, "give one event, not a list");
	if (!nr || (has_terms ? nr != 3 || !*parts[1] : nr > 2))
		return refuse(event, -EINVAL, "it should read like cycles:u or cpu/event=0xc4/u");

	const char *modifiers = has_terms ? parts[2] + (*parts[2] == ':') : parts[1];
	struct named_event named = { 0 };
	int err = modifiers ? apply_modifiers(modifiers, event) : 0;

	if (err)
		return err;
	if (!has_terms)
		return parse_word(parts[0], pmu, event);
	/* As in cycles/period=1009/. */
	if (!parse_word(parts[0], pmu, &named)) {
		event->attr.type = named.attr.type;
		event->attr.config = named.attr.config;
		event->trigger = named.trigger;
		return apply_terms(parts[1], named.attr.type == PERF_TYPE_SOFTWARE ? NULL : pmu,
				   event);
	}
	if (pmu && strcmp(parts[0], pmu->name) != 0)
		return refuse(event, -ENODEV, "the cores have no PMU '%s'; try '%s'", parts[0],
			      pmu->name);
	return parse_terms(parts[1], pmu, event);
}
