/* Seeded recordings with all that can be wrong in a stack, in each form that is read. */
#include "support/unit.h"

#include <unistd.h>

#include "base/log.h"
#include "support/accounts.h"
#include "support/script.h"

struct written {
	GString *script;
	uint64_t samples, entries, lost;
};

#define PICK(dice, ...)                                                                            \
	((const char *[]){ __VA_ARGS__ })[g_rand_int_range(                                        \
		dice, 0, G_N_ELEMENTS(((const char *[]){ __VA_ARGS__ })))]

static const char *any_address(GRand *dice)
{
	return PICK(dice, "0x401000", "0x401010", "0x401020", "0x401030", "0x401010", "0x401020",
		    "0x7f0000000000", "0xffffffff81000000", "0");
}

static void write_sample(struct written *written, GRand *dice, bool with_branches)
{
	int depth = with_branches ? g_rand_int_range(dice, 0, 34) : 0;
	int times = g_rand_int_range(dice, 1, 12);

	g_string_append_printf(written->script, "sample x=%d ip=0x401004 %s", times,
			       PICK(dice, "", "", "calls=0x401008,0x401018"));
	for (int i = 0; i < depth; i++) {
		g_string_append_printf(written->script, " %s>", any_address(dice));
		g_string_append_printf(written->script, "%s:", any_address(dice));
		g_string_append(written->script, PICK(dice, "0", "1", "7", "65535"));
		g_string_append(written->script,
				PICK(dice, "", "", "", "/M", "/U", "/N", "/W", "/A"));
	}
	written->samples += times;
	written->entries += (uint64_t)times * depth;
}

static struct written write_script(uint32_t seed)
{
	struct written written = { .script = g_string_new(
					   "event cycles; event instructions filter=none;"
					   "event branches filter=call; event cycles;"
					   "sample 0x401020>0x401010\n"),
				   .samples = 1,
				   .entries = 1 };
	g_autoptr(GRand) dice = g_rand_new_with_seed(seed);

	for (int i = 0; i < 200; i++) {
		const char *event = PICK(dice, "cycles", "cycles", "branches", "instructions");
		const char *change =
			PICK(dice, "", "", "round", "lost 5", "fork 101", "process 101",
			     "process 100", "exec other", "exit", "map /nowhere/a 0x401000 0x1000",
			     "map /nowhere/b 0x401018 16");

		written.lost += *change == 'l' ? 5 : 0;
		g_string_append_printf(written.script, "%s; event %s;", change, event);
		write_sample(&written, dice, *event != 'i');
		g_string_append_c(written.script, '\n');
	}
	return written;
}

static struct profile *read_file(FILE *file)
{
	struct input_opts opts = { .collect = COLLECT_ALL };
	struct profile *profile = NULL;

	lseek(fileno(file), 0, SEEK_SET);
	input_read(fileno(file), "recording", &opts, &profile);
	return profile;
}

static void every_sample_is_counted_or_in_a_named_loss(void **state G_GNUC_UNUSED)
{
	static const unsigned int forms[] = { WRITE_FILE, WRITE_PIPE, WRITE_ZSTD,
					      WRITE_ZSTD | WRITE_PIPE, WRITE_TEXT };

	for (uint32_t seed = 0; seed < 40; seed++) {
		struct written written = write_script(seed);
		FILE *file =
			script_recording(written.script->str, forms[seed % G_N_ELEMENTS(forms)]);
		struct profile *profile = read_file(file);

		assert_non_null(profile);
		assert_int_equal(profile->samples, written.samples);
		assert_int_equal(profile->entries, written.entries);
		assert_int_equal(profile_tallied(profile, TALLY_LOST, NULL), written.lost);
		assert_null(accounts_fault(profile));
		profile_free(profile);
		fclose(file);
		g_string_free(written.script, true);
	}
}

static void count_message(const char *message G_GNUC_UNUSED, void *nr)
{
	++*(int *)nr;
}

static void a_file_cut_anywhere_says_so_and_keeps_its_samples(void **state G_GNUC_UNUSED)
{
	FILE *file = script_recording("map /a 0x1000 0x1000 id=aabb; sample x=3 0x1020>0x1010",
				      WRITE_FILE);
	uint64_t samples = 3;
	int nr_messages;

	log_redirect(count_message, &nr_messages);
	for (off_t size = lseek(fileno(file), 0, SEEK_END); size--;) {
		nr_messages = 0;
		assert_int_equal(ftruncate(fileno(file), size), 0);

		struct profile *profile = read_file(file);
		uint64_t left = profile ? profile->samples : 0;

		assert_int_equal(nr_messages, 1);
		assert_in_range(samples - left, 0, 1);
		samples = left;
		profile_free(profile);
	}
	log_redirect(NULL, NULL);
	fclose(file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_sample_is_counted_or_in_a_named_loss),
		cmocka_unit_test(a_file_cut_anywhere_says_so_and_keeps_its_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
