#include "analysis/own_line.h"

#include <string.h>

static bool is_library(const char *file)
{
	static const char *const marks[] = { "/usr/include/",	 "/include/c++/", "/lib/gcc/",
					     "/lib/clang/",	 "/rustc/",	  "/rust/deps/",
					     "/.cargo/registry/" };

	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
		if (strstr(file, marks[i]))
			return true;
	return false;
}

static bool is_known(const struct source_line *line)
{
	return line->file && line->line;
}

const struct source_line *own_line(const struct source_line *line, const char **callee)
{
	const struct source_line *innermost = NULL;

	*callee = NULL;
	for (; line; line = line->caller) {
		if (is_known(line) && !is_library(line->file))
			return line;
		if (is_known(line) && !innermost)
			innermost = line;
		*callee = innermost ? line->inlined : NULL;
	}
	*callee = NULL;
	return innermost;
}

const struct source_line *loop_line(const struct binary *binary, uint64_t header, uint64_t last)
{
	const struct source_line *top = binary_line(binary, header);
	const struct source_line *bottom = binary_line(binary, last);

	for (const struct source_line *a = top; a; a = a->caller)
		for (const struct source_line *b = bottom; b; b = b->caller)
			if (a->caller == b->caller && !g_strcmp0(a->inlined, b->inlined) &&
			    is_known(a) && is_known(b))
				return b->line < a->line && g_str_equal(a->file, b->file) ? b : a;
	return top ? top : bottom;
}
