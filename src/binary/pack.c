/* A binary to and from its protobuf message. */
#include <errno.h>
#include <string.h>

#include "base/arena.h"
#include "binary/binary.pb-c.h"
#include "binary/image.h"

/* The most memory that a byte of message may unpack to. */
#define MAX_EXPANSION 32

struct packer {
	struct arena arena;
	GPtrArray *strings;
	GHashTable *string_numbers; /* an image holds each string once, so by address */
	bool with_code;
	uint64_t last_end;
};

static uint32_t pack_string(struct packer *packer, const char *text)
{
	uint32_t number =
		text ? GPOINTER_TO_UINT(g_hash_table_lookup(packer->string_numbers, text)) : 0;

	if (text && !number) {
		g_ptr_array_add(packer->strings, (char *)text);
		number = packer->strings->len;
		g_hash_table_insert(packer->string_numbers, (char *)text, GUINT_TO_POINTER(number));
	}
	return number;
}

static void pack_lines(struct packer *packer, const struct line_table *table, Cyc__Function *out)
{
	size_t nr = (size_t)table->nr_calls + table->nr_rows;

	out->n_row_steps = table->nr_rows;
	out->row_steps = ARENA_NEW(&packer->arena, uint32_t, table->nr_rows);
	for (size_t i = 0; i < table->nr_rows; i++)
		out->row_steps[i] = table->starts[i] - (i ? table->starts[i - 1] : 0);

	out->n_files = out->n_lines = out->n_inlined = out->n_callers = nr;
	out->files = ARENA_NEW(&packer->arena, uint32_t, nr);
	out->lines = ARENA_NEW(&packer->arena, int32_t, nr);
	out->inlined = ARENA_NEW(&packer->arena, uint32_t, nr);
	out->callers = ARENA_NEW(&packer->arena, uint32_t, nr);
	for (size_t i = 0; i < nr; i++) {
		const struct source_line *line = &table->lines[i];

		out->files[i] = pack_string(packer, line->file);
		out->lines[i] = (int32_t)(line->line - (i ? line[-1].line : 0));
		out->inlined[i] = pack_string(packer, line->inlined);
		out->callers[i] = line->caller ? line->caller - table->lines + 1 : 0;
	}
}

static Cyc__Function *pack_function(struct packer *packer, const struct known_function *known)
{
	const struct function *function = &known->function;
	Cyc__Function *out = ARENA_NEW(&packer->arena, Cyc__Function, 1);

	cyc__function__init(out);
	out->gap = function->address - packer->last_end;
	out->size = function->size;
	out->name = pack_string(packer, function->name);
	out->link_name = pack_string(packer, function->link_name);
	out->sought = known->sought & (packer->with_code ? WANT_ALL : ~WANT_CODE);
	out->has_code = packer->with_code && function->code;
	out->code = (ProtobufCBinaryData){ function->size, (uint8_t *)function->code };
	pack_lines(packer, &known->table, out);
	packer->last_end = function->address + function->size;
	return out;
}

static void pack_segments(struct packer *packer, const GArray *segments, Cyc__Binary *out)
{
	out->n_segments = segments->len;
	out->segments = ARENA_NEW(&packer->arena, Cyc__Segment *, segments->len);
	for (uint32_t i = 0; i < segments->len; i++) {
		const struct segment *segment = &g_array_index(segments, struct segment, i);
		Cyc__Segment *packed = ARENA_NEW(&packer->arena, Cyc__Segment, 1);

		cyc__segment__init(packed);
		packed->offset = segment->offset;
		packed->address = segment->address;
		packed->size = segment->size;
		packed->executable = segment->executable;
		out->segments[i] = packed;
	}
}

static void pack_functions(struct packer *packer, const struct resolve_request *request,
			   Cyc__Binary *out)
{
	const struct image *image = request->binary->image;
	g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < request->nr_offsets; i++)
		g_hash_table_add(wanted,
				 image_function(image, binary_address(request->binary,
								      request->offsets[i])));
	out->functions = ARENA_NEW(&packer->arena, Cyc__Function *, g_hash_table_size(wanted));
	for (uint32_t i = 0; i < image->functions->len; i++)
		if (g_hash_table_contains(wanted, image->functions->pdata[i]))
			out->functions[out->n_functions++] =
				pack_function(packer, image->functions->pdata[i]);
}

GBytes *binary_pack(const struct resolve_request *request, bool with_code)
{
	struct binary *binary = request->binary;
	g_autoptr(GPtrArray) strings = g_ptr_array_new();
	g_autoptr(GHashTable) string_numbers = g_hash_table_new(NULL, NULL);
	struct packer packer = { .strings = strings,
				 .string_numbers = string_numbers,
				 .with_code = with_code };
	Cyc__Binary out = CYC__BINARY__INIT;

	arena_init(&packer.arena, 0);
	out.kind = binary->kind;
	out.arch = binary->arch;
	out.path = binary->path;
	out.build_id = (ProtobufCBinaryData){ binary->build_id.size, binary->build_id.bytes };
	out.pid = binary->kind == BINARY_ANON ? binary->pid : 0;
	out.found = binary->image->found;
	out.fingerprint = binary->image->fingerprint;
	pack_segments(&packer, binary->image->segments, &out);
	pack_functions(&packer, request, &out);
	out.n_strings = strings->len;
	out.strings = (char **)strings->pdata;

	GBytes *bytes = message_pack(&out.base);

	arena_deinit(&packer.arena);
	return bytes;
}

struct unpacker {
	struct image *image;
	const char **strings; /* by their numbers */
	size_t nr_strings;
	uint64_t last_end;
};

static bool unpack_starts(const Cyc__Function *in, struct line_table *table)
{
	uint64_t start = 0;

	table->nr_rows = in->n_row_steps;
	table->starts = g_new(uint32_t, in->n_row_steps);
	for (size_t i = 0; i < in->n_row_steps; i++) {
		start += in->row_steps[i];
		if (start >= in->size || (i && !in->row_steps[i]))
			return false;
		table->starts[i] = start;
	}
	return true;
}

static bool unpack_lines(const struct unpacker *unpacker, const Cyc__Function *in,
			 struct line_table *table)
{
	size_t nr = in->n_files;
	uint32_t line = 0;

	if (in->n_lines != nr || in->n_inlined != nr || in->n_callers != nr ||
	    in->n_row_steps > nr || !unpack_starts(in, table))
		return false;
	table->nr_calls = nr - table->nr_rows;
	table->lines = g_new(struct source_line, nr);

	g_autofree uint8_t *depths = g_new(uint8_t, nr);

	for (size_t i = 0; i < nr; i++) {
		uint32_t caller = in->callers[i];

		if (in->files[i] > unpacker->nr_strings || in->inlined[i] > unpacker->nr_strings ||
		    caller > MIN(i, table->nr_calls) || (i < table->nr_calls && !in->files[i]) ||
		    !caller != !in->inlined[i])
			return false;
		depths[i] = caller ? depths[caller - 1] + 1 : 0;
		if (depths[i] > MAX_INLINE_DEPTH)
			return false;
		line += in->lines[i];
		table->lines[i] = (struct source_line){ unpacker->strings[in->files[i]], line,
							unpacker->strings[in->inlined[i]],
							caller ? &table->lines[caller - 1] : NULL };
	}
	return true;
}

static bool unpack_function(struct unpacker *unpacker, const Cyc__Function *in)
{
	struct function function = { .size = in->size };

	if (!in->size || in->size > MAX_FUNCTION_SIZE || in->name > unpacker->nr_strings ||
	    in->link_name > unpacker->nr_strings ||
	    (in->has_code && (in->code.len != in->size || in->size > MAX_CODE_SIZE)) ||
	    __builtin_add_overflow(unpacker->last_end, in->gap, &function.address) ||
	    __builtin_add_overflow(function.address, function.size, &unpacker->last_end))
		return false;
	function.name = unpacker->strings[in->name];
	function.link_name = unpacker->strings[in->link_name];
	function.code = in->has_code ? g_memdup2(in->code.data, in->size) : NULL;

	struct known_function *known = image_append(unpacker->image, &function);

	known->sought = in->sought & WANT_ALL;
	return unpack_lines(unpacker, in, &known->table);
}

static bool unpack_image(const Cyc__Binary *in, struct image *image)
{
	g_autofree const char **strings = g_new0(const char *, in->n_strings + 1);
	struct unpacker unpacker = { image, strings, in->n_strings, 0 };

	image->saved = true;
	image->found = in->found;
	image->fingerprint = in->fingerprint;
	for (size_t i = 0; i < in->n_segments; i++) {
		const Cyc__Segment *packed = in->segments[i];
		struct segment segment = { packed->offset, packed->address, packed->size,
					   packed->executable };

		g_array_append_val(image->segments, segment);
	}
	for (size_t i = 0; i < in->n_strings; i++)
		strings[i + 1] = image_name(image, in->strings[i]);
	for (size_t i = 0; i < in->n_functions; i++)
		if (!unpack_function(&unpacker, in->functions[i]))
			return false;
	return true;
}

static bool is_newer(const Cyc__Binary *in)
{
	for (size_t i = 0; i < in->n_functions; i++)
		if (in->functions[i]->base.n_unknown_fields)
			return true;
	return in->base.n_unknown_fields || in->kind > BINARY_ANON || in->arch > ARCH_ARM64;
}

static int unpack_binary(const Cyc__Binary *in, struct binary **out)
{
	if (is_newer(in))
		return -ENOTSUP;
	if (in->build_id.len > BUILD_ID_MAX || in->n_segments > MAX_SEGMENTS ||
	    (!in->found && (in->n_segments || in->n_functions)))
		return -EINVAL;

	g_autoptr(binary_t) binary = binary_new(in->kind, in->path);

	binary->arch = in->arch;
	binary->pid = (pid_t)in->pid;
	binary->build_id.size = in->build_id.len;
	if (in->build_id.len)
		memcpy(binary->build_id.bytes, in->build_id.data, in->build_id.len);
	if (!unpack_image(in, binary->image))
		return -EINVAL;
	*out = g_steal_pointer(&binary);
	return 0;
}

int binary_unpack(const uint8_t *data, size_t size, struct binary **out)
{
	struct arena arena;

	arena_init(&arena, (size + 1024) * MAX_EXPANSION);

	const Cyc__Binary *in = cyc__binary__unpack(&arena.allocator, size, data);
	int err = in ? unpack_binary(in, out) : -EINVAL;

	arena_deinit(&arena);
	return err;
}
