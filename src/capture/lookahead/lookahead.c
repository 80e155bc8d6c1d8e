/* The look-ahead source's user-space side. */
#include <errno.h>

#include "capture/lookahead/clock_rate.h"
#include "capture/lookahead/counter_log.h"
#include "capture/lookahead/counter_pairs.h"
#include "capture/lookahead/ends.h"
#include "capture/lookahead/forms.h"
#include "capture/source.h"
#include "lookahead.skel.h"

struct lookahead {
	struct lookahead_bpf *skeleton;
	struct counter_pairs pairs;
	struct counter_log log;
	uint64_t ends[NR_WINDOW_ENDS]; /* since the last profile was taken */
};

static void *make_forms(void *unused)
{
	struct forms *forms = g_new0(struct forms, 1);

	(void)unused;
	forms_fill(forms, __builtin_cpu_supports("avx512f"));
	return forms;
}

static int lookahead_load(const struct source_host *host, void **out)
{
	struct lookahead *self = *out = g_new0(struct lookahead, 1);
	int nr_cpus = libbpf_num_possible_cpus();

	if (nr_cpus < 0)
		return nr_cpus;
	self->skeleton = lookahead_bpf__open();
	if (!self->skeleton)
		return -errno;
	bpf_map__set_max_entries(self->skeleton->maps.vms, nr_cpus);

	/* The table is made while the verifier works. */
	GThread *maker = g_thread_new("forms", make_forms, NULL);
	int err = sampler_load(host->sampler, self->skeleton->skeleton);
	g_autofree struct forms *forms = g_thread_join(maker);

	if (err)
		return err;
	self->skeleton->bss->forms = *forms;
	self->log.host = host;
	counter_pairs_init(&self->pairs, host, bpf_program__fd(self->skeleton->progs.look_ahead));
	return self->pairs.program_fd;
}

static void lookahead_free(void *data)
{
	struct lookahead *self = data;

	if (!self)
		return;
	counter_pairs_stop(&self->pairs);
	lookahead_bpf__destroy(self->skeleton);
	g_free(self);
}

static void on_sample(void *data, const struct sample *sample, const struct window *window)
{
	struct lookahead *self = data;

	(void)window;
	counter_pairs_on_sample(&self->pairs, sample);
	if (DETAIL_END(sample->detail) < NR_WINDOW_ENDS)
		self->ends[DETAIL_END(sample->detail)]++;
}

static void on_record(void *data, const struct record_header *record, size_t size,
		      const struct window *window)
{
	counter_log_add(&((struct lookahead *)data)->log, record, size, window);
}

static int on_round(void *data)
{
	return counter_pairs_on_round(&((struct lookahead *)data)->pairs);
}

static void on_stop(void *data)
{
	counter_pairs_stop(&((struct lookahead *)data)->pairs);
}

static void on_take(void *data, struct profile *profile)
{
	struct lookahead *self = data;

	clock_rate_tally(profile);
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
	.on_sample = on_sample,
	.on_record = on_record,
	.on_round = on_round,
	.on_stop = on_stop,
	.on_take = on_take,
};
