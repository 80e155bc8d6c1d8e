#pragma once

#include "binary/binary.h"

/* Fetches a file from the servers in DEBUGINFOD_URLS, if that is set. Returns a descriptor or < 0.
 */
int debuginfod_open(const struct build_id *id, bool debug_file);
