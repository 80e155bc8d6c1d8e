/* What the fuzzers of recordings share. */
#pragma once

#include "support/fuzz.h"

/* Reads the bytes as a file and through a pipe, and aborts if a profile's sums do not add up. */
void fuzz_reader(const uint8_t *data, size_t size);
