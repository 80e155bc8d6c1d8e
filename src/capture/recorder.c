#include "capture/recorder.h"

#include "sample.h"

#include "recorder.skel.h"

/* Loads just the one program: a kernel may lack what the others need. */
static int load_program(const struct source_host *host, const char *name, void **self)
{
	struct recorder_bpf *skel = recorder_bpf__open();

	if (!skel)
		return -errno;
	*self = skel;

	struct bpf_program *program, *wanted = bpf_object__find_program_by_name(skel->obj, name);

	if (!wanted)
		return -ENOENT;
	bpf_object__for_each_program(program, skel->obj)
		bpf_program__set_autoload(program, program == wanted);

	int err = sampler_load(host->sampler, skel->skeleton);

	return err ? err : bpf_program__fd(wanted);
}

static int load_snapshot(const struct source_host *host, void **self)
{
	return load_program(host, "on_snapshot", self);
}

static int load_records(const struct source_host *host, void **self)
{
	return load_program(host, "on_records", self);
}

static int load_clock(const struct source_host *host, void **self)
{
	return load_program(host, "on_clock", self);
}

static void unload(void *self)
{
	recorder_bpf__destroy(self);
}

const struct source_ops snapshot_source = { .load = load_snapshot, .free = unload };
const struct source_ops records_source = { .load = load_records, .free = unload };
const struct source_ops clock_source = { .load = load_clock, .free = unload };
