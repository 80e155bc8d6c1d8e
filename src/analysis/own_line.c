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

const struct source_line *own_line(const struct binary *binary, uint64_t address,
				   const char **callee)
{
	const struct source_line *chosen = NULL;

	*callee = NULL;
	for (const struct source_line *line = binary_line(binary, address);
	     line && (!chosen || is_library(chosen->file)); line = line->caller) {
		if (line->file && line->line) {
			*callee = chosen ? chosen->inlined : NULL;
			chosen = line;
		}
	}
	return chosen;
}
