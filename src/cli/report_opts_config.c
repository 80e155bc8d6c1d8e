#include "cli/report_opts_config.h"

#include <errno.h>
#include <ini.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/log.h"

#define MAX_CONFIG_BYTES (1 << 20)

struct config {
	char **lines;
	unsigned int line; /* the number of the one last read */
	char *rest;	   /* what followed a section's name on that line */
	GArray *numbers;   /* the number of each line that inih was given */
	char *value;
	unsigned int value_line;
};

/*
 * Gives inih a line in its own dialect. In perf's, a key may be indented or share its section's
 * line, a comment may begin anywhere, and a backslash continues a line.
 */
static char *next_line(char *buffer, int size, void *data)
{
	struct config *config = data;
	char *text = config->rest;

	buffer[0] = '\0';
	config->rest = NULL;
	while (text || (config->lines[config->line] && (text = config->lines[config->line++]))) {
		text[strcspn(text, "#;")] = '\0';

		char *close = *g_strstrip(text) == '[' && !buffer[0] ? strchr(text, ']') : NULL;
		bool continues = !close && g_str_has_suffix(text, "\\");
		size_t length = close ? (size_t)(close + 1 - text) : strlen(text) - continues;

		g_strlcat(buffer, text, MIN(strlen(buffer) + length + 1, (size_t)size));
		config->rest = close ? close + 1 : NULL;
		text = NULL;
		if (!continues || !config->lines[config->line]) {
			g_array_append_val(config->numbers, config->line);
			return buffer;
		}
	}
	return NULL;
}

static int on_setting(void *data, const char *section, const char *key, const char *value)
{
	struct config *config = data;
	g_autofree char *bare = g_strdup(section);

	if (!g_ascii_strcasecmp(g_strstrip(bare), "hist") &&
	    !g_ascii_strcasecmp(key, "percentage")) {
		g_free(config->value);
		config->value = g_shell_unquote(value, NULL) ?: g_strdup(value);
		config->value_line = config->line;
	}
	return section[0] != '\0';
}

static int read_config(const char *path, bool *relative)
{
	g_auto(GStrv) lines = NULL;
	int err = lines_read(path, MAX_CONFIG_BYTES, &lines);

	if (err && err != -ENOENT && err != -ENOTDIR)
		log_warning("ignoring %s: %s", path, lines_strerror(err));
	if (err)
		return 0;

	g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(unsigned int));
	struct config config = { .lines = lines, .numbers = numbers };
	int bad = ini_parse_stream(next_line, &config, on_setting, &config);
	g_autofree char *value = config.value;

	if (bad > 0)
		log_warning("%s:%u: ignoring a line that is no [section], nor a key = value in one",
			    path, g_array_index(numbers, unsigned int, bad - 1));
	if (value && strcmp(value, "relative") != 0 && strcmp(value, "absolute") != 0)
		return log_error(-EINVAL,
				 "%s:%u: hist.percentage is '%s'; make it absolute or relative, "
				 "or pass --percentage",
				 path, config.value_line, value);
	if (value)
		*relative = !strcmp(value, "relative");
	return 0;
}

static bool is_set(const char *variable)
{
	static const char *const off[] = { "", "0", "false", "no", "off", NULL };
	g_autofree char *value = g_ascii_strdown(g_getenv(variable) ?: "", -1);

	return !g_strv_contains(off, value);
}

int perf_config_percentage(bool *relative)
{
	const char *only = g_getenv("PERF_CONFIG"), *home = g_getenv("HOME");

	if (only)
		return read_config(only, relative);

	int err = is_set("PERF_CONFIG_NOSYSTEM") ? 0 : read_config("/etc/perfconfig", relative);

	if (err || !home || !*home || is_set("PERF_CONFIG_NOGLOBAL"))
		return err;

	g_autofree char *path = g_build_filename(home, ".perfconfig", NULL);
	struct stat status;

	if (!stat(path, &status) && status.st_uid && status.st_uid != geteuid()) {
		log_warning("ignoring %s: it belongs to another user", path);
		return 0;
	}
	return read_config(path, relative);
}
