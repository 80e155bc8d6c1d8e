#include "base/log.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"

#define ERASE_LINE "\r\033[K"

static bool verbose;
static bool progress_shown;
static void (*redirect)(const char *message, void *data);
static void *redirect_data;

G_GNUC_PRINTF(2, 0) static void say(const char *prefix, const char *format, va_list args)
{
	g_autofree char *raw = g_strdup_vprintf(format, args);
	g_autofree char *message = text_printable(raw);

	if (redirect) {
		redirect(message, redirect_data);
		return;
	}
	log_progress_end();
	fprintf(stderr, "cycbpf: %s%s\n", prefix, message);
}

#define SAY(prefix, format)                                                                        \
	do {                                                                                       \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		say(prefix, format, args);                                                         \
		va_end(args);                                                                      \
	} while (0)

int log_error(int err, const char *format, ...)
{
	SAY("", format);
	return err;
}

void log_warning(const char *format, ...)
{
	SAY("warning: ", format);
}

void log_note(const char *format, ...)
{
	SAY("", format);
}

void log_detail(const char *format, ...)
{
	if (verbose)
		SAY("", format);
}

void log_progress(const char *format, ...)
{
	va_list args;

	if (redirect || !isatty(STDERR_FILENO))
		return;
	va_start(args, format);
	g_autofree char *raw = g_strdup_vprintf(format, args);
	g_autofree char *message = text_printable(raw);
	va_end(args);
	fprintf(stderr, ERASE_LINE "%s", message);
	progress_shown = true;
}

void log_progress_end(void)
{
	if (progress_shown)
		fputs(ERASE_LINE, stderr);
	progress_shown = false;
}

void log_set_verbose(bool on)
{
	verbose = on;
}

bool log_is_verbose(void)
{
	return verbose;
}

void log_redirect(void (*sink)(const char *message, void *data), void *data)
{
	redirect = sink;
	redirect_data = data;
}
