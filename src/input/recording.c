#include "input/recording.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"

#define KERNEL_PATH "[kernel]"

void recording_init(struct recording *recording, const char *name, const struct input_opts *opts)
{
	*recording = (struct recording){
		.name = name,
		.opts = opts,
		.processes = processes_new(),
		.binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)binary_unref),
		.build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	threads_init(&recording->threads, recording->processes);
	recording->collector = collector_new(recording->processes, opts->collect);
}

void recording_deinit(struct recording *recording)
{
	collector_free(recording->collector);
	threads_deinit(&recording->threads);
	processes_free(recording->processes);
	g_hash_table_unref(recording->binaries);
	g_hash_table_unref(recording->build_ids);
}

/* perf adds the name of the symbol at which the kernel's mapping starts. */
static const char *own_path(const char *path)
{
	return g_str_has_prefix(path, "[kernel.kallsyms]") ? KERNEL_PATH : path;
}

static enum binary_kind kind_of(const struct recorded_mapping *recorded)
{
	static const char *const anonymous[] = { "[",	      "//anon", "/anon_hugepage",
						 "/dev/zero", "/SYSV",	"/memfd:" };

	if (recorded->pid == KERNEL_PID)
		return BINARY_KERNEL;
	if (!strcmp(recorded->path, "[vdso]"))
		return BINARY_VDSO;
	for (size_t i = 0; i < G_N_ELEMENTS(anonymous); i++)
		if (g_str_has_prefix(recorded->path, anonymous[i]))
			return BINARY_ANON;
	return BINARY_FILE;
}

static struct binary *binary_for(struct recording *recording,
				 const struct recorded_mapping *recorded)
{
	enum binary_kind kind = kind_of(recorded);
	const char *path = kind == BINARY_ANON ? "[anon]" : own_path(recorded->path);
	pid_t pid = kind == BINARY_ANON ? recorded->pid : 0;
	g_autofree char *id = g_base64_encode(recorded->build_id.bytes, recorded->build_id.size);
	g_autofree char *key = g_strdup_printf("%d %d %s %s", kind, pid, id, path);
	struct binary *binary = g_hash_table_lookup(recording->binaries, key);

	if (!binary) {
		binary = binary_new(kind, path);
		binary->pid = pid;
		binary->build_id = recorded->build_id;
		g_hash_table_insert(recording->binaries, g_steal_pointer(&key), binary);
	}
	return binary;
}

void recording_map(struct recording *recording, const struct recorded_mapping *recorded)
{
	struct mapping mapping = {
		.start = recorded->start,
		.end = recorded->start + MIN(recorded->size, UINT64_MAX - recorded->start),
		.offset = recorded->offset,
		.binary = binary_for(recording, recorded),
	};

	if (!strcmp(recorded->path, "[kernel.kallsyms]_text"))
		binary_set_kernel_text(mapping.binary, recorded->offset);
	/* An old perf starts the kernel far too low, and gives its true start as the offset. */
	if (mapping.binary->kind == BINARY_KERNEL && (int64_t)mapping.start >= 0)
		mapping.start = recorded->offset;
	if (mapping.binary->kind == BINARY_KERNEL || mapping.binary->kind == BINARY_ANON)
		mapping.offset = mapping.start;
	if (mapping.binary->kind == BINARY_VDSO)
		mapping.offset = 0;
	processes_map(recording->processes, recorded->pid, &mapping);
}

void recording_set_build_id(struct recording *recording, const char *path,
			    const struct build_id *build_id)
{
	g_hash_table_insert(recording->build_ids, g_strdup(own_path(path)),
			    g_memdup2(build_id, sizeof(*build_id)));
}

void recording_tally(struct recording *recording, enum tally_group group, const char *name,
		     uint64_t n)
{
	profile_tally(collector_profile(recording->collector), group, name, n);
}

int recording_add(struct recording *recording, const struct window *window, uint64_t time_ns)
{
	if (window->nr_entries > WINDOW_MAX_ENTRIES)
		return log_error(-E2BIG,
				 "%s has a branch stack deeper than the limit of %d entries",
				 recording->name, WINDOW_MAX_ENTRIES);
	recording->first_ns = MIN(recording->first_ns - 1, time_ns - 1) + 1;
	recording->last_ns = MAX(recording->last_ns, time_ns);
	if (!collector_add(recording->collector, window))
		return log_error(-E2BIG,
				 "%s has more distinct blocks than the limit of %u; "
				 "pick out a part with `perf script --pid` or `--time`",
				 recording->name, schema_of(TABLE_RUNS)->cap);
	return 0;
}

int recording_corrupt(const struct recording *recording, const char *what)
{
	return log_error(-EINVAL, "%s is corrupt: %s", recording->name, what);
}

struct profile *recording_finish(struct recording *recording)
{
	struct profile *profile = collector_take(recording->collector);

	for (uint32_t i = 1; i < profile->binaries->len; i++) {
		struct binary *binary = profile->binaries->pdata[i];
		const struct build_id *id = g_hash_table_lookup(recording->build_ids, binary->path);

		binary->arch = recording->arch;
		if (id && !binary->build_id.size)
			binary->build_id = *id;
	}
	profile->title = g_path_get_basename(recording->name);
	profile_tally(profile, TALLY_TIME, TIME_ELAPSED, recording->last_ns - recording->first_ns);
	if (recording->epoch_offset_ns && recording->first_ns) {
		profile->start_ns = recording->first_ns + recording->epoch_offset_ns;
		profile->end_ns = recording->last_ns + recording->epoch_offset_ns;
	}
	return profile;
}
