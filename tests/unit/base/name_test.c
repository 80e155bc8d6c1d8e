#include "support/unit.h"

#include <glib.h>
#include <string.h>

#include "base/name.h"

static const struct {
	const char *name;
	size_t width;
	const char *shortened;
} cases[] = {
	{ "selection_sort", 14, "selection_sort" },
	{ "selection_sort", 10, "selectio.." },
	{ "selection_sort.constprop.0.isra.0", 20, "selection_sort" },
	{ "main.part.time", 13, "main.part.t.." },
	{ "(anonymous namespace)::parse[abi:cxx11]", 40, "parse" },
	{ "std::vector<int>::push_back", 40, "std::vector<int>::push_back" },
	{ "std::map<int, std::vector<int> >::operator[]", 30, "std::map<>::operator[]" },
	{ "std::map<int, std::vector<int> >::operator[]", 20, "map<>::operator[]" },
	{ "std::map<int, std::vector<int> >::operator[]", 10, "operator[]" },
	{ "operator-<int*, std::vector<int> >", 20, "operator-<>" },
	{ "std::operator<< <std::char_traits<char> >", 20, "std::operator<< <>" },
	{ "std::less<long long>::operator->", 24, "std::less<>::operator->" },
	{ "app::Queue::drain(int) const::{lambda(long)#1}::operator()", 32,
	  "drain::{lambda}::operator()" },
	{ "<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop", 30, "alloc::vec::Vec<>::drop" },
	{ "app::worker::run::{{closure}}", 20, "run::{{closure}}" },
	{ "日本語の関数", 8, "日本語.." },
};

static void names_lose_what_says_least(void **state G_GNUC_UNUSED)
{
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *shortened = name_shorten(cases[i].name, cases[i].width);

		assert_string_equal(shortened, cases[i].shortened);
	}
}

static void any_name_fits_any_width(void **state G_GNUC_UNUSED)
{
	static const char *const parts[] = { "<",	 ">",  "(",	    ")",     "[",
					     "]",	 "{",  "}",	    "::",    " as ",
					     "operator", "->", " const",    "[abi:", "{lambda(",
					     "a",	 "語", "e\xcc\x81", " " };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int i = 0; i < 20000; i++) {
		g_autoptr(GString) name = g_string_new(NULL);
		size_t width = g_rand_int_range(random, 0, 30);

		for (int n = g_rand_int_range(random, 0, 16); n; n--)
			g_string_append(name,
					parts[g_rand_int_range(random, 0, G_N_ELEMENTS(parts))]);

		g_autofree char *shortened = name_shorten(name->str, width);

		assert_true(g_utf8_validate(shortened, -1, NULL));
		assert_in_range(name_width(shortened), 0, width);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_lose_what_says_least),
		cmocka_unit_test(any_name_fits_any_width),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
