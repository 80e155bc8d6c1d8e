#include "support/fuzz_reader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "input/input.h"
#include "support/accounts.h"

static int open_input(const uint8_t *data, size_t size)
{
	int ends[2];

	if (size % 2) {
		if (pipe2(ends, O_NONBLOCK) || write(ends[1], data, size) < 0)
			return -1;
		close(ends[1]);
		return ends[0];
	}
	ends[0] = memfd_create("input", 0);
	return pwrite(ends[0], data, size, 0) < 0 ? -1 : ends[0];
}

void fuzz_reader(const uint8_t *data, size_t size)
{
	struct input_opts opts = { .collect = COLLECT_ALL };
	struct profile *profile = NULL;
	int fd = open_input(data, size);

	if (fd < 0)
		g_error("cannot pass the input on");
	if (!input_read(fd, "input", &opts, &profile) && accounts_fault(profile))
		g_error("%s", accounts_fault(profile));
	profile_free(profile);
	close(fd);
}
