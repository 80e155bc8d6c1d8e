/* From a resolved profile to the report on stdout, for live runs and files alike. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/shell.h"
#include "cli/report_opts.h"
#include "profile/store.h"

static void add_word(GStrvBuilder *words, const char *text)
{
	g_autofree char *word = shell_word(text);

	g_strv_builder_add(words, word);
}

/* The two stay on one line. A NULL value adds nothing. */
static void add_option(GStrvBuilder *words, const char *option, const char *value)
{
	g_autofree char *word = value ? shell_word(value) : NULL;
	g_autofree char *both = g_strjoin(" ", option, word, NULL);

	if (value)
		g_strv_builder_add(words, both);
}

static void add_file(GStrvBuilder *words, const char *path)
{
	g_autofree char *unlike_an_option = g_strconcat(*path == '-' ? "./" : "", path, NULL);

	add_word(words, unlike_an_option);
}

/* Under sudo, only root can repeat the run or read what it saved. */
static void add_program(GStrvBuilder *words)
{
	if (g_getenv("SUDO_USER") && !geteuid())
		g_strv_builder_add(words, "sudo");
	add_word(words, program_invocation_name);
}

static bool can_read_again(char *const *paths)
{
	struct stat status;

	for (; *paths; paths++)
		if (!strcmp(*paths, "-") || g_str_has_prefix(*paths, "/dev/") ||
		    stat(*paths, &status) || S_ISFIFO(status.st_mode))
			return false;
	return true;
}

static char *unused_file_name(void)
{
	char *name = g_strdup("profile.cyc");

	for (unsigned int i = 2; !access(name, F_OK); i++) {
		g_free(name);
		name = g_strdup_printf("profile-%u.cyc", i);
	}
	return name;
}

/* A live run that saved nothing has to be repeated first. */
static void plan_next_command(const struct report_opts *opts, struct report_style *style)
{
	g_autoptr(GStrvBuilder) before = g_strv_builder_new(), after = g_strv_builder_new();

	if (opts->save_path) {
		add_file(after, opts->save_path);
	} else if (opts->unrepeatable || (opts->inputs && !can_read_again(opts->inputs))) {
		return;
	} else if (opts->inputs) {
		for (char **path = opts->inputs; *path; path++)
			add_file(after, *path);
		for (char **path = opts->resolve.files; path && *path; path++)
			add_option(after, "--binary", *path);
		add_option(after, "--symfs", opts->resolve.symfs);
		add_option(after, "--since", opts->since.option);
	} else {
		g_autofree char *path = unused_file_name();

		add_program(before);
		add_option(before, "-o", path);
		for (char **argument = opts->arguments + 1; *argument; argument++)
			add_word(before, *argument);
		g_strv_builder_add(before, "&&");
		add_file(after, path);
	}
	add_program(before);
	add_option(after, "--comms", opts->filter.comms_option);
	add_option(after, "--containers", opts->filter.containers_option);
	style->next_before = g_strv_builder_end(before);
	style->next_after = g_strv_builder_end(after);
}

/* Where there are no blocks to show, the default report shows what there is. */
static unsigned int fallback_views(const struct profile *profile)
{
	unsigned int views = VIEW_BIT(VIEW_FUNCTIONS);

	table_for_each(const struct run_row, run, &profile->tables[TABLE_RUNS]) {
		if (!(run->flags & RUN_NOT_BLOCK))
			return 0;
		views |= VIEW_BIT(VIEW_BRANCHES);
	}
	return views;
}

int report_check_profile(const struct profile *profile, const struct filter *filter)
{
	if (!profile->samples)
		return log_error(-ENODATA, "no samples in %s, so there is nothing to report",
				 profile->title ?: "the profile");
	filter_check(filter, profile);
	return 0;
}

int report_profile(const struct profile *profile, const struct report_opts *opts)
{
	struct report_style style = opts->style;
	int err = report_check_profile(profile, &opts->filter);

	if (err)
		return err;

	/* A run that cannot be saved is still worth its report. */
	int save_err = opts->save_path ? store_save(profile, opts->save_path, true) : 0;

	if (style.overview)
		style.views |= fallback_views(profile);
	if (!save_err)
		plan_next_command(opts, &style);

	struct analysis *analysis = analysis_new(profile, &opts->filter, report_needs(&style));

	err = report_write(stdout, analysis, &style);
	analysis_free(analysis);
	g_strfreev(style.next_before);
	g_strfreev(style.next_after);
	return save_err ?: err;
}
