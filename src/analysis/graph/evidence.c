#include "analysis/graph/evidence.h"

#include "profile/counter_rows.h"

static void clear_evidence(void *element)
{
	struct evidence *evidence = element;

	g_ptr_array_unref(evidence->runs);
	g_ptr_array_unref(evidence->samples);
	g_ptr_array_unref(evidence->pairs);
	g_ptr_array_unref(evidence->stops);
	g_ptr_array_unref(evidence->trips);
	g_ptr_array_unref(evidence->probes);
	g_ptr_array_unref(evidence->laps);
	g_ptr_array_unref(evidence->inner_loops);
	g_rc_box_release(evidence->run_positions);
	g_rc_box_release(evidence->sample_positions);
}

static void sort_rows(const struct profile *profile, struct evidence *all)
{
	const struct table *runs = &profile->tables[TABLE_RUNS];
	const struct table *samples = &profile->tables[TABLE_SAMPLES];

	table_for_each(struct run_row, run, runs) {
		struct evidence *own = &all[run->context];

		own->run_positions[table_index(runs, run)] = own->runs->len;
		own->has_cycles |= run->cycles && run_is_block(run);
		g_ptr_array_add(own->runs, run);
	}
	table_for_each(struct sample_row, sample, samples) {
		struct evidence *own = &all[sample->context];

		own->sample_positions[table_index(samples, sample)] = own->samples->len;
		g_ptr_array_add(own->samples, sample);
	}
	table_for_each(struct stop_row, stop, &profile->tables[TABLE_STOPS]) {
		const struct sample_row *sample = table_row(samples, stop->sample - 1);

		g_ptr_array_add(all[sample->context].stops, stop);
	}
	table_for_each(struct pair_row, pair, &profile->tables[TABLE_PAIRS]) {
		const struct sample_row *sample = table_row(samples, pair->sample - 1);
		const struct run_row *run = table_row(runs, pair->run - 1);

		if (run->context == sample->context)
			g_ptr_array_add(all[run->context].pairs, pair);
	}
}

static void sort_counter_rows(const struct profile *profile, struct evidence *all)
{
	table_for_each(struct trips_row, row, &profile->tables[TABLE_TRIPS])
		g_ptr_array_add(all[row->context].trips, row);
	table_for_each(struct probe_row, row, &profile->tables[TABLE_PROBES])
		g_ptr_array_add(all[row->context].probes, row);
	table_for_each(struct lap_row, row, &profile->tables[TABLE_LAPS])
		g_ptr_array_add(all[row->context].laps, row);
	table_for_each(struct inner_row, row, &profile->tables[TABLE_INNER_LOOPS])
		g_ptr_array_add(all[row->context].inner_loops, row);
}

/* Where the table keeps the timer for a process. The profile holds each string once. */
static uint64_t *timer_slot(struct table *timers, const struct evidence *evidence)
{
	const struct context *context = profile_context(evidence->profile, evidence->context);
	uint64_t *row = TABLE_GET(timers, (uintptr_t)context->comm, (uintptr_t)context->container,
				  (uintptr_t)context->pod, (uintptr_t)context->core_type);

	return row + timers->key_words;
}

static void pair_timers(struct evidence *all, uint32_t nr)
{
	struct table timers;

	table_init(&timers, 4, 5, TABLE_NO_CAP);
	for (uint32_t i = 0; i < nr; i++)
		if (triggered_by_time(all[i].stream) && all[i].samples->len && !all[i].runs->len)
			*timer_slot(&timers, &all[i]) = i + 1;
	for (uint32_t i = 0; i < nr; i++) {
		uint64_t *slot = timer_slot(&timers, &all[i]);

		if (!*slot || triggered_by_time(all[i].stream) || !all[i].runs->len ||
		    all[i].stream->trigger == TRIGGER_OTHER)
			continue;
		all[i].timer = &all[*slot - 1];
		all[*slot - 1].is_timer = true;
		*slot = 0;
	}
	table_deinit(&timers);
}

GArray *evidence_by_context(const struct profile *profile)
{
	uint32_t *runs = g_rc_box_alloc((profile->tables[TABLE_RUNS].nr + 1) * sizeof(*runs));
	uint32_t *samples = g_rc_box_alloc((profile->tables[TABLE_SAMPLES].nr + 1) * sizeof(*runs));
	GArray *array = g_array_new(false, false, sizeof(struct evidence));

	g_array_set_clear_func(array, clear_evidence);
	for (uint32_t i = 0; i < profile->contexts->len; i++) {
		struct evidence evidence = {
			.profile = profile,
			.context = i,
			.stream = &profile_context(profile, i)->stream,
			.runs = g_ptr_array_new(),
			.samples = g_ptr_array_new(),
			.pairs = g_ptr_array_new(),
			.stops = g_ptr_array_new(),
			.trips = g_ptr_array_new(),
			.probes = g_ptr_array_new(),
			.laps = g_ptr_array_new(),
			.inner_loops = g_ptr_array_new(),
			.run_positions = g_rc_box_acquire(runs),
			.sample_positions = g_rc_box_acquire(samples),
		};

		g_array_append_val(array, evidence);
	}
	sort_rows(profile, (struct evidence *)array->data);
	sort_counter_rows(profile, (struct evidence *)array->data);
	pair_timers((struct evidence *)array->data, array->len);
	g_rc_box_release(runs);
	g_rc_box_release(samples);
	return array;
}
