#include "binary/image.h"

#include <string.h>

#include "base/text.h"
#include "binary/jit_map.h"

#define SMALL_IMAGE_BYTES (256U << 10)

static void table_free(struct line_table *table)
{
	g_free(table->starts);
	g_free(table->lines);
}

static void function_free(struct known_function *known)
{
	g_free((void *)known->function.code);
	table_free(&known->table);
	g_free(known);
}

static void free_functions(GPtrArray *functions, GStringChunk *strings)
{
	for (uint32_t i = 0; i < functions->len; i++)
		function_free(functions->pdata[i]);
	g_ptr_array_unref(functions);
	g_string_chunk_free(strings);
}

static void start_functions(struct image *image)
{
	image->functions = g_ptr_array_new();
	image->strings = g_string_chunk_new(1024);
	table_init(&image->misses, 1, 1, TABLE_NO_CAP);
}

struct image *image_new(void)
{
	struct image *image = g_new0(struct image, 1);

	g_atomic_ref_count_init(&image->references);
	image->segments = g_array_new(false, false, sizeof(struct segment));
	start_functions(image);
	return image;
}

void image_free(struct image *image)
{
	g_array_unref(image->segments);
	free_functions(image->functions, image->strings);
	table_deinit(&image->misses);
	jit_map_free(image->jit_map);
	g_free(image);
}

const char *image_string(struct image *image, const char *text)
{
	return text ? g_string_chunk_insert_const(image->strings, text) : NULL;
}

const char *image_name(struct image *image, const char *text)
{
	size_t length = 0;

	if (!text)
		return NULL;
	while (length < MAX_NAME_LENGTH && g_ascii_isprint(text[length]))
		length++;
	if (!text[length])
		return image_string(image, text);

	g_autofree char *name = text_printable(text);

	if (strlen(name) > MAX_NAME_LENGTH)
		*g_utf8_find_prev_char(name, name + MAX_NAME_LENGTH + 1) = '\0';
	return image_string(image, name);
}

struct known_function *image_append(struct image *image, const struct function *function)
{
	struct known_function *known = g_new0(struct known_function, 1);

	known->function = *function;
	g_ptr_array_add(image->functions, known);
	return known;
}

static const struct function *function_at(const GPtrArray *functions, uint32_t index)
{
	return &((struct known_function *)functions->pdata[index])->function;
}

static uint64_t end_of(const struct function *function)
{
	return function->address + function->size;
}

uint32_t image_search(const struct image *image, uint64_t address)
{
	const GPtrArray *functions = image->functions;
	uint32_t low = 0, high = functions->len;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (end_of(function_at(functions, middle)) > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static bool starts_before(const GPtrArray *functions, uint32_t index, uint64_t address)
{
	return index < functions->len && function_at(functions, index)->address < address;
}

struct known_function *image_function(const struct image *image, uint64_t address)
{
	uint32_t at = image_search(image, address);

	return starts_before(image->functions, at, address + 1) ? image->functions->pdata[at]
								: NULL;
}

const struct segment *image_segment(const struct image *image, uint64_t offset)
{
	for (uint32_t i = 0; i < image->segments->len; i++) {
		const struct segment *segment = &g_array_index(image->segments, struct segment, i);

		if (offset - segment->offset < segment->size)
			return segment;
	}
	return NULL;
}

static bool same_bounds(const struct function *a, const struct function *b)
{
	return a->address == b->address && a->size == b->size;
}

static bool overlap_contradicts(const struct function *a, const struct function *b)
{
	if (!same_bounds(a, b))
		return a->name && b->name;
	/* By link name, since another release may demangle differently. */
	return (a->link_name && b->link_name && strcmp(a->link_name, b->link_name) != 0) ||
	       (a->code && b->code && memcmp(a->code, b->code, a->size) != 0);
}

bool image_contradicts(const struct image *a, const struct image *b)
{
	bool a_is_smaller = a->functions->len < b->functions->len;
	const struct image *larger = a_is_smaller ? b : a;
	const GPtrArray *few = (a_is_smaller ? a : b)->functions, *many = larger->functions;

	for (uint32_t i = 0; i < few->len; i++) {
		const struct function *function = function_at(few, i);

		for (uint32_t at = image_search(larger, function->address);
		     starts_before(many, at, end_of(function)); at++)
			if (overlap_contradicts(function, function_at(many, at)))
				return true;
	}
	return false;
}

static void copy_table(struct image *image, struct line_table *into, const struct line_table *from)
{
	size_t nr = (size_t)from->nr_calls + from->nr_rows;

	table_free(into);
	*into = *from;
	into->starts = g_memdup2(from->starts, from->nr_rows * sizeof(*from->starts));
	into->lines = g_new(struct source_line, nr);
	for (size_t i = 0; i < nr; i++) {
		const struct source_line *line = &from->lines[i];
		bool same_file = i && line->file == line[-1].file;
		bool same_function = i && line->inlined == line[-1].inlined;

		into->lines[i] = (struct source_line){
			same_file ? into->lines[i - 1].file : image_string(image, line->file),
			line->line,
			same_function ? into->lines[i - 1].inlined
				      : image_string(image, line->inlined),
			line->caller ? into->lines + (line->caller - from->lines) : NULL,
		};
	}
}

/* Gives a function whatever it lacks of another with the same bounds. */
static void complete(struct image *image, struct known_function *into,
		     const struct known_function *from, bool overrules)
{
	if (!into->function.name) {
		into->function.name = image_string(image, from->function.name);
		into->function.link_name = image_string(image, from->function.link_name);
	}
	if (!into->function.code)
		into->function.code = g_memdup2(from->function.code, from->function.size);
	if (from->table.nr_rows &&
	    (!into->table.nr_rows || from->table.nr_calls > into->table.nr_calls ||
	     (overrules && (from->sought & WANT_INLINES))))
		copy_table(image, &into->table, &from->table);
	into->sought |= from->sought;
}

static struct known_function *append_copy(struct image *image, const struct known_function *known)
{
	struct function bounds = { .address = known->function.address,
				   .size = known->function.size };
	struct known_function *copy = image_append(image, &bounds);

	complete(image, copy, known, false);
	return copy;
}

static void absorb_functions(struct image *into, const GPtrArray *from, bool overrules)
{
	g_autoptr(GPtrArray) old = into->functions;
	uint32_t at = 0;

	into->functions = g_ptr_array_sized_new(MAX(old->len, from->len));
	for (uint32_t i = 0; i < from->len; i++) {
		const struct function *function = function_at(from, i);
		bool named = false;
		uint32_t after;

		while (at < old->len && end_of(function_at(old, at)) <= function->address)
			g_ptr_array_add(into->functions, old->pdata[at++]);
		for (after = at; starts_before(old, after, end_of(function)); after++)
			named |= function_at(old, after)->name != NULL;

		if (after > at && same_bounds(function, function_at(old, at)) &&
		    !overlap_contradicts(function, function_at(old, at))) {
			complete(into, old->pdata[at], from->pdata[i], overrules);
		} else if (after == at || (function->name && (overrules || !named))) {
			while (at < after)
				function_free(old->pdata[at++]);
			append_copy(into, from->pdata[i]);
		}
	}
	while (at < old->len)
		g_ptr_array_add(into->functions, old->pdata[at++]);
}

void image_absorb(struct image *into, const struct image *from, bool overrules)
{
	if (!into->found && from->found)
		g_array_append_vals(into->segments, from->segments->data, from->segments->len);
	into->found |= from->found;
	if (!into->fingerprint)
		into->fingerprint = from->fingerprint;
	if (from->functions->len)
		absorb_functions(into, from->functions, overrules);
}

static size_t bytes_held(const struct image *image)
{
	size_t bytes = image->misses.nr * 3 * sizeof(uint64_t);

	for (uint32_t i = 0; i < image->functions->len; i++) {
		const struct known_function *known = image->functions->pdata[i];

		bytes +=
			sizeof(*known) + (known->function.code ? known->function.size : 0) +
			(known->function.name ? strlen(known->function.name) : 0) +
			(known->table.nr_calls + known->table.nr_rows) * sizeof(struct source_line);
	}
	return bytes;
}

/* Waiting for a doubling keeps the copying in proportion to the reading. */
void image_trim(struct image *image, uint64_t before_ns)
{
	GPtrArray *functions = image->functions;
	GStringChunk *strings = image->strings;

	if (bytes_held(image) < MAX(SMALL_IMAGE_BYTES, 2 * image->kept_bytes))
		return;
	table_deinit(&image->misses);
	start_functions(image);
	for (uint32_t i = 0; i < functions->len; i++) {
		const struct known_function *known = functions->pdata[i];

		if (known->used_ns >= before_ns)
			append_copy(image, known)->used_ns = known->used_ns;
	}
	free_functions(functions, strings);
	image->kept_bytes = bytes_held(image);
}
