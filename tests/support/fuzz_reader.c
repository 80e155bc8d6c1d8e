#include "support/fuzz_reader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "input/input.h"
#include "support/accounts.h"

static void read_and_close(int fd)
{
	struct input_opts opts = { .collect = COLLECT_ALL };
	struct profile *profile = NULL;

	if (!input_read(fd, "input", &opts, &profile) && accounts_fault(profile))
		g_error("%s", accounts_fault(profile));
	profile_free(profile);
	close(fd);
}

void fuzz_reader(const uint8_t *data, size_t size)
{
	int file = memfd_create("input", 0), ends[2];

	if (pwrite(file, data, size, 0) != (ssize_t)size || pipe2(ends, O_NONBLOCK) ||
	    write(ends[1], data, size) < 0)
		g_error("cannot pass the input on");
	close(ends[1]);
	read_and_close(file);
	read_and_close(ends[0]);
}
