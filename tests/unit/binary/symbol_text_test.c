#include "binary/symbol_text.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary/image.h"
#include "support/unit.h"

static int file_of(const char *text)
{
	int fd = memfd_create("symbols", 0);

	assert_int_equal(pwrite(fd, text, strlen(text), 0), strlen(text));
	return fd;
}

static void assert_symbols(GArray *symbols, const char *expected)
{
	g_autoptr(GString) listed = g_string_new(NULL);

	symbols_finish(symbols);
	for (uint32_t i = 0; i < symbols->len; i++) {
		const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

		g_string_append_printf(listed, "%lx+%lx %.12s;", symbol->address, symbol->size,
				       symbol->name);
	}
	assert_string_equal(listed->str, expected);
}

static void check_map(const char *text, const char *expected)
{
	static const uint64_t sampled[] = { 0x100, 0x180, 0x210 };
	g_autoptr(GStringChunk) names = g_string_chunk_new(64);
	g_autoptr(GArray) symbols = symbols_new();
	int fd = file_of(text);

	symbols_add_jit_map(symbols, fd, sampled, G_N_ELEMENTS(sampled), names);
	close(fd);
	assert_symbols(symbols, expected);
}

static void maps_read_alike_however_saved(void **state G_GNUC_UNUSED)
{
	static const char *const spellings[] = {
		"100 10 a b\n200 20 c\n900 10 unsampled\n",
		"0x0100 0x10 a b\n0x200\t0X20\tc",
		"\357\273\277100 10 a b\r\n\r\n# note\r\n  200  20  c  \r\n",
		"200 20 c\n100 10 a b\n180 0 empty\n180 10\n-1 5 x\nzz\nffffffffffffffff 9 y\n18",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
		check_map(spellings[i], "100+10 a b;200+20 c;");
}

static void later_code_replaces_earlier(void **state G_GNUC_UNUSED)
{
	check_map("100 10 old\n100 8 new\n", "100+8 new;108+8 old;");
	check_map("100 200 old\n170 20 new\n", "100+70 old;170+20 new;190+170 old;");
	check_map("100 10 a\n180 10 b\nf0 100 new\n", "f0+100 new;");
	check_map("100 100 old\n110 10 unsampled\n", "100+10 old;120+e0 old;");
}

static void long_lines_are_cut(void **state G_GNUC_UNUSED)
{
	for (size_t length = MAX_NAME_LENGTH + 50; length < MAX_NAME_LENGTH + 70; length++) {
		g_autofree char *name = g_strnfill(length, 'n');
		g_autofree char *text = g_strconcat("100 10 ", name, "\n200 20 c\n", NULL);

		check_map(text, "100+10 nnnnnnnnnnnn;200+20 c;");
	}
}

static void kallsyms_gives_functions(void **state G_GNUC_UNUSED)
{
	g_autoptr(GStringChunk) names = g_string_chunk_new(64);
	g_autoptr(GArray) symbols = symbols_new();
	int fd = file_of("0000 T hidden\n1000 t alias\n1000 T first\n1080 D data\n"
			 "1100 t second\t[module]\n");

	symbols_add_kallsyms(symbols, fd, names);
	close(fd);
	assert_symbols(symbols, "1000+100 first;1100+10000 second;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(maps_read_alike_however_saved),
		cmocka_unit_test(later_code_replaces_earlier),
		cmocka_unit_test(long_lines_are_cut),
		cmocka_unit_test(kallsyms_gives_functions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
