#include "output/export/pprof.h"

#include <zlib.h>

#include "output/export/pprof.pb-c.h"
#include "support/script.h"
#include "support/unit.h"

static Pprof__Profile *encode_and_decode(const char *script, const struct filter *filter)
{
	static uint8_t plain[1 << 16];
	struct profile *profile = script_profile(script);
	g_autoptr(GBytes) bytes = pprof_encode(profile, filter, NULL);
	z_stream stream = { .next_in = (void *)g_bytes_get_data(bytes, NULL),
			    .avail_in = g_bytes_get_size(bytes),
			    .next_out = plain,
			    .avail_out = sizeof(plain) };

	profile_free(profile);
	assert_int_equal(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
	assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
	inflateEnd(&stream);
	return pprof__profile__unpack(NULL, stream.total_out, plain);
}

/* The sample types, then for each sample its functions and its values. */
static void assert_exported(const char *script, const struct filter *filter, const char *expected)
{
	Pprof__Profile *message = encode_and_decode(script, filter);
	g_autoptr(GString) text = g_string_new(NULL);

	assert_string_equal(message->strings[0], "");
	for (size_t i = 0; i < message->n_sample_types; i++)
		g_string_append_printf(text, "%s ",
				       message->strings[message->sample_types[i]->name]);
	for (size_t i = 0; i < message->n_samples; i++) {
		const Pprof__Sample *sample = message->samples[i];

		g_string_append(text, "| ");
		for (size_t depth = 0; depth < sample->n_location_ids; depth++) {
			const Pprof__Location *at =
				message->locations[sample->location_ids[depth] - 1];
			const Pprof__Function *function =
				message->functions[at->lines[at->n_lines - 1]->function_id - 1];

			g_string_append_printf(text, "%s ", message->strings[function->name]);
		}
		for (size_t column = 0; column < sample->n_values; column++)
			g_string_append_printf(text, "%d ", (int)sample->values[column]);
	}
	pprof__profile__free_unpacked(message, NULL);
	assert_string_equal(g_strchomp(text->str), expected);
}

static void test_samples_with_and_without_callers_count_once(void **state G_GNUC_UNUSED)
{
	assert_exported("event cpu-clock period=1000; map self;"
			"sample x=3 ip=f+4 calls=g+9,h+9 g+4>f; sample x=2 ip=f+4 g+4>f",
			&(struct filter){ 0 }, "samples cpu | f g h 3 3000 | f 2 2000");
}

static void test_units_are_not_mixed(void **state G_GNUC_UNUSED)
{
	assert_exported("event cpu-clock period=1000; map self; sample ip=f+4 g+4>f;"
			"event cycles period=7; sample ip=g+4 f+4>g",
			&(struct filter){ 0 }, "samples cycles cpu | f 1 0 1000 | g 1 7 0");
}

static void test_filters_select_by_the_sampled_place(void **state G_GNUC_UNUSED)
{
	assert_exported("event cpu-clock period=5; map self;"
			"sample ip=f+4 calls=g+9 g+4>f; sample ip=g+4 calls=h+9 h+4>g",
			&(struct filter){ .symbols = (char *[]){ "g", NULL } },
			"samples cpu | g h 1 5");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_samples_with_and_without_callers_count_once),
		cmocka_unit_test(test_units_are_not_mixed),
		cmocka_unit_test(test_filters_select_by_the_sampled_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
