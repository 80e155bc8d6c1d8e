#include "support/accounts.h"

static const char *run_fault(const struct run_row *run)
{
	uint64_t timed = run->flags & RUN_TIMED ? run->count : 0, in_buckets = 0;

	for (int i = 0; i < RUN_BUCKETS; i++)
		in_buckets += run->histogram[i];
	if (in_buckets != timed)
		return "a histogram misses entries";
	if (run->cycles < run->min_cycles * timed || run->cycles > run->max_cycles * timed)
		return "a mean lies outside its extremes";
	if (!(run->flags & RUN_NOT_BLOCK) &&
	    (!run->start || run->end - run->start >= MAX_BLOCK_BYTES))
		return "a block is impossible";
	return NULL;
}

const char *accounts_fault(const struct profile *profile)
{
	uint64_t others = profile_tallied(profile, TALLY_DISCARDED, "samples_of_other_events");
	uint64_t samples = others + profile_tallied(profile, TALLY_DROPPED, "samples");
	uint64_t entries = profile_tallied(profile, TALLY_DISCARDED, NULL) - others +
			   profile_tallied(profile, TALLY_DROPPED, "runs");

	table_for_each(const struct sample_row, sample, &profile->tables[TABLE_SAMPLES])
		samples += sample->count;
	table_for_each(const struct run_row, run, &profile->tables[TABLE_RUNS]) {
		if (run_fault(run))
			return run_fault(run);
		entries += run->count;
	}
	if (samples != profile->samples)
		return "a sample is neither counted nor in a named loss";
	return entries == profile->entries ? NULL
					   : "an entry is neither counted nor in a named loss";
}
