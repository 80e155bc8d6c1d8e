#include "output/export/pprof.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/text.h"
#include "output/export/pprof.pb-c.h"
#include "profile/window.h"

#define NR_TRIGGERS (TRIGGER_OTHER + 1)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

/* What a sample's weight counts. */
static const struct {
	const char *name, *unit;
} weight_types[NR_TRIGGERS] = {
	[TRIGGER_UNKNOWN] = { "weight", "count" },
	[TRIGGER_CLOCK] = { "cpu", "nanoseconds" },
	[TRIGGER_CYCLES] = { "cycles", "count" },
	[TRIGGER_TAKEN_BRANCHES] = { "taken_branches", "count" },
	[TRIGGER_BRANCHES] = { "branches", "count" },
	[TRIGGER_INSTRUCTIONS] = { "instructions", "count" },
	[TRIGGER_OTHER] = { "events", "count" },
};

struct location_row {
	uint64_t binary, address;
};

struct function_key {
	uint64_t name, link_name, file;
};

/* The samples at one place, whatever their callers. */
struct place_sum {
	uint64_t context;
	loc_t ip;
	uint64_t count, weight;
};

struct encoder {
	const struct profile *profile;
	const struct filter *filter;
	GPtrArray *memory; /* every part of the message */
	GPtrArray *strings, *sample_types, *samples, *mappings, *locations, *functions;
	GHashTable *string_indexes;
	struct table location_ids, function_ids; /* an ID is the row's index + 1 */
	Pprof__Mapping **mapping_of;		 /* by binary */
	uint32_t column_of[NR_TRIGGERS];
	uint64_t nr_samples;
};

static void *keep(struct encoder *encoder, void *memory)
{
	g_ptr_array_add(encoder->memory, memory);
	return memory;
}

static void *keep_copy(struct encoder *encoder, const void *data, size_t size)
{
	return keep(encoder, g_memdup2(data, size));
}

#define KEEP(encoder, message) keep_copy(encoder, &(message), sizeof(message))

static int64_t string_index(struct encoder *encoder, const char *text)
{
	void *index;

	if (!text)
		return 0;
	if (!g_hash_table_lookup_extended(encoder->string_indexes, text, NULL, &index)) {
		index = GUINT_TO_POINTER(encoder->strings->len);
		g_hash_table_insert(encoder->string_indexes, g_strdup(text), index);
		g_ptr_array_add(encoder->strings, keep(encoder, text_printable(text)));
	}
	return GPOINTER_TO_UINT(index);
}

static void add_sample_type(struct encoder *encoder, const char *name, const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.name = string_index(encoder, name);
	type.unit = string_index(encoder, unit);
	g_ptr_array_add(encoder->sample_types, KEEP(encoder, type));
}

/* Weights in different units get different columns. pprof shows the last, so time goes there. */
static void add_sample_types(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	bool used[NR_TRIGGERS] = { [TRIGGER_CLOCK] = !profile->contexts->len };

	for (uint32_t i = 0; i < profile->contexts->len; i++)
		used[profile_context(profile, i)->stream.trigger] = true;
	add_sample_type(encoder, "samples", "count");
	for (int trigger = NR_TRIGGERS; trigger--;) {
		if (!used[trigger])
			continue;
		encoder->column_of[trigger] = encoder->sample_types->len;
		add_sample_type(encoder, weight_types[trigger].name, weight_types[trigger].unit);
	}
}

static Pprof__Mapping *mapping_for(struct encoder *encoder, uint32_t index)
{
	const struct binary *binary = encoder->profile->binaries->pdata[index];
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	if (encoder->mapping_of[index])
		return encoder->mapping_of[index];

	g_autofree char *build_id = build_id_text(&binary->build_id);

	mapping.id = encoder->mappings->len + 1;
	mapping.start = binary_load_address(binary);
	mapping.path = string_index(encoder, binary->path);
	mapping.build_id = string_index(encoder, build_id);
	/* Otherwise pprof looks for names in whatever file has that path on the reader's host. */
	mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlines =
		binary_found(binary) || !binary->build_id.size;
	encoder->mapping_of[index] = KEEP(encoder, mapping);
	g_ptr_array_add(encoder->mappings, encoder->mapping_of[index]);
	return encoder->mapping_of[index];
}

static uint64_t function_id(struct encoder *encoder, const char *name, const char *link_name,
			    const char *file)
{
	struct function_key *key =
		TABLE_GET(&encoder->function_ids, string_index(encoder, name),
			  string_index(encoder, link_name), string_index(encoder, file));
	Pprof__Function function = PPROF__FUNCTION__INIT;

	function.id = table_index(&encoder->function_ids, key) + 1;
	if (function.id > encoder->functions->len) {
		function.name = (int64_t)key->name;
		function.link_name = (int64_t)key->link_name;
		function.file = (int64_t)key->file;
		g_ptr_array_add(encoder->functions, KEEP(encoder, function));
	}
	return function.id;
}

/* One line for each inlined function, then one for the function that holds them. */
static void add_lines(struct encoder *encoder, Pprof__Location *location,
		      const struct binary *binary)
{
	const struct function *function = binary_function(binary, location->address);
	const struct source_line *source = binary_line(binary, location->address);

	if (!function || !function->name)
		return;

	GPtrArray *lines = g_ptr_array_new();

	for (bool outermost = false; !outermost; source = source ? source->caller : NULL) {
		Pprof__Line line = PPROF__LINE__INIT;

		outermost = !source || !source->inlined || !source->caller;
		line.line = source ? source->line : 0;
		line.function_id = function_id(
			encoder, outermost ? function->name : source->inlined,
			outermost ? function->link_name : NULL, source ? source->file : NULL);
		g_ptr_array_add(lines, KEEP(encoder, line));
	}
	location->n_lines = lines->len;
	location->lines = keep(encoder, g_ptr_array_free(lines, false));
}

static uint64_t location_id(struct encoder *encoder, uint32_t binary, uint64_t address)
{
	struct location_row *row = TABLE_GET(&encoder->location_ids, binary, address);
	Pprof__Location location = PPROF__LOCATION__INIT;

	location.id = table_index(&encoder->location_ids, row) + 1;
	if (location.id <= encoder->locations->len)
		return location.id;

	Pprof__Mapping *mapping = mapping_for(encoder, binary);

	mapping->end = MAX(mapping->end, address + 1);
	location.mapping_id = mapping->id;
	location.address = address;
	add_lines(encoder, &location, encoder->profile->binaries->pdata[binary]);
	g_ptr_array_add(encoder->locations, KEEP(encoder, location));
	return location.id;
}

static void add_stack(struct encoder *encoder, Pprof__Sample *sample, loc_t ip, uint64_t frame)
{
	const struct profile *profile = encoder->profile;
	GArray *ids = g_array_new(false, false, sizeof(uint64_t));
	uint64_t id = location_id(encoder, loc_binary(ip), profile_address(profile, ip));

	g_array_append_val(ids, id);
	while (frame && ids->len <= WINDOW_MAX_FRAMES) {
		const struct frame_row *row = table_row(&profile->tables[TABLE_FRAMES], frame - 1);

		/* The call is the instruction before the return address. */
		id = location_id(encoder, loc_binary(row->address),
				 MAX(profile_address(profile, row->address), 1) - 1);
		g_array_append_val(ids, id);
		frame = row->caller;
	}
	sample->n_location_ids = ids->len;
	sample->location_ids = keep(encoder, g_array_free(ids, false));
}

static void add_labels(struct encoder *encoder, Pprof__Sample *sample,
		       const struct context *context)
{
	const char *const pairs[][2] = { { "comm", context->comm },
					 { "container", context->container },
					 { "pod", context->pod },
					 { "core_type", context->core_type } };

	sample->labels = keep(encoder, g_new(Pprof__Label *, G_N_ELEMENTS(pairs)));
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
		Pprof__Label label = PPROF__LABEL__INIT;

		label.text = string_index(encoder, pairs[i][1]);
		if (!label.text)
			continue;
		label.key = string_index(encoder, pairs[i][0]);
		sample->labels[sample->n_labels++] = KEEP(encoder, label);
	}
}

static void add_sample(struct encoder *encoder, const struct stack_row *row)
{
	const struct context *context = profile_context(encoder->profile, row->context);
	struct place place = { .binary = profile_binary(encoder->profile, row->ip),
			       .address = profile_address(encoder->profile, row->ip) };
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	place.function = binary_function(place.binary, place.address);
	if (!row->count || !filter_passes_context(encoder->filter, context) ||
	    !filter_passes_place(encoder->filter, &place))
		return;
	sample.n_values = encoder->sample_types->len;
	sample.values = keep(encoder, g_new0(int64_t, sample.n_values));
	sample.values[0] = (int64_t)row->count;
	sample.values[encoder->column_of[context->stream.trigger]] = (int64_t)row->weight;
	add_stack(encoder, &sample, row->ip, row->frame);
	add_labels(encoder, &sample, context);
	g_ptr_array_add(encoder->samples, KEEP(encoder, sample));
	encoder->nr_samples += row->count;
}

/* pprof takes the first mapping for the main program. */
static void add_hottest_mapping(struct encoder *encoder)
{
	const struct sample_row *hottest = NULL;

	table_for_each(struct sample_row, row, &encoder->profile->tables[TABLE_SAMPLES])
		if (!hottest || row->count > hottest->count)
			hottest = row;
	if (hottest)
		mapping_for(encoder, loc_binary(hottest->ip));
}

/* Every sample is in the table of samples. Those with callers are in that of stacks as well. */
static void add_samples(struct encoder *encoder)
{
	const struct table *tables = encoder->profile->tables;
	struct table alone;

	table_init(&alone, 2, TABLE_WORDS(struct place_sum), TABLE_NO_CAP);
	table_for_each(struct sample_row, row, &tables[TABLE_SAMPLES]) {
		struct place_sum *sum = TABLE_GET(&alone, row->context, row->ip);

		sum->count += row->count;
		sum->weight += row->weight;
	}
	table_for_each(struct stack_row, row, &tables[TABLE_STACKS]) {
		struct place_sum *sum = TABLE_GET(&alone, row->context, row->ip);

		sum->count -= MIN(sum->count, row->count);
		sum->weight -= MIN(sum->weight, row->weight);
		add_sample(encoder, row);
	}
	table_for_each(struct place_sum, row, &alone)
		add_sample(encoder, &(struct stack_row){ .context = row->context,
							 .ip = row->ip,
							 .count = row->count,
							 .weight = row->weight });
	table_deinit(&alone);
}

/* The rate follows the overhead budget, so the period is a mean. */
static int64_t mean_period(const struct encoder *encoder)
{
	uint64_t count = 0, weight = 0;

	for (uint32_t i = 0; i < encoder->samples->len; i++) {
		const Pprof__Sample *sample = encoder->samples->pdata[i];
		int64_t value = sample->values[sample->n_values - 1];

		count += value ? sample->values[0] : 0;
		weight += value;
	}
	return count ? (int64_t)(weight / count) : 0;
}

static GBytes *gzip(uint8_t *data, size_t size)
{
	z_stream stream = { .next_in = data, .avail_in = size };

	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY))
		g_error("cannot allocate a compressor");
	stream.avail_out = deflateBound(&stream, size);

	uint8_t *compressed = stream.next_out = g_malloc(stream.avail_out);

	deflate(&stream, Z_FINISH);
	deflateEnd(&stream);
	return g_bytes_new_take(g_realloc(compressed, stream.total_out), stream.total_out);
}

#define SET_LIST(message, encoder, field)                                                          \
	((message).n_##field = (encoder)->field->len,                                              \
	 (message).field = (void *)(encoder)->field->pdata)

static GBytes *pack(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	Pprof__Profile message = PPROF__PROFILE__INIT;
	g_autofree char *comment = g_strdup_printf("cycbpf: %" PRIu64 " samples lost",
						   profile_tallied(profile, TALLY_LOST, NULL));
	int64_t comment_index = string_index(encoder, comment);

	SET_LIST(message, encoder, sample_types);
	SET_LIST(message, encoder, samples);
	SET_LIST(message, encoder, mappings);
	SET_LIST(message, encoder, locations);
	SET_LIST(message, encoder, functions);
	SET_LIST(message, encoder, strings);
	message.start_ns = (int64_t)profile->start_ns;
	message.duration_ns = (int64_t)(profile->end_ns - profile->start_ns);
	message.period_type = message.sample_types[message.n_sample_types - 1];
	message.period = mean_period(encoder);
	message.n_comments = 1;
	message.comments = &comment_index;

	g_autofree uint8_t *data = g_malloc(pprof__profile__get_packed_size(&message));

	return gzip(data, pprof__profile__pack(&message, data));
}

GBytes *pprof_encode(const struct profile *profile, const struct filter *filter,
		     uint64_t *nr_samples)
{
	struct encoder encoder = {
		.profile = profile,
		.filter = filter,
		.string_indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.memory = g_ptr_array_new_with_free_func(g_free),
	};
	GPtrArray **lists[] = { &encoder.strings,  &encoder.sample_types, &encoder.samples,
				&encoder.mappings, &encoder.locations,	  &encoder.functions };

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		*lists[i] = g_ptr_array_new();
	encoder.mapping_of = keep(&encoder, g_new0(Pprof__Mapping *, profile->binaries->len));
	table_init(&encoder.location_ids, 2, TABLE_WORDS(struct location_row), TABLE_NO_CAP);
	table_init(&encoder.function_ids, 3, TABLE_WORDS(struct function_key), TABLE_NO_CAP);

	string_index(&encoder, "");
	add_sample_types(&encoder);
	add_hottest_mapping(&encoder);
	add_samples(&encoder);

	GBytes *bytes = pack(&encoder);

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		g_ptr_array_unref(*lists[i]);
	table_deinit(&encoder.location_ids);
	table_deinit(&encoder.function_ids);
	g_hash_table_unref(encoder.string_indexes);
	g_ptr_array_unref(encoder.memory);
	if (nr_samples)
		*nr_samples = encoder.nr_samples;
	return bytes;
}
