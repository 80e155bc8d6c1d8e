/* What the fuzzers of recordings share. */
#pragma once

#include "support/fuzz.h"

/* Reads a file, or if the size is odd a pipe, and aborts if the profile's sums do not add up. */
void fuzz_reader(const uint8_t *data, size_t size);
