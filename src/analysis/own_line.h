/* Which line of source to name, where code has several. Results may be NULL. */
#pragma once

#include "binary/binary.h"

/*
 * The line itself, except that inlined library code goes by the line that called it, which is the
 * one that the reader can change; *callee is then the name of what it called.
 */
const struct source_line *own_line(const struct source_line *line, const char **callee);

/*
 * A loop's line, given its header and its last instruction. A compiler may enter a loop in the
 * middle, so this is the earlier of their lines, in the innermost function that holds them both.
 */
const struct source_line *loop_line(const struct binary *binary, uint64_t header, uint64_t last);
