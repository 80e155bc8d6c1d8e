#include "agent/access.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

#include "support/unit.h"

static void test_endpoints(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *given, *meant;
		bool loopback;
	} cases[] = {
		{ "9464", "127.0.0.1:9464", true },
		{ "localhost:80", "127.0.0.1:80", true },
		{ "127.8.9.1:80", "127.8.9.1:80", true },
		{ "[::1]:80", "[::1]:80", true },
		{ ":9464", "0.0.0.0:9464", false },
		{ "[::]:80", "[::]:80", false },
		{ "192.0.2.127:80", "192.0.2.127:80", false },
		{ "[192.0.2.1]:80", "192.0.2.1:80", false },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		union endpoint endpoint;

		assert_int_equal(endpoint_parse(cases[i].given, &endpoint), 0);

		g_autofree char *text = endpoint_text(&endpoint);

		assert_string_equal(text, cases[i].meant);
		assert_int_equal(endpoint_is_loopback(&endpoint), cases[i].loopback);
	}
}

static void test_bad_endpoints(void **state G_GNUC_UNUSED)
{
	static const char *const cases[] = { "",	  ":",	     "65536", "-1",
					     "80x",	  "::1",     "[]:80", "[:80",
					     "127.0.0.1", "name:80", "[::1]", "1.2:80" };
	union endpoint endpoint;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(endpoint_parse(cases[i], &endpoint), -EINVAL);
}

static int read_saved(const char *text, size_t size, char **token)
{
	g_autofree char *path = NULL;

	close(g_file_open_tmp(NULL, &path, NULL));
	assert_true(g_file_set_contents(path, text, (gssize)size, NULL));

	int err = token_read(path, token);

	unlink(path);
	return err;
}

#define READ_SAVED(literal, token) read_saved(literal, sizeof(literal) - 1, token)

static void test_token_as_editors_save_it(void **state G_GNUC_UNUSED)
{
	g_autofree char *plain = NULL, *windows = NULL;

	assert_int_equal(READ_SAVED("s3cret+/=", &plain), 0);
	assert_int_equal(READ_SAVED("\xef\xbb\xbf s3cret+/=\r\n\r\n", &windows), 0);
	assert_string_equal(plain, "s3cret+/=");
	assert_string_equal(windows, plain);
}

static void test_unusable_tokens(void **state G_GNUC_UNUSED)
{
	char *token = NULL;

	assert_int_equal(READ_SAVED("", &token), -EINVAL);
	assert_int_equal(READ_SAVED(" \n", &token), -EINVAL);
	assert_int_equal(READ_SAVED("one\ntwo\n", &token), -EINVAL);
	assert_int_equal(READ_SAVED("a\0b\0", &token), -EINVAL);
	assert_int_equal(token_read("/dev/zero", &token), -EFBIG);
	assert_int_equal(token_read("/", &token), -EISDIR);
	assert_null(token);
}

static void test_presenting_a_token(void **state G_GNUC_UNUSED)
{
	assert_true(token_presented("abc", "Bearer abc"));
	assert_true(token_presented("abc", "bearer  abc"));
	assert_false(token_presented("abc", NULL));
	assert_false(token_presented("abc", "Bearer "));
	assert_false(token_presented("abc", "Bearer ab"));
	assert_false(token_presented("abc", "Bearer abcd"));
	assert_false(token_presented("abc", "Basic abc"));
}

static void test_hosts(void **state G_GNUC_UNUSED)
{
	assert_true(host_is_direct(NULL));
	assert_true(host_is_direct("localhost"));
	assert_true(host_is_direct("127.0.0.1:9464"));
	assert_true(host_is_direct("[::1]"));
	assert_false(host_is_direct("page.example:9464"));
	assert_false(host_is_direct("localhost.example"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_endpoints),
		cmocka_unit_test(test_bad_endpoints),
		cmocka_unit_test(test_token_as_editors_save_it),
		cmocka_unit_test(test_unusable_tokens),
		cmocka_unit_test(test_presenting_a_token),
		cmocka_unit_test(test_hosts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
