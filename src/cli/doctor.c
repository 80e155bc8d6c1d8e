/* cycbpf doctor: what this machine can do, and what would unlock more. */
#include <errno.h>

#include "base/log.h"
#include "capture/capture.h"
#include "cli/command.h"
#include "cli/doctor_machine.h"
#include "cli/doctor_self_test.h"

#define KEY_SELF_TEST 0x300

static const char *const yields[] = {
	[SOURCE_SNAPSHOT] = "It reads the CPU's branch recorder on a timer.",
	[SOURCE_RECORDS] = "It reads the CPU's branch recorder with each sample of the PMU.",
	[SOURCE_LOOKAHEAD] = "It needs no branch recorder, but cycles are estimates.",
	[SOURCE_CLOCK] = "It gives the time in each function, but no blocks, loops or trips.",
};

static error_t parse_option(int key, char *arg G_GNUC_UNUSED, struct argp_state *state)
{
	bool *self_test = state->input;

	if (key != KEY_SELF_TEST)
		return ARGP_ERR_UNKNOWN;
	*self_test = true;
	return 0;
}

static const struct argp doctor_argp = {
	.options =
		(const struct argp_option[]){
			{ "self-test", KEY_SELF_TEST, NULL, 0,
			  "Also profile loops with known trips through every source that works",
			  0 },
			{ 0 },
		},
	.parser = parse_option,
	.doc = "Say what this machine can do, and what would unlock more.\v"
	       "Examples:\n"
	       "  sudo cycbpf doctor\n"
	       "  sudo cycbpf doctor --self-test",
};

static void show_sources(const struct terminal *terminal, const struct source_check *checks)
{
	terminal_put(stdout, terminal, INK_BOLD, "\nSources, best first");
	putchar('\n');
	for (enum source source = SOURCE_SNAPSHOT; source <= SOURCE_CLOCK; source++) {
		bool works = checks[source].works;

		printf("  %-11s", source_name(source));
		terminal_put(stdout, terminal, works ? INK_GOOD : INK_WARM, works ? "yes" : "no ");
		printf("  %s\n", checks[source].reason);
	}
}

static void show_choice(const struct terminal *terminal, enum source chosen, const char *reason)
{
	g_autofree char *verdict =
		chosen ? g_strdup_printf("cycbpf would use %s, because %s.", source_name(chosen),
					 reason)
		       : g_strdup_printf("cycbpf cannot sample here: %s.", reason);

	putchar('\n');
	terminal_paragraph(stdout, terminal, INK_BOLD, "", verdict);
	terminal_paragraph(stdout, terminal, INK_PLAIN, "",
			   chosen ? yields[chosen] : "It can still read recordings.");
}

/* The step to the next better source that has one. With none chosen, that is the least of them. */
static void show_next_step(const struct terminal *terminal, const struct source_check *checks,
			   enum source chosen)
{
	for (enum source source = chosen ? chosen - 1 : SOURCE_CLOCK; source; source--) {
		if (checks[source].works || !*checks[source].remedy)
			continue;

		g_autofree char *step =
			g_strdup_printf("To %s%s: %s.", chosen ? "unlock " : "sample",
					chosen ? source_name(source) : "", checks[source].remedy);

		terminal_paragraph(stdout, terminal, INK_PLAIN, "", step);
		return;
	}
}

static int run_self_tests(const struct terminal *terminal, const struct source_check *checks)
{
	int tested = 0, failed = 0;

	for (enum source source = SOURCE_SNAPSHOT; source < SOURCE_CLOCK; source++) {
		if (!checks[source].works)
			continue;
		tested++;
		failed += !self_test_source(terminal, source);
	}
	fflush(stdout);
	if (!tested)
		return log_error(-ENOTSUP,
				 "nothing to test: no source that finds loops works here");
	if (failed)
		return log_error(-EIO, "the self-test failed; please put all of the above in a bug "
				       "report");
	return 0;
}

static int run_doctor(int argc, char **argv)
{
	const struct terminal terminal = terminal_of(stdout);
	struct source_check checks[SOURCE_CLOCK + 1];
	bool self_test = false;

	command_parse(&doctor_argp, argc, argv, &self_test);
	terminal_put(stdout, &terminal, INK_BOLD, "cycbpf " CYCBPF_VERSION);
	putchar('\n');
	doctor_describe_machine(&terminal);
	for (enum source source = SOURCE_FILE; source <= SOURCE_CLOCK; source++)
		capture_check_source(source, &checks[source]);

	const struct source_check *automatic = &checks[SOURCE_FILE];
	enum source chosen = automatic->works ? automatic->source : SOURCE_FILE;

	show_sources(&terminal, checks);
	show_choice(&terminal, chosen, automatic->reason);
	show_next_step(&terminal, checks, chosen);
	if (self_test)
		return run_self_tests(&terminal, checks);
	return chosen ? 0 : -ENOTSUP;
}

COMMAND(doctor, .name = "doctor", .summary = "Say what this machine can do, and test it",
	.run = run_doctor);
