#include "support/unit.h"

#include "input/trigger.h"

static void names_tell_the_trigger(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *name;
		enum trigger trigger;
	} cases[] = {
		{ "cycles:ppp", TRIGGER_CYCLES },
		{ "cpu_atom/cycles/u", TRIGGER_CYCLES },
		{ "cpu-clock", TRIGGER_CLOCK },
		{ "branches:u", TRIGGER_BRANCHES },
		{ "instructions", TRIGGER_INSTRUCTIONS },
		{ "BR_INST_RETIRED.NEAR_TAKEN:upp", TRIGGER_TAKEN_BRANCHES },
		{ "cpu/branch-brs/", TRIGGER_TAKEN_BRANCHES },
		{ "cpu/event=0xc4,umask=0x20/u", TRIGGER_TAKEN_BRANCHES },
		{ "r20c4:u", TRIGGER_TAKEN_BRANCHES },
		{ "br_misp_retired.near_taken", TRIGGER_OTHER },
		{ "br_inst_retired.cond_taken", TRIGGER_OTHER },
		{ "stalled-cycles-frontend", TRIGGER_OTHER },
		{ "cache-misses", TRIGGER_OTHER },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		if (trigger_of_name(cases[i].name) != cases[i].trigger)
			fail_msg("%s", cases[i].name);
}

static void a_raw_code_depends_on_the_vendor(void **state G_GNUC_UNUSED)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW, .config = 0xc4 };

	assert_int_equal(trigger_of_event(&attr, "r0c4", VENDOR_AMD), TRIGGER_TAKEN_BRANCHES);
	assert_int_equal(trigger_of_event(&attr, NULL, VENDOR_INTEL), TRIGGER_BRANCHES);
	assert_int_equal(trigger_of_event(&attr, NULL, VENDOR_ARM), TRIGGER_OTHER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_tell_the_trigger),
		cmocka_unit_test(a_raw_code_depends_on_the_vendor),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
