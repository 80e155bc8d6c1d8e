/* Turns a script (see support/script.h) on stdin, or in the arguments, into a recording. */
#include <err.h>
#include <string.h>

#include "support/script.h"

int main(int argc, char **argv)
{
	g_autofree char *script = NULL;
	unsigned int form = WRITE_FILE;
	size_t room = 0;
	int at = 1;

	for (; at < argc && g_str_has_prefix(argv[at], "--"); at++) {
		if (!strcmp(argv[at], "--pipe"))
			form |= WRITE_PIPE;
		else if (!strcmp(argv[at], "--zstd"))
			form |= WRITE_ZSTD;
		else if (!strcmp(argv[at], "--text"))
			form |= WRITE_TEXT;
		else
			break;
	}
	if (at == argc || g_str_has_prefix(argv[at], "--"))
		errx(2, "usage: mkperf [--pipe] [--zstd] [--text] OUTPUT|- [STATEMENT...]");

	bool to_stdout = !strcmp(argv[at], "-");
	FILE *out = to_stdout ? stdout : fopen(argv[at], "w");

	if (!out)
		err(1, "%s", argv[at]);
	if (at + 1 < argc)
		script = g_strjoinv("\n", argv + at + 1);
	else if (getdelim(&script, &room, '\0', stdin) < 0)
		errx(1, "no script on stdin");
	script_write(script, out, to_stdout ? form | WRITE_PIPE : form);
	return ferror(out) || fclose(out);
}
