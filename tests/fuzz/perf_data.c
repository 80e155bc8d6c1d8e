/* perf.data, in file and pipe mode. */
#include <string.h>

#include "input/perf_format.h"
#include "support/fuzz_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size >= PERF_MAGIC_BYTES && !memcmp(data, PERF_MAGIC, PERF_MAGIC_BYTES))
		fuzz_reader(data, size);
	return 0;
}
