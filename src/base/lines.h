/* Small text files, as editors on any system save them. */
#pragma once

#include <stddef.h>

/*
 * A file's lines, without their ends or a byte-order mark, in a list that ends with NULL; free it
 * with g_strfreev(). Fails with -EFBIG past max_bytes and -EILSEQ if the file is not text, and
 * reports nothing.
 */
int lines_read(const char *path, size_t max_bytes, char ***out);

/* Why lines_read() failed. */
const char *lines_strerror(int err);
