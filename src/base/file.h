#pragma once

#include <stddef.h>

/*
 * Replaces the file at path, or leaves it whole and says why not. The new file is synced, has mode
 * 0600, and never has a name while it is incomplete. "-" is stdout; a device or pipe is written to.
 */
int file_replace(const char *path, const void *data, size_t size);

/* Says why file_replace() would fail, so that a mistyped path is refused before the work is done.
 */
int file_check_writable(const char *path);
