/* Text that comes from users, files and other processes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A copy that is valid UTF-8 and has '?' for each control or format character. Caller frees. */
char *text_printable(const char *text);

/* The edits that turn a into b, ignoring case. Only the first 256 bytes of each count. */
size_t text_distance(const char *a, const char *b);

/* The candidate that word is most likely a mistyping of, or NULL. The list ends with NULL. */
const char *text_nearest(const char *word, const char *const *candidates);

/* Parses "500ms", "10s", "2m", "1h", "7d" or bare seconds. Returns 0 or -EINVAL; 0 s is invalid. */
int text_to_duration(const char *text, uint64_t *ns);

/* Parses "4096", "64K", "500M", "2G" or "1T", in powers of 1024, with an optional "B" or "iB". */
int text_to_size(const char *text, uint64_t *bytes);
