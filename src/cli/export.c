/* cycbpf export: recordings, in the formats of optimisers and of pprof. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/report_opts.h"
#include "input/input.h"
#include "output/export/choose.h"
#include "output/export/pgo.h"
#include "output/export/pprof.h"

#define FORMAT_NONE (-1)
#define FORMAT_PPROF (PGO_LLVM + 1)

enum {
	KEY_FORMAT = 0x100,
	KEY_DSO,
};

static const char *const formats[] = { [PGO_BOLT] = "bolt",
				       [PGO_AUTOFDO] = "autofdo",
				       [PGO_LLVM] = "llvm",
				       [FORMAT_PPROF] = "pprof",
				       NULL };

struct export_opts {
	int format; /* enum pgo_format, or FORMAT_PPROF */
	char *dso;
	const char *path;
	GPtrArray *files;
	struct filter filter;
	struct since since;
	struct input_opts input;
};

static bool same_file(const char *left, const char *right)
{
	struct stat a, b;

	return !stat(left, &a) && !stat(right, &b) && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static void check_options(const struct argp_state *state, const struct export_opts *opts)
{
	if (opts->format == FORMAT_NONE)
		usage_error(state, "choose a --format: bolt, autofdo, llvm or pprof");
	if (!opts->path)
		usage_error(state, "say where to write with -o FILE, or -o - for stdout");
	if (!opts->files->len)
		usage_error(state, "name the recordings to export");
	if (opts->format == FORMAT_PPROF && !strcmp(opts->path, "-") && isatty(STDOUT_FILENO))
		usage_error(state, "pprof's format is binary, so it is not written to a terminal");
	if (opts->dso && opts->filter.dsos)
		usage_error(state, "give --dso or --dsos, not both");
	for (uint32_t i = 0; i < opts->files->len; i++)
		if (same_file(opts->path, opts->files->pdata[i]))
			usage_error(state, "-o would overwrite the recording %s", opts->path);
	for (char **file = opts->input.resolve.files; file && *file; file++)
		if (same_file(opts->path, *file))
			usage_error(state, "-o would overwrite the binary %s", opts->path);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct export_opts *opts = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &opts->filter;
		state->child_inputs[1] = &opts->input.resolve;
		state->child_inputs[2] = &opts->since;
		return 0;
	case KEY_FORMAT:
		opts->format = option_choice(state, "--format", arg, formats);
		return 0;
	case KEY_DSO:
		opts->dso = arg;
		return 0;
	case 'o':
		opts->path = arg;
		return 0;
	case ARGP_KEY_ARG:
		g_ptr_array_add(opts->files, arg);
		return 0;
	case ARGP_KEY_END:
		check_options(state, opts);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int save(const struct export_opts *opts, GBytes *bytes)
{
	return file_replace(opts->path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static int export_pprof(const struct export_opts *opts, const struct profile *profile)
{
	char *dsos[] = { opts->dso, NULL };
	struct filter filter = opts->filter;
	uint64_t nr_samples;

	if (opts->dso)
		filter.dsos = dsos;

	g_autoptr(GBytes) bytes = pprof_encode(profile, &filter, &nr_samples);

	if (!nr_samples)
		return log_error(-ENODATA,
				 "no samples pass the filters, so there is nothing to "
				 "export; 'cycbpf report --view functions' lists them all");
	return save(opts, bytes);
}

static int export_counts(const struct export_opts *opts, const struct profile *profile)
{
	struct analysis *analysis = analysis_new(profile, &opts->filter, PGO_VIEWS);
	const struct binary *binary;
	int err = export_choose_binary(analysis, opts->dso, &binary);

	if (!err && same_file(opts->path, binary->path))
		err = log_error(-EINVAL, "-o would overwrite the profiled program %s", opts->path);
	if (!err) {
		g_autoptr(GBytes) bytes = pgo_encode(analysis, binary, opts->format);

		err = save(opts, bytes);
	}
	if (!err)
		log_note("exported the branches of %s", binary->path);
	analysis_free(analysis);
	return err;
}

static int export(struct export_opts *opts)
{
	bool pprof = opts->format == FORMAT_PPROF;
	struct profile *profile = NULL;
	int err = file_check_writable(opts->path);

	opts->input.since_ns = opts->since.ns;
	opts->input.collect = pprof ? 0 : analysis_collects(PGO_VIEWS);
	/* The optimisers read the DWARF themselves. */
	opts->input.resolve.want =
		pprof ? WANT_LINES | WANT_INLINES : analysis_wants(PGO_VIEWS) & ~WANT_LINES;
	g_ptr_array_add(opts->files, NULL);
	if (!err)
		err = input_load((char *const *)opts->files->pdata, &opts->input, &profile);
	if (!err)
		err = pprof ? export_pprof(opts, profile) : export_counts(opts, profile);
	profile_free(profile);
	return err;
}

static int run_export(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "format", KEY_FORMAT, "FORMAT", 0,
		  "bolt (for llvm-bolt --pa), autofdo (for create_gcov), llvm (for llvm-profgen) "
		  "or pprof",
		  0 },
		{ "output", 'o', "FILE", 0, "Where to write; - is stdout", 0 },
		{ "dso", KEY_DSO, "NAME", 0,
		  "The binary to export, by name, path or build ID (default: the profiled program; "
		  "for pprof, all)",
		  0 },
		{ 0 },
	};
	const struct argp_child children[] = {
		{ .argp = &filter_argp }, { .argp = &binary_argp }, { .argp = &since_argp }, { 0 }
	};
	const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "--format FORMAT -o OUT FILE...",
		.doc = "Merge recordings, or an agent's directories, and write them for another "
		       "tool.\v"
		       "Examples:\n"
		       "  cycbpf export --format bolt -o app.bolt app.cyc\n"
		       "  cycbpf export --format llvm --dso libapp.so -o libapp.txt perf.data\n"
		       "  cycbpf export --format pprof --since 1h -o hour.pb.gz /var/lib/cycbpf",
		.children = children,
	};
	struct export_opts opts = { .format = FORMAT_NONE, .files = g_ptr_array_new() };

	command_parse(&argp, argc, argv, &opts);

	int err = export(&opts);

	filter_opts_deinit(&opts.filter);
	binary_opts_deinit(&opts.input.resolve);
	g_ptr_array_unref(opts.files);
	return err;
}

COMMAND(export, "export", "Write a profile for BOLT, AutoFDO, llvm-profgen or pprof", run_export);
