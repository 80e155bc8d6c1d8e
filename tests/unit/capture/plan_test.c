#include "capture/plan.h"

#include <errno.h>
#include <string.h>

#include "capture/cpus.h"
#include "support/fake_sysfs.h"
#include "support/unit.h"

static struct machine machine;
static char *root;
static struct plan plan;
static struct source_check check;
static int refusal;

static int open_unless_refused(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE ? 0 : refusal;
}

static int open_only_brs(const struct perf_event_attr *attr)
{
	bool brs = attr->type == PERF_TYPE_RAW && attr->config == 0xc4 && !attr->freq;

	return !attr->branch_sample_type || brs ? 0 : -EINVAL;
}

static int drop_machine(void **state G_GNUC_UNUSED)
{
	if (root)
		fake_machine_deinit(&machine, g_steal_pointer(&root));
	refusal = 0;
	return 0;
}

static void use(enum fake_model model)
{
	drop_machine(NULL);
	root = fake_machine_init(&machine, model);
	machine.try_event = open_unless_refused;
}

static bool plans(enum source source, struct capture_opts opts)
{
	return plan_source(&machine, &opts, source, false, &plan, &check);
}

static bool plans_default(enum source source)
{
	return plans(source, (struct capture_opts){ 0 });
}

static void assert_counter(uint32_t index, uint32_t type, uint64_t config)
{
	const struct perf_event_attr *attr = &plan.events[index].attr;

	assert_true(index < plan.nr_events);
	assert_int_equal(plan.events[index].role, ROLE_COUNTER);
	assert_int_equal(attr->type, type);
	assert_int_equal(attr->config, config);
}

static void assert_refused(enum source source, const char *reason)
{
	assert_false(plans_default(source));
	assert_non_null(strstr(check.reason, reason));
	assert_true(*check.remedy);
}

static void each_cpu_gets_its_recipe(void **state G_GNUC_UNUSED)
{
	static const struct {
		enum fake_model model;
		uint32_t type;
		uint64_t config;
		enum trigger trigger;
	} recipes[] = {
		{ FAKE_SKYLAKE, PERF_TYPE_RAW, 0x20c4, TRIGGER_TAKEN_BRANCHES },
		{ FAKE_ZEN4, PERF_TYPE_RAW, 0xc4, TRIGGER_TAKEN_BRANCHES },
		{ FAKE_UNLISTED, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		  TRIGGER_BRANCHES },
		{ FAKE_ARM, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		  TRIGGER_BRANCHES },
	};
	const struct perf_event_attr *attr = &plan.events[1].attr;

	for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++) {
		use(recipes[i].model);
		assert_true(plans_default(SOURCE_RECORDS));
		assert_int_equal(plan.nr_events, 2);
		assert_counter(1, recipes[i].type, recipes[i].config);
		assert_int_equal(plan.streams[plan.pace].trigger, recipes[i].trigger);
		assert_int_equal(attr->sample_type, PERF_SAMPLE_BRANCH_STACK);
		assert_int_equal(attr->branch_sample_type,
				 PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER);
		assert_true(attr->exclude_kernel && !attr->precise_ip && !attr->freq);
	}
}

static void amd_gets_the_one_event_that_works(void **state G_GNUC_UNUSED)
{
	use(FAKE_ZEN3);
	machine.try_event = open_only_brs;
	assert_false(plans_default(SOURCE_SNAPSHOT));
	assert_true(plans_default(SOURCE_RECORDS));
	assert_counter(1, PERF_TYPE_RAW, 0xc4);
	assert_true(plans(SOURCE_RECORDS, (struct capture_opts){ .event = "branch-brs" }));
	assert_false(plans(SOURCE_RECORDS, (struct capture_opts){ .event = "cycles" }));
	assert_non_null(strstr(check.remedy, "-e branch-brs"));
}

static void each_kind_of_core_gets_its_own_pmu(void **state G_GNUC_UNUSED)
{
	use(FAKE_HYBRID);
	assert_true(plans_default(SOURCE_RECORDS));
	assert_counter(1, 4, 0x20c4);
	assert_counter(2, 10, 0xc0c4);
	for (int cpu = 0; cpu < 8; cpu++) {
		assert_true(plan_covers(&plan.events[0], cpu));
		assert_int_equal(plan_covers(&plan.events[1], cpu), cpu < 4);
		assert_int_equal(plan_covers(&plan.events[2], cpu), cpu >= 4 && cpu != 6);
	}
	assert_string_equal(machine_core_type(&machine, 3), "cpu_core");
	assert_string_equal(machine_core_type(&machine, 7), "cpu_atom");

	assert_true(plans(SOURCE_RECORDS, (struct capture_opts){ .event = "cycles" }));
	assert_counter(1, PERF_TYPE_HARDWARE, 4ULL << 32);
	assert_counter(2, PERF_TYPE_HARDWARE, 10ULL << 32);
	assert_true(plans(SOURCE_RECORDS, (struct capture_opts){ .event = "cpu_atom/event=1/" }));
	assert_int_equal(plan.nr_events, 2);
	assert_counter(1, 10, 1);

	use(FAKE_ARM);
	assert_null(machine_core_type(&machine, 0));
}

static void snapshots_have_a_holder_that_never_samples(void **state G_GNUC_UNUSED)
{
	use(FAKE_SKYLAKE);
	assert_true(plans(SOURCE_SNAPSHOT, (struct capture_opts){ .frequency_hz = 1000 }));
	assert_int_equal(plan.pace, PACE_CLOCK);
	assert_int_equal(plan.events[0].attr.sample_period, 1000000);
	assert_int_equal(plan.events[1].role, ROLE_HOLDER);
	assert_int_equal(plan.events[1].attr.sample_period, 1ULL << 62);
	assert_false(plans(SOURCE_SNAPSHOT, (struct capture_opts){ .kernel = true }));
	assert_false(plans(SOURCE_SNAPSHOT, (struct capture_opts){ .event = "cycles" }));
}

static void refusals_are_told_apart(void **state G_GNUC_UNUSED)
{
	for (enum source source = SOURCE_SNAPSHOT; source <= SOURCE_RECORDS; source++) {
		use(FAKE_NO_PMU);
		assert_refused(source, "no PMU");
		use(FAKE_NO_RECORDER);
		assert_refused(source, "no branch recorder");
		use(FAKE_SKYLAKE);
		refusal = -ENOENT;
		assert_refused(source, "no PMU");
		refusal = -EOPNOTSUPP;
		assert_refused(source, "no branch recorder");
		refusal = -EACCES;
		assert_refused(source, "no permission");
		refusal = -EBUSY;
		assert_refused(source, "another tracer");
	}
}

static void look_ahead_takes_a_branch_counter_if_there_is_one(void **state G_GNUC_UNUSED)
{
	use(FAKE_NO_RECORDER);
	assert_true(plans_default(SOURCE_LOOKAHEAD));
	assert_counter(1, PERF_TYPE_RAW, 0x20c4);
	assert_int_equal(plan.events[1].attr.branch_sample_type, 0);
	refusal = -ENOENT;
	assert_true(plans_default(SOURCE_LOOKAHEAD));
	assert_int_equal(plan.pace, PACE_CLOCK);
	assert_int_equal(plan.nr_events, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_cpu_gets_its_recipe),
		cmocka_unit_test(amd_gets_the_one_event_that_works),
		cmocka_unit_test(each_kind_of_core_gets_its_own_pmu),
		cmocka_unit_test(snapshots_have_a_holder_that_never_samples),
		cmocka_unit_test(refusals_are_told_apart),
		cmocka_unit_test(look_ahead_takes_a_branch_counter_if_there_is_one),
	};

	return cmocka_run_group_tests(tests, NULL, drop_machine);
}
