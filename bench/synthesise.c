/*
 * Makes inputs for bench/files.sh:
 *   synthesise program BLOCKS                        assembly, with a source line for each block
 *   synthesise file|pipe|zstd|text ELF BLOCKS SAMPLES  a recording of that program, on stdout
 *   synthesise repeat PERF.DATA SAMPLES              a real recording with its samples repeated
 */
#include <err.h>
#include <string.h>

#include "input/cursor.h"
#include "support/perf_writer.h"
#include "support/script_elf.h"
#include "synthetic.h"

/* As from four CPUs whose rings are emptied in turn. */
#define RINGS 4
#define RING_SAMPLES 300

static void write_program(uint32_t nr_blocks)
{
	uint32_t nr_functions = nr_blocks / SYNTHETIC_FUNCTION_BLOCKS;

	puts(".file 1 \"program.c\"\n.text\n.globl _start\n_start:");
	for (uint32_t f = 0; f < nr_functions; f++) {
		printf(".type f%u,@function\nf%u:\n", f, f);
		for (uint32_t i = 0; i < SYNTHETIC_FUNCTION_BLOCKS; i++) {
			printf("%u: .loc 1 %u\nadd $1,%%rax\nadd %%rax,%%rbx\ncmp %%rbx,%%rcx\n", i,
			       f * SYNTHETIC_FUNCTION_BLOCKS + i + 1);
			if (i == SYNTHETIC_FUNCTION_BLOCKS - 1)
				puts("jmp *%rdx");
			else if (i == 3)
				puts("jne 2b\njmp 4f");
			else
				printf("jmp %uf\n", i + 1);
			puts(".balign 16");
		}
		printf(".size f%u,.-f%u\n", f, f);
	}
}

static void write_recording(unsigned int form, const char *path, uint32_t nr_blocks,
			    uint64_t nr_samples)
{
	struct branch_entry entries[SYNTHETIC_DEPTH];
	struct window window = { .entries = entries, .nr_entries = SYNTHETIC_DEPTH };
	struct synthetic program = { .nr_blocks = nr_blocks };
	struct perf_writer writer;
	struct script_elf file;

	script_elf_init(&file, path);
	program.base = GPOINTER_TO_SIZE(g_hash_table_lookup(file.symbols, "f0"));
	writer_init(&writer, stdout, form);
	writer_event(&writer, "cycles",
		     &(struct perf_event_attr){ .sample_period = 100003,
						.branch_sample_type = PERF_SAMPLE_BRANCH_ANY });
	writer_comm(&writer, "program", true);
	writer_map(&writer, file.path, file.code_address, file.code_size, file.code_offset,
		   &file.build_id);
	for (uint64_t i = 0, start_ns = writer.time_ns; i < nr_samples; i++) {
		uint64_t within = i % (RINGS * RING_SAMPLES);

		if (!within)
			writer_round(&writer);
		writer.time_ns =
			start_ns +
			(i - within + within % RING_SAMPLES * RINGS + within / RING_SAMPLES) * 1000;
		synthetic_window(&program, entries);
		window.ip = entries->to + 4;
		writer_sample(&writer, &window);
	}
	writer_finish(&writer);
	script_elf_deinit(&file);
}

/* Writes the samples and rounds, a minute later each time. Their fields begin: IP, TID, TIME. */
static uint64_t repeat_records(struct cursor data, bool first, uint64_t nr_samples)
{
	uint64_t written = 0;

	while (data.left && written < nr_samples) {
		struct perf_event_header *header = (struct perf_event_header *)data.at;

		cursor_take(&data, header->size);
		if (header->type == PERF_RECORD_SAMPLE) {
			((uint64_t *)header)[3] += first ? 0 : 60000000000;
			written++;
		} else if (header->type == PERF_RECORD_EXIT ||
			   (!first && header->type != RECORD_FINISHED_ROUND)) {
			continue;
		}
		fwrite(header, header->size, 1, stdout);
	}
	return written;
}

static void repeat(const char *path, uint64_t nr_samples)
{
	g_autofree char *bytes = NULL;
	size_t size;

	if (!g_file_get_contents(path, &bytes, &size, NULL))
		errx(1, "cannot read %s", path);

	struct perf_header *header = (struct perf_header *)bytes;
	struct cursor data = { (uint8_t *)bytes + header->data.offset, header->data.size, false };
	uint64_t old_end = header->data.offset + header->data.size;
	struct perf_section *features = (struct perf_section *)(bytes + old_end);

	fwrite(bytes, header->data.offset, 1, stdout);
	for (uint64_t done = 0; done < nr_samples;)
		done += repeat_records(data, !done, nr_samples - done);
	header->data.size = ftello(stdout) - header->data.offset;
	for (int i = 0; i < __builtin_popcountll(header->features[0]); i++)
		features[i].offset += ftello(stdout) - old_end;
	fwrite(features, size - old_end, 1, stdout);
	rewind(stdout);
	fwrite(header, sizeof(*header), 1, stdout);
}

int main(int argc, char **argv)
{
	static char buffer[1 << 16];

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	if (argc == 3 && !strcmp(argv[1], "program"))
		write_program(strtoul(argv[2], NULL, 10));
	else if (argc == 4 && !strcmp(argv[1], "repeat"))
		repeat(argv[2], strtoull(argv[3], NULL, 10));
	else if (argc == 5)
		write_recording(!strcmp(argv[1], "pipe") * WRITE_PIPE |
					!strcmp(argv[1], "zstd") * WRITE_ZSTD |
					!strcmp(argv[1], "text") * WRITE_TEXT,
				argv[2], strtoul(argv[3], NULL, 10), strtoull(argv[4], NULL, 10));
	else
		errx(2, "see the top of bench/synthesise.c for the usage");
	return ferror(stdout) || fclose(stdout);
}
