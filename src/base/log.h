/* Messages for the user, on stderr. Each is one line, and is passed through text_printable(). */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Says what failed, why, and what to try. Returns err, for `return log_error(-EINVAL, ...)`. */
int log_error(int err, const char *format, ...) G_GNUC_PRINTF(2, 3);
void log_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Shown only with --verbose. */
void log_detail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A line that the next message overwrites. Shown only on a terminal. */
void log_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_progress_end(void);

void log_set_verbose(bool on);
bool log_is_verbose(void);

/* Sends messages to sink in place of stderr, for a full-screen view. NULL undoes it. */
void log_redirect(void (*sink)(const char *message, void *data), void *data);
