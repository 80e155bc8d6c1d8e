/* The line of source to name for an address, where several were inlined into one another. */
#pragma once

#include "binary/binary.h"

/*
 * The innermost line, except that inlined library code goes by the line that called it, which is
 * the one that the reader can change; *callee is then the name of what it called. NULL if none.
 */
const struct source_line *own_line(const struct binary *binary, uint64_t address,
				   const char **callee);
