#include "analysis/annotate.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/blend.h"
#include "analysis/own_line.h"
#include "analysis/row_index.h"
#include "base/lines.h"

#define MAX_SOURCE_BYTES (32 << 20)
#define MAX_INSN_TEXT 256

/* The samples at one address that a clock or the cycle counter triggered. */
struct timed_sample {
	struct row row;
	double weight;
};

struct source_file {
	char **lines;
	uint32_t nr_lines;
};

struct annotator {
	GArray *samples;
	GArray *blocks, *loops, *functions, *branches, *samples_index; /* by address */
	GHashTable *sources;					       /* by path */
};

/* What the rows say of one instruction, over all containers and core types. */
struct sums {
	struct blend executions, ipc, cycles, taken, spread_share;
	double flow, weight;
	uint64_t mispredicted, judged;
};

static void free_source(void *data)
{
	struct source_file *file = data;

	g_strfreev(file->lines);
	g_free(file);
}

static GArray *timed_samples(const struct analysis *analysis)
{
	const struct profile *profile = analysis->profile;
	GArray *samples = g_array_new(false, false, sizeof(struct timed_sample));

	table_for_each(const struct sample_row, row, &profile->tables[TABLE_SAMPLES]) {
		const struct context *context = profile_context(profile, row->context);
		enum trigger trigger = context->stream.trigger;
		struct timed_sample sample = {
			.row.place.binary = profile_binary(profile, row->ip),
			.row.place.address = profile_address(profile, row->ip),
			.weight = (double)row->weight,
		};

		if ((trigger == TRIGGER_CLOCK || trigger == TRIGGER_CYCLES) &&
		    filter_passes_context(analysis->filter, context))
			g_array_append_val(samples, sample);
	}
	return samples;
}

struct annotator *annotator_new(const struct analysis *analysis)
{
	struct annotator *annotator = g_new0(struct annotator, 1);

	annotator->samples = timed_samples(analysis);
	annotator->samples_index = row_index_new(annotator->samples, BY_PLACE);
	annotator->blocks = row_index_new(analysis->rows[VIEW_BLOCKS], BY_PLACE);
	annotator->loops = row_index_new(analysis->rows[VIEW_LOOPS], BY_PLACE);
	annotator->functions = row_index_new(analysis->rows[VIEW_FUNCTIONS], BY_PLACE);
	annotator->branches = row_index_new(analysis->rows[VIEW_BRANCHES], BY_PLACE);
	annotator->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_source);
	return annotator;
}

void annotator_free(struct annotator *annotator)
{
	if (!annotator)
		return;
	g_array_unref(annotator->samples);
	g_array_unref(annotator->samples_index);
	g_array_unref(annotator->blocks);
	g_array_unref(annotator->loops);
	g_array_unref(annotator->functions);
	g_array_unref(annotator->branches);
	g_hash_table_unref(annotator->sources);
	g_free(annotator);
}

/*
 * The profiled program names the file, and may be anyone's. So root shows nothing that is private
 * to itself or to another user. Files in /proc, which may block, have no size.
 */
static bool may_show(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return false;

	g_autofree char *owner = g_strdup_printf("%u", status.st_uid);

	return geteuid() || status.st_mode & S_IROTH ||
	       (status.st_uid && !g_strcmp0(g_getenv("SUDO_UID"), owner));
}

const char *annotator_source(struct annotator *annotator, const char *path, uint32_t line)
{
	struct source_file *file = path ? g_hash_table_lookup(annotator->sources, path) : NULL;

	if (path && !file) {
		file = g_new0(struct source_file, 1);
		g_hash_table_insert(annotator->sources, g_strdup(path), file);
		if (may_show(path) && !lines_read(path, MAX_SOURCE_BYTES, &file->lines))
			file->nr_lines = g_strv_length(file->lines);
	}
	return file && line - 1 < file->nr_lines ? file->lines[line - 1] : NULL;
}

static struct row_range rows_in(const GArray *index, const struct annotation *annotation)
{
	const struct place *place = &annotation->row.place;

	return row_index_find(index, place->binary, place->address,
			      place->address + MAX(place->function->size, 1) - 1);
}

static int compare_insns(const void *left, const void *right)
{
	const struct insn *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static void add_address(GArray *insns, uint64_t address)
{
	struct insn insn = { .address = address };

	g_array_append_val(insns, insn);
}

/* Without the code, the instructions known are those that the profile mentions. */
static void add_seen_addresses(const struct annotator *annotator,
			       const struct annotation *annotation, GArray *insns)
{
	const GArray *indexes[] = { annotator->blocks, annotator->branches, annotator->loops,
				    annotator->samples_index };

	for (size_t i = 0; i < G_N_ELEMENTS(indexes); i++) {
		struct row_range rows = rows_in(indexes[i], annotation);

		for (const struct row_entry *entry = rows.first; entry < rows.end; entry++)
			add_address(insns, entry->address);
	}
	g_array_sort(insns, compare_insns);
}

static const char *source_of(struct annotator *annotator, const struct source_line *line)
{
	return line ? annotator_source(annotator, line->file, line->line) : NULL;
}

static void list_insns(struct annotator *annotator, struct annotation *annotation)
{
	const struct place *place = &annotation->row.place;
	g_autoptr(GArray) decoded = insn_decode_function(place->binary->arch, place->function);
	bool has_code = decoded->len;

	if (!has_code)
		add_seen_addresses(annotator, annotation, decoded);
	for (uint32_t i = 0; i < decoded->len; i++) {
		const struct insn *insn = row_at(decoded, i);
		struct annotated_insn out = {
			.row.place = { place->binary, place->function, insn->address },
			.flow = insn->flow,
			.target = insn->target,
			.line = binary_line(place->binary, insn->address),
		};
		char text[MAX_INSN_TEXT];

		if (i && insn[-1].address == insn->address)
			continue;
		if (has_code) {
			insn_format(place->binary->arch, place->function, insn, text, sizeof(text));
			out.text = g_string_chunk_insert(annotation->texts, text);
		}
		out.own_line = own_line(out.line, &out.callee);
		out.source = source_of(annotator, out.line);
		out.own_source = source_of(annotator, out.own_line);
		g_array_append_val(annotation->insns, out);
	}
}

/* Of the instruction that holds an address. */
static uint32_t index_at(const struct annotation *annotation, uint64_t address)
{
	uint32_t low = 0, high = annotation->insns->len;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const struct row *insn = row_at(annotation->insns, middle);

		if (insn->place.address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return MAX(low, 1) - 1;
}

static void add_block(struct annotation *annotation, const struct block_row *block,
		      struct sums *sums)
{
	uint32_t first = index_at(annotation, block->row.place.address);
	uint32_t last = index_at(annotation, block->end);

	for (uint32_t i = first; i <= last; i++) {
		g_array_index(annotation->insns, struct annotated_insn, i).count += block->count;
		sums[i].flow += block->flow;
		/* Weighed by flow, so that a rare block without a figure does not void the sum. */
		blend_add(&sums[i].executions, figure_scaled(block->executions, 1 / block->flow),
			  block->flow);
		blend_add(&sums[i].ipc, block->ipc, block->row.share.value);
		blend_add(&sums[i].spread_share, block->row.share, 1.0 / (last - first + 1));
	}
	blend_add(&sums[last].cycles, block->avg_cycles, block->flow);
}

static void add_rows(const struct annotator *annotator, struct annotation *annotation,
		     struct sums *sums)
{
	struct row_range blocks = rows_in(annotator->blocks, annotation);
	struct row_range branches = rows_in(annotator->branches, annotation);
	struct row_range samples = rows_in(annotator->samples_index, annotation);

	for (const struct row_entry *entry = blocks.first; entry < blocks.end; entry++)
		add_block(annotation, entry->row, sums);
	for (const struct row_entry *entry = samples.first; entry < samples.end; entry++)
		sums[index_at(annotation, entry->address)].weight +=
			((const struct timed_sample *)entry->row)->weight;
	for (const struct row_entry *entry = branches.first; entry < branches.end; entry++) {
		const struct branch_row *branch = entry->row;
		struct sums *sum = &sums[index_at(annotation, entry->address)];

		/* Weighed by passes over the instruction, where it has several rows. */
		blend_add(&sum->taken, branch->taken_share,
			  branch->flow / (branch->taken_share.value ?: 1));
		sum->mispredicted += branch->mispredicted;
		sum->judged += branch->judged;
		g_ptr_array_add(annotation->branches, (void *)branch);
	}
}

/* Only a conditional jump has a choice; without the code, any jump may be one. */
static struct figure taken_share(const struct annotated_insn *insn, const struct sums *sum)
{
	if (insn->text && insn->flow != FLOW_CONDITIONAL)
		return (struct figure){ 0 };
	/* It was never seen to jump, which does not make that impossible. */
	if (insn->text && insn->count && !sum->taken.weight && !sum->taken.missing)
		return (struct figure){ FIGURE_MEASURED, 0, 0, 100 };
	return blend_mean(&sum->taken);
}

/* Sampled addresses tell where in a block its time goes. Without them, it is spread evenly. */
static void finish_insns(struct annotation *annotation, const struct sums *sums)
{
	double most_flow = 0, weight = 0;

	for (uint32_t i = 0; i < annotation->insns->len; i++) {
		most_flow = MAX(most_flow, sums[i].flow);
		weight += sums[i].weight;
	}
	for (uint32_t i = 0; i < annotation->insns->len; i++) {
		struct annotated_insn *insn = row_at(annotation->insns, i);
		const struct sums *sum = &sums[i];

		if (sum->weight) {
			insn->row.share =
				figure_scaled(annotation->row.share, sum->weight / weight);
		} else if (!weight && sum->spread_share.weight) {
			insn->row.share = blend_sum(&sum->spread_share);
			insn->row.share.kind = FIGURE_ESTIMATED;
		}
		insn->heat = most_flow ? sum->flow / most_flow : 0;
		insn->executions = blend_sum(&sum->executions);
		insn->ipc = blend_mean(&sum->ipc);
		insn->cycles = blend_mean(&sum->cycles);
		insn->taken_share = taken_share(insn, sum);
		if (sum->judged)
			insn->mispredicted_share =
				figure_exact(100.0 * sum->mispredicted / sum->judged);
	}
}

static int compare_depths(const void *left, const void *right)
{
	const struct loop_row *const *a = left, *const *b = right;

	return (int)(*a)->depth - (int)(*b)->depth;
}

/* A loop that ran in several containers, or on both core types, goes by its hottest row. */
static void add_loops(const struct annotator *annotator, struct annotation *annotation)
{
	struct row_range loops = rows_in(annotator->loops, annotation);

	for (const struct row_entry *entry = loops.first; entry < loops.end; entry++) {
		struct annotated_insn *header =
			row_at(annotation->insns, index_at(annotation, entry->address));

		if (!header->loop) {
			header->loop = entry->row;
			g_ptr_array_add(annotation->loops, (void *)entry->row);
		}
	}
	g_ptr_array_sort(annotation->loops, compare_depths);
}

struct annotation *annotation_new(struct annotator *annotator, const struct place *place)
{
	if (!place->function)
		return NULL;

	struct annotation *annotation = g_new0(struct annotation, 1);
	struct blend share = { 0 };

	annotation->row.place =
		(struct place){ place->binary, place->function, place->function->address };
	annotation->insns = g_array_new(false, false, sizeof(struct annotated_insn));
	annotation->loops = g_ptr_array_new();
	annotation->branches = g_ptr_array_new();
	annotation->texts = g_string_chunk_new(BUFSIZ);

	struct row_range functions = rows_in(annotator->functions, annotation);

	for (const struct row_entry *entry = functions.first; entry < functions.end; entry++)
		if (((const struct row *)entry->row)->place.function == place->function)
			blend_add(&share, ((const struct row *)entry->row)->share, 1);
	annotation->row.share = blend_sum(&share);
	list_insns(annotator, annotation);

	g_autofree struct sums *sums = g_new0(struct sums, annotation->insns->len);

	add_rows(annotator, annotation, sums);
	finish_insns(annotation, sums);
	add_loops(annotator, annotation);
	return annotation;
}

void annotation_free(struct annotation *annotation)
{
	if (!annotation)
		return;
	g_array_unref(annotation->insns);
	g_ptr_array_unref(annotation->loops);
	g_ptr_array_unref(annotation->branches);
	g_string_chunk_free(annotation->texts);
	g_free(annotation);
}
