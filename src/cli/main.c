#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <stdlib.h>

#include "base/log.h"
#include "cli/command.h"

/* GLib ends here when memory or a thread cannot be had, so this allocates nothing. */
static void on_fatal(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
		     const char *message, void *data G_GNUC_UNUSED)
{
	if (strstr(message, "allocat"))
		message = "out of memory";
	else if (strstr(message, "creating thread"))
		message = "cannot start a thread: out of memory, or at the limit on processes";
	fprintf(stderr, "cycbpf: %s\n", message);
	quick_exit(EXIT_FAILURE);
}

static int refuse_command(const char *word)
{
	const char *nearest = command_nearest(word);

	if (nearest)
		return log_error(EXIT_USAGE, "no command '%s'; did you mean '%s'?", word, nearest);
	return log_error(EXIT_USAGE, "no command '%s'; to profile a program, run: cycbpf -- %s",
			 word, word);
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 && argv[1][0] != '-' ? argv[1] : NULL;
	const struct command *command = command_find(name);

	/* Only the character set: numbers are written the same everywhere. */
	setlocale(LC_CTYPE, "");
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
			  on_fatal, NULL);
	if (!command)
		return refuse_command(name ? name : "");
	if (name) {
		argc--;
		argv++;
	}

	g_autofree char *title = g_strjoin(" ", "cycbpf", name, NULL);

	argv[0] = title;

	int err = command->run(argc, argv);

	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE && !err)
		err = log_error(-EIO, "cannot write the output: %s", strerror(errno));
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
