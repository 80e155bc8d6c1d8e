#include "capture/event_name.h"

#include <errno.h>
#include <string.h>

#include "support/fake_sysfs.h"
#include "support/unit.h"

static struct machine machine;

static void spellings_parse(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *name;
		uint64_t config, period;
		uint32_t type;
		enum trigger trigger;
	} cases[] = {
		{ "cycles:upp", 0, 0, PERF_TYPE_HARDWARE, TRIGGER_CYCLES },
		{ " Branches\r\n", 4, 0, PERF_TYPE_HARDWARE, TRIGGER_BRANCHES },
		{ "task-clock", 0, 0, PERF_TYPE_SOFTWARE, TRIGGER_CLOCK },
		{ "r20c4:u", 0x20c4, 0, PERF_TYPE_RAW, TRIGGER_TAKEN_BRANCHES },
		{ "BR_INST_RETIRED.NEAR_TAKEN", 0x20c4, 0, PERF_TYPE_RAW, TRIGGER_TAKEN_BRANCHES },
		{ "cpu/event=0xc4,umask=0x20,period=1009/", 0x20c4, 1009, PERF_TYPE_RAW,
		  TRIGGER_TAKEN_BRANCHES },
		{ "cpu/event=196, umask = 32,name=x/u", 0x20c4, 0, PERF_TYPE_RAW,
		  TRIGGER_TAKEN_BRANCHES },
		{ "cpu/r20c4/", 0x20c4, 0, PERF_TYPE_RAW, TRIGGER_TAKEN_BRANCHES },
		{ "cpu/cpu-cycles,period=7/", 0x3c, 7, PERF_TYPE_RAW, TRIGGER_CYCLES },
		{ "cycles/period=100003/u", 0, 100003, PERF_TYPE_HARDWARE, TRIGGER_CYCLES },
		{ "cpu/event=0x1a2,inv/", 0x1008000a2, 0, PERF_TYPE_RAW, TRIGGER_OTHER },
	};
	struct named_event event;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		if (event_name_parse(cases[i].name, machine.pmus->pdata[0], &event))
			fail_msg("%s: %s", cases[i].name, event.problem);
		assert_int_equal(event.attr.type, cases[i].type);
		assert_int_equal(event.attr.config, cases[i].config);
		assert_int_equal(event.attr.sample_period, cases[i].period);
		assert_int_equal(event.trigger, cases[i].trigger);
	}
}

static void mistakes_are_named(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "", "should read like" },
		{ "cpu//", "should read like" },
		{ "cpu/event=1", "should read like" },
		{ "cycles,branches", "one event" },
		{ "cpu/event=1/,cycles", "one event" },
		{ "cyles", "did you mean 'cycles'" },
		{ "cycles:z", "modifiers" },
		{ "cpu/event=x/", "needs a number" },
		{ "cpu/umask=0x100/", "too large" },
		{ "cpu/period=0/", "out of range" },
		{ "cpu/evnt=1/", "no term 'evnt'" },
		{ "cpu/../", "no term" },
		{ "r11111111111111111", "needs a number" },
		{ "gpu/event=1/", "no PMU 'gpu'" },
	};
	struct named_event event;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		if (!event_name_parse(cases[i][0], machine.pmus->pdata[0], &event) ||
		    !strstr(event.problem, cases[i][1]))
			fail_msg("%s: %s", cases[i][0], event.problem);
}

static void only_software_events_need_no_pmu(void **state G_GNUC_UNUSED)
{
	struct named_event event;

	assert_int_equal(event_name_parse("cycles", NULL, &event), -ENODEV);
	assert_int_equal(event_name_parse("cpu/event=1/", NULL, &event), -ENODEV);
	assert_int_equal(event_name_parse("cpu-clock/period=50000/", NULL, &event), 0);
	assert_int_equal(event.attr.sample_period, 50000);
	assert_int_equal(event_name_parse("page-faults:k", NULL, &event), 0);
	assert_true(event.wants_kernel && event.attr.exclude_user);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spellings_parse),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(only_software_events_need_no_pmu),
	};
	char *root = fake_machine_init(&machine, FAKE_SKYLAKE);
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	fake_machine_deinit(&machine, root);
	return failed;
}
