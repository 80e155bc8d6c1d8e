/*
 * Resolves the hexadecimal addresses on stdin in an ELF file. Each line of output has the address,
 * the function's start, size and name, then the line and those of the calls that were inlined.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "binary/image.h"

static struct binary *resolve(const char *path, const uint64_t *offsets, size_t nr,
			      unsigned int want)
{
	struct resolve_request request = { binary_new(BINARY_FILE, path), offsets, nr };

	if (binaries_resolve(&request, 1, &(struct resolve_opts){ .want = want }) ||
	    !binary_found(request.binary))
		errx(1, "cannot read %s", path);
	return request.binary;
}

static uint64_t offset_of(const struct binary *binary, uint64_t address)
{
	for (uint32_t i = 0; i < binary->image->segments->len; i++) {
		const struct segment *segment =
			&g_array_index(binary->image->segments, struct segment, i);

		if (address - segment->address < segment->size)
			return address - segment->address + segment->offset;
	}
	errx(1, "%" PRIx64 " is in no segment", address);
}

static void print(const struct binary *binary, uint64_t address)
{
	const struct function *function = binary_function(binary, address);
	const struct source_line *line = binary_line(binary, address);

	printf("%" PRIx64 "\t%" PRIx64 "\t%" PRIx64 "\t%s\t", address,
	       function ? function->address : 0, function ? function->size : 0,
	       function && function->name ? function->name : "?");
	if (!line)
		printf("?");
	for (; line; line = line->caller)
		printf("%s:%u%s%s%s", line->file, line->line, line->inlined ? "\t" : "",
		       line->inlined ? line->inlined : "", line->caller ? "\t" : "");
	printf("\n");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: symbolize ELF <ADDRESSES");

	g_autoptr(binary_t) layout = resolve(argv[1], &(uint64_t){ 0 }, 1, 0);
	g_autoptr(GArray) offsets = g_array_new(false, false, sizeof(uint64_t));
	char text[64];

	while (fgets(text, sizeof(text), stdin)) {
		uint64_t offset = offset_of(layout, strtoull(text, NULL, 16));

		g_array_append_val(offsets, offset);
	}

	g_autoptr(binary_t) binary =
		resolve(argv[1], (uint64_t *)offsets->data, offsets->len, WANT_ALL);

	for (uint32_t i = 0; i < offsets->len; i++)
		print(binary, binary_address(binary, g_array_index(offsets, uint64_t, i)));
	return 0;
}
