#include "binary/host.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary/elf_file.h"

int host_open_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0)
		return -ENOENT;

	/* The section headers come last. */
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	if (write(fd, header, size) == (ssize_t)size)
		return fd;
	close(fd);
	return -EIO;
}

void host_kernel_build_id(struct build_id *id)
{
	g_autofree char *notes = NULL;
	size_t size;

	if (g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL))
		build_id_from_notes((const uint8_t *)notes, size, id);
}
