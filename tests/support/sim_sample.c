/* Samples a simulated run as each kind of source would. */
#include <string.h>

#include "binary/image.h"
#include "profile/collector.h"
#include "support/sim.h"

#define PID 100
#define BASE 0x400000

const struct sim_source sim_sources[] = {
	{ "snapshot", TRIGGER_CLOCK, .has_cycles = true },
	{ "records", TRIGGER_TAKEN_BRANCHES, .has_cycles = true },
	{ "lookahead", TRIGGER_CLOCK, .ahead = true, .skid = 1 },
	{ "lookahead-pmu", TRIGGER_BRANCHES, .ahead = true, .has_timer = true },
	{ "records-timer", TRIGGER_TAKEN_BRANCHES, .has_timer = true },
	{ "cycles-skid", TRIGGER_CYCLES, .has_cycles = true, .skid = 3 },
	{ "cycles-untimed", TRIGGER_CYCLES, .has_cycles = false },
	{ "instructions", TRIGGER_INSTRUCTIONS, .has_cycles = true },
	{ "no-code", TRIGGER_CYCLES, .has_cycles = true, .knowledge = SIM_SYMBOLS },
	{ "no-symbols", TRIGGER_TAKEN_BRANCHES, .has_cycles = true, .knowledge = SIM_ADDRESSES },
	{ 0 },
};

const struct sim_source *sim_source(const char *name)
{
	for (const struct sim_source *source = sim_sources; source->name; source++)
		if (!strcmp(source->name, name))
			return source;
	g_error("no source '%s'", name);
}

struct sampler {
	const struct sim_step *steps;
	uint32_t nr_steps;
	const struct sim_source *source;
	struct collector *collector;
	GRand *random;
	struct branch_entry entries[SIM_DEPTH];
};

static struct binary *make_binary(const struct sim_program *program, enum sim_knowledge knowledge)
{
	struct binary *binary = binary_new(BINARY_FILE, "/simulated");
	struct segment all = { 0, 0, program->code->len, true };

	binary->arch = ARCH_X86_64;
	binary->image->found = knowledge != SIM_ADDRESSES;
	if (binary->image->found)
		g_array_append_val(binary->image->segments, all);
	for (uint32_t i = 0; knowledge != SIM_ADDRESSES && i < program->functions->len; i++) {
		struct function function = g_array_index(program->functions, struct function, i);

		function.link_name = function.name = image_string(binary->image, function.name);
		if (knowledge == SIM_CODE)
			function.code =
				g_memdup2(program->code->data + function.address, function.size);
		image_append(binary->image, &function);
	}
	return binary;
}

static uint32_t events_in(const struct sim_step *step, enum trigger trigger)
{
	switch (trigger) {
	case TRIGGER_TAKEN_BRANCHES:
		return step->to != 0;
	case TRIGGER_BRANCHES:
		return step->is_branch;
	case TRIGGER_INSTRUCTIONS:
		return step->last - step->first + 1;
	default:
		return step->cycles;
	}
}

static uint32_t after(const struct sampler *sampler, uint32_t at)
{
	return at + 1 == sampler->nr_steps ? 0 : at + 1;
}

static uint32_t before(const struct sampler *sampler, uint32_t at)
{
	return (at ? at : sampler->nr_steps) - 1;
}

static struct branch_entry entry_of(const struct sim_step *step)
{
	return (struct branch_entry){ BASE + step->last, BASE + step->to, 0 };
}

static void look_ahead(struct sampler *sampler, uint32_t at, struct window *window)
{
	for (; window->nr_entries < SIM_DEPTH; at = after(sampler, at)) {
		if (sampler->steps[at].stops_lookahead) {
			window->stop = BASE + sampler->steps[at].last;
			return;
		}
		if (sampler->steps[at].to)
			sampler->entries[window->nr_entries++] = entry_of(&sampler->steps[at]);
	}
}

static void look_behind(struct sampler *sampler, uint32_t at, struct window *window)
{
	for (at = before(sampler, at); !sampler->steps[at].to;)
		at = before(sampler, at);
	while (window->nr_entries < SIM_DEPTH) {
		struct branch_entry *entry = &sampler->entries[window->nr_entries++];
		uint64_t cycles = 0;

		*entry = entry_of(&sampler->steps[at]);
		do {
			cycles += sampler->steps[at].cycles;
			at = before(sampler, at);
		} while (!sampler->steps[at].to);
		if (sampler->source->has_cycles)
			entry->flags = MIN(cycles, 0xffff) << ENTRY_CYCLES_SHIFT;
	}
}

static void take(struct sampler *sampler, uint32_t at, struct window window, bool is_bare)
{
	const struct sim_step *step = &sampler->steps[at];
	uint32_t ip = g_rand_int_range(sampler->random, (int)step->first, (int)step->last + 1);

	for (uint32_t skid = 0; skid < sampler->source->skid; skid++) {
		if (ip++ < sampler->steps[at].last)
			continue;
		at = after(sampler, at);
		ip = sampler->steps[at].first;
	}
	window.ip = BASE + ip;
	if (!is_bare && window.stream->ahead)
		look_ahead(sampler, at, &window);
	else if (!is_bare)
		look_behind(sampler, at, &window);
	collector_add(sampler->collector, &window);
}

static int compare_events(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* Samples are independent, as those of a long run nearly are. */
static void sample_stream(struct sampler *sampler, const struct stream *stream, uint32_t nr,
			  bool is_bare)
{
	struct window window = { .stream = stream, .pid = PID, .entries = sampler->entries };
	g_autofree double *moments = g_new(double, nr);
	bool follows =
		stream->trigger == TRIGGER_TAKEN_BRANCHES || stream->trigger == TRIGGER_BRANCHES;
	double total = 0, passed = 0;
	uint32_t at = 0;

	for (uint32_t i = 0; i < sampler->nr_steps; i++)
		total += events_in(&sampler->steps[i], stream->trigger);
	window.period = total * SIM_RUNS / nr / (stream->trigger == TRIGGER_CLOCK ? SIM_GHZ : 1);
	for (uint32_t i = 0; i < nr; i++)
		moments[i] = g_rand_double(sampler->random) * total;
	qsort(moments, nr, sizeof(*moments), compare_events);
	for (uint32_t i = 0; i < nr; i++) {
		while (passed + events_in(&sampler->steps[at], stream->trigger) <= moments[i])
			passed += events_in(&sampler->steps[at++], stream->trigger);
		take(sampler, follows ? after(sampler, at) : at, window, is_bare);
	}
}

struct profile *sim_sample(const struct sim_program *program, const struct sim_source *source,
			   const char *comm, uint32_t nr_samples, uint32_t seed)
{
	g_autoptr(binary_t) binary = make_binary(program, source->knowledge);
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct processes *processes = processes_new();
	struct sampler sampler = { (const struct sim_step *)program->steps->data,
				   program->steps->len, source,
				   collector_new(processes, COLLECT_PAIRS), .random = random };
	struct stream stream = { .trigger = source->trigger, .ahead = source->ahead };
	struct stream timer = { .trigger = TRIGGER_CLOCK, .event = "cpu-clock" };
	struct profile *profile;

	processes_name(processes, PID, comm);
	processes_map(processes, PID,
		      &(struct mapping){ BASE, BASE + program->code->len, 0, binary });
	sample_stream(&sampler, &stream, nr_samples, false);
	if (source->has_timer)
		sample_stream(&sampler, &timer, nr_samples, true);
	profile = collector_take(sampler.collector);
	profile_tally(profile, TALLY_TIME, TIME_ELAPSED, program->cycles * SIM_RUNS / SIM_GHZ);
	profile_tally(profile, TALLY_TIME, TIME_CLOCK_NS, 1000);
	profile_tally(profile, TALLY_TIME, TIME_CLOCK_CYCLES, 1000 * SIM_GHZ);
	collector_free(sampler.collector);
	processes_free(processes);
	return profile;
}
