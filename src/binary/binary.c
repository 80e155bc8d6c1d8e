#include "binary/binary.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/image.h"
#include "binary/jit_map.h"

#define KERNEL_HIGH_BITS 0xffff000000000000ULL

struct binary *binary_new(enum binary_kind kind, const char *path)
{
	struct binary *binary = g_new(struct binary, 1);

	*binary = (struct binary){
		.kind = kind, .path = g_strdup(path), .fd = -1, .image = image_new()
	};
	return binary;
}

struct binary *binary_ref(struct binary *binary)
{
	g_atomic_ref_count_inc(&binary->image->references);
	return binary;
}

void binary_unref(struct binary *binary)
{
	if (!binary || !g_atomic_ref_count_dec(&binary->image->references))
		return;
	if (binary->fd >= 0)
		close(binary->fd);
	image_free(binary->image);
	g_free(binary->path);
	g_free(binary);
}

void binary_set_process(struct binary *binary, pid_t pid)
{
	binary->live = true;
	binary->pid = pid;
	if (binary->kind == BINARY_ANON && !binary->image->jit_map)
		binary->image->jit_map = jit_map_of_process(pid);
}

void binary_set_kernel_text(struct binary *binary, uint64_t runtime_addr)
{
	binary->image->fingerprint = runtime_addr;
}

static size_t unpadded_size(const struct build_id *id)
{
	size_t size = id->size;

	while (size && !id->bytes[size - 1])
		size--;
	return size;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	size_t size = unpadded_size(a);

	return size == unpadded_size(b) && !memcmp(a->bytes, b->bytes, size);
}

char *build_id_text(const struct build_id *id)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < id->size; i++)
		g_string_append_printf(text, "%02x", id->bytes[i]);
	return g_string_free(text, false);
}

static bool same_file(int a_fd, int b_fd)
{
	struct stat a, b;

	return !fstat(a_fd, &a) && !fstat(b_fd, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/*
 * A build ID is only a claim, so whatever has been read of the two must agree as well. A binary
 * that a recording merely names has nothing but its claim; a live file must be read first.
 */
bool binary_same(const struct binary *a, const struct binary *b)
{
	uint64_t a_print = a->image->fingerprint, b_print = b->image->fingerprint;

	if (a == b)
		return true;
	if (a->kind != b->kind || !build_id_equal(&a->build_id, &b->build_id) ||
	    (a->kind == BINARY_ANON && a->pid != b->pid))
		return false;
	if (!unpadded_size(&a->build_id) &&
	    (strcmp(a->path, b->path) != 0 || (a->kind != BINARY_ANON && !a_print != !b_print)))
		return false;
	if ((a->fd >= 0 && !a_print) || (b->fd >= 0 && !b_print))
		return same_file(a->fd, b->fd);
	return (!a_print || !b_print || a_print == b_print) &&
	       !image_contradicts(a->image, b->image);
}

unsigned int binary_hash(const struct binary *binary)
{
	size_t size = unpadded_size(&binary->build_id);
	unsigned int hash = size ? 0 : g_str_hash(binary->path);

	for (size_t i = 0; i < size; i++)
		hash = hash * 33 + binary->build_id.bytes[i];
	return hash + (binary->kind == BINARY_ANON ? binary->pid : 0);
}

void binary_absorb(struct binary *into, const struct binary *from)
{
	/* A file knows the true length of its ID. */
	if (from->image->found && !into->image->found && from->build_id.size)
		into->build_id = from->build_id;
	if (into->arch == ARCH_UNKNOWN)
		into->arch = from->arch;
	/* The other's offsets have yet to be looked up. */
	if (!from->image->saved && !from->image->searched)
		into->image->saved = false;
	image_absorb(into->image, from->image, false);
}

bool binary_found(const struct binary *binary)
{
	return binary->image->found;
}

uint64_t binary_address(const struct binary *binary, uint64_t offset)
{
	if (binary->kind == BINARY_KERNEL)
		return offset | KERNEL_HIGH_BITS;

	const struct segment *segment = image_segment(binary->image, offset);

	return segment ? segment->address + (offset - segment->offset) : offset;
}

const struct function *binary_function(const struct binary *binary, uint64_t address)
{
	const struct known_function *known = image_function(binary->image, address);

	return known ? &known->function : NULL;
}

const struct source_line *binary_line(const struct binary *binary, uint64_t address)
{
	const struct known_function *known = image_function(binary->image, address);
	uint32_t low = 0, high = known ? known->table.nr_rows : 0;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (known->table.starts[middle] > address - known->function.address)
			high = middle;
		else
			low = middle + 1;
	}
	if (!low)
		return NULL;

	const struct source_line *line = &known->table.lines[known->table.nr_calls + low - 1];

	return line->file ? line : NULL;
}

static uint64_t first_address(const struct binary *binary, bool executable)
{
	const GArray *segments = binary->image->segments;

	for (uint32_t i = 0; i < segments->len; i++)
		if (!executable || g_array_index(segments, struct segment, i).executable)
			return g_array_index(segments, struct segment, i).address;
	return 0;
}

uint64_t binary_load_address(const struct binary *binary)
{
	return first_address(binary, false);
}

uint64_t binary_code_address(const struct binary *binary)
{
	return first_address(binary, true);
}
