/* The look-ahead source's user-space side. */
#include <errno.h>

#include "capture/lookahead/ends.h"
#include "capture/lookahead/forms.h"
#include "capture/source.h"
#include "lookahead.skel.h"

struct lookahead {
	struct lookahead_bpf *skeleton;
	uint64_t ends[NR_WINDOW_ENDS]; /* since the last profile was taken */
};

static int lookahead_load(const struct source_host *host, void **out)
{
	struct lookahead *self = *out = g_new0(struct lookahead, 1);
	int nr_cpus = libbpf_num_possible_cpus(), err;

	if (nr_cpus < 0)
		return nr_cpus;
	self->skeleton = lookahead_bpf__open();
	if (!self->skeleton)
		return -errno;
	bpf_map__set_max_entries(self->skeleton->maps.vms, nr_cpus);
	err = sampler_load(host->sampler, self->skeleton->skeleton);
	if (err)
		return err;
	forms_fill(&self->skeleton->bss->forms);
	return bpf_program__fd(self->skeleton->progs.look_ahead);
}

static void lookahead_free(void *data)
{
	struct lookahead *self = data;

	if (!self)
		return;
	lookahead_bpf__destroy(self->skeleton);
	g_free(self);
}

static void count_end(void *data, const struct sample *sample, const struct window *window)
{
	struct lookahead *self = data;

	(void)window;
	if (sample->detail < NR_WINDOW_ENDS)
		self->ends[sample->detail]++;
}

static void tally_ends(void *data, struct profile *profile)
{
	struct lookahead *self = data;

	for (enum window_end end = END_FULL; end < NR_WINDOW_ENDS; end++) {
		if (self->ends[end])
			profile_tally(profile, TALLY_WINDOW_END, window_end_name(end),
				      self->ends[end]);
		self->ends[end] = 0;
	}
}

const struct source_ops lookahead_source = {
	.load = lookahead_load,
	.free = lookahead_free,
	.on_sample = count_end,
	.on_take = tally_ends,
};
