/* What each program in tests/fuzz defines. It returns 0, or aborts on a finding. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
