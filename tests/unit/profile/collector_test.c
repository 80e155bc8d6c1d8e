#include "support/unit.h"

#include "profile/collector.h"
#include "profile/paths.h"
#include "support/accounts.h"

#define BASE 0x400000
#define NR_PIDS 3

struct bench {
	struct processes *processes;
	struct collector *collector;
	struct stream stream;
	struct branch_entry entries[WINDOW_MAX_ENTRIES];
};

static void map(struct bench *bench, pid_t pid, const char *path)
{
	struct binary *binary = binary_new(BINARY_FILE, path);

	processes_map(bench->processes, pid, &(struct mapping){ BASE, 2 * BASE, 0, binary });
	binary_unref(binary);
}

static int set_up(void **state)
{
	struct bench *bench = *state = g_new0(struct bench, 1);

	bench->processes = processes_new();
	bench->collector = collector_new(bench->processes, COLLECT_ALL);
	bench->stream.trigger = TRIGGER_CLOCK;
	for (pid_t pid = 0; pid < NR_PIDS; pid++)
		map(bench, pid, "/program");
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	collector_free(bench->collector);
	processes_free(bench->processes);
	g_free(bench);
	return 0;
}

static struct window window_of(const struct bench *bench, uint32_t depth)
{
	return (struct window){ .stream = &bench->stream,
				.ip = BASE,
				.period = 10,
				.entries = bench->entries,
				.nr_entries = depth };
}

/* Laps of a loop of one block. */
static bool add_laps(struct bench *bench, uint32_t depth, uint64_t start)
{
	struct window window = window_of(bench, depth);

	for (uint32_t i = 0; i < depth; i++)
		bench->entries[i] =
			(struct branch_entry){ start + 8, start, 3 << ENTRY_CYCLES_SHIFT };
	return collector_add(bench->collector, &window);
}

static void every_entry_arrives_at_any_depth(void **state)
{
	static const uint32_t depths[] = { 0, 1, 16, 32, 64, WINDOW_MAX_ENTRIES };
	struct bench *bench = *state;

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(depths); i++) {
		uint32_t depth = depths[i / 2], laps = 0;

		bench->stream.ahead = i % 2;
		assert_true(add_laps(bench, depth, BASE));

		struct profile *profile = collector_take(bench->collector);

		table_for_each(const struct run_row, run, &profile->tables[TABLE_RUNS])
			laps += run->flags & RUN_NOT_BLOCK ? 0 : run->count;
		assert_int_equal(laps, MAX(depth, 1) - 1);
		assert_int_equal(profile->samples, 1);
		assert_int_equal(profile->entries, depth);
		assert_int_equal(profile->cycles, 3 * depth);
		assert_null(accounts_fault(profile));
		profile_free(profile);
	}
}

static void hot_entries_follow_a_new_mapping(void **state)
{
	struct bench *bench = *state;
	uint64_t counts[3] = { 0 };

	for (int i = 0; i < 30; i++) {
		if (i == 20)
			map(bench, 0, "/other");
		add_laps(bench, 32, BASE);
	}

	struct profile *profile = collector_take(bench->collector);

	table_for_each(const struct run_row, run, &profile->tables[TABLE_RUNS])
		counts[loc_binary(run->end)] += run->count;
	profile_free(profile);
	assert_int_equal(counts[1], 20 * 32);
	assert_int_equal(counts[2], 10 * 32);
}

static void full_tables_count_what_they_drop(void **state)
{
	struct bench *bench = *state;
	struct profile *profile = collector_profile(bench->collector);

	profile->tables[TABLE_RUNS].cap = 4;
	profile->tables[TABLE_SAMPLES].cap = 3;
	profile->tables[TABLE_PAIRS].cap = 2;
	for (uint64_t i = 0; i < 5; i++)
		assert_int_equal(add_laps(bench, 10, BASE + 16 * i), i < 2);
	assert_true(add_laps(bench, 10, BASE));
	profile = collector_take(bench->collector);
	assert_int_equal(profile_tallied(profile, TALLY_DROPPED, "runs"), 30);
	assert_int_equal(profile_tallied(profile, TALLY_DROPPED, "samples"), 2);
	assert_int_equal(profile_tallied(profile, TALLY_DROPPED, "pairs"), 10);
	assert_null(accounts_fault(profile));
	profile_free(profile);
}

/* Only courses of up to COURSE_DEPTH are held back. */
static void held_courses_add_up_like_others(void **state)
{
	struct bench *bench = *state;

	for (uint32_t depth = COURSE_DEPTH - 1; depth <= COURSE_DEPTH + 1; depth++) {
		for (int i = 0; i < 300; i++)
			add_laps(bench, depth, BASE);

		struct profile *profile = collector_take(bench->collector);
		const struct path_row *path = table_row(&profile->tables[TABLE_PATHS], 0);
		const struct pair_row *pair = table_row(&profile->tables[TABLE_PAIRS], 0);

		assert_int_equal(profile->tables[TABLE_PATHS].nr, 1);
		assert_int_equal(path->count, 300);
		assert_int_equal(path->weight, 3000);
		assert_int_equal(path->passes[0], 300 * (depth - 1));
		assert_int_equal(pair->count, 300 * (depth - 1));
		assert_int_equal(pair->weight, 3000 * (depth - 1));
		profile_free(profile);
	}
}

/* What the rows of one (start, end, to) must add up to, by the plainest means. */
struct sums {
	uint64_t start, end, to;
	uint64_t count, weight, mispredicted, predicted, cycles, min_cycles, max_cycles;
	uint64_t histogram[RUN_BUCKETS];
};

static void add_sums(struct table *table, const struct run_row *run)
{
	struct sums *sums =
		TABLE_GET(table, loc_offset(run->start), loc_offset(run->end), loc_offset(run->to));

	sums->count += run->count;
	sums->weight += run->weight;
	sums->mispredicted += run->mispredicted;
	sums->predicted += run->predicted;
	sums->cycles += run->cycles;
	sums->min_cycles = MIN(sums->min_cycles - 1, run->min_cycles - 1) + 1;
	sums->max_cycles = MAX(sums->max_cycles, run->max_cycles);
	for (int i = 0; i < RUN_BUCKETS; i++)
		sums->histogram[i] += run->histogram[i];
}

static void add_random_window(struct bench *bench, GRand *dice, int nr_places, struct table *sums)
{
	struct window window = window_of(bench, g_rand_int_range(dice, 0, 40));
	uint64_t start = 0;

	window.pid = g_rand_int_range(dice, 0, NR_PIDS);
	window.period = (uint64_t)g_rand_int(dice) << g_rand_int_range(dice, 0, 12) | 1;
	for (uint32_t i = 0; i < window.nr_entries; i++) {
		uint64_t cycles = (g_rand_int(dice) & 0xffff) >> g_rand_int_range(dice, 0, 18);
		struct run_row run = { .start = start,
				       .end = g_rand_int_range(dice, 1, nr_places),
				       .to = g_rand_int_range(dice, 1, nr_places),
				       .count = 1,
				       .weight = window.period,
				       .mispredicted = g_rand_boolean(dice),
				       .predicted = g_rand_boolean(dice),
				       .cycles = cycles,
				       .min_cycles = cycles,
				       .max_cycles = cycles };

		if (cycles)
			run.histogram[MIN(g_bit_storage(cycles), RUN_BUCKETS) - 1] = 1;
		add_sums(sums, &run);
		bench->entries[bench->stream.ahead ? i : window.nr_entries - 1 - i] =
			(struct branch_entry){ BASE + run.end, BASE + run.to,
					       cycles << ENTRY_CYCLES_SHIFT | run.predicted << 1 |
						       run.mispredicted };
		start = run.to;
	}
	collector_add(bench->collector, &window);
}

/* From a few entries, all of them hot, to far more than the cache holds. */
static void caches_change_no_sum(void **state)
{
	struct bench *bench = *state;

	for (int seed = 0; seed < 6; seed++) {
		g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
		struct table expected, found;
		uint64_t paired = 0;

		table_init(&expected, 3, TABLE_WORDS(struct sums), TABLE_NO_CAP);
		table_init(&found, 3, TABLE_WORDS(struct sums), TABLE_NO_CAP);
		bench->stream.ahead = seed % 2;
		for (int i = 0; i < 20000; i++)
			add_random_window(bench, dice, 2 + seed * seed / 2, &expected);

		struct profile *profile = collector_take(bench->collector);

		table_for_each(const struct run_row, run, &profile->tables[TABLE_RUNS])
			add_sums(&found, run);
		assert_int_equal(found.nr, expected.nr);
		table_for_each(const struct sums, sums, &expected)
			assert_memory_equal(TABLE_GET(&found, sums->start, sums->end, sums->to),
					    sums, sizeof(*sums));
		table_for_each(const struct pair_row, pair, &profile->tables[TABLE_PAIRS])
			paired += pair->count;
		assert_int_equal(paired, profile->entries);
		assert_null(accounts_fault(profile));
		profile_free(profile);
		table_deinit(&expected);
		table_deinit(&found);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(every_entry_arrives_at_any_depth, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(hot_entries_follow_a_new_mapping, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(full_tables_count_what_they_drop, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(held_courses_add_up_like_others, set_up, tear_down),
		cmocka_unit_test_setup_teardown(caches_change_no_sum, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
