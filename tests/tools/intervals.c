/* Prints for each .cyc file: its start and end, its samples, their weight, and how many were lost.
 */
#include <inttypes.h>
#include <stdio.h>

#include "profile/store.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		g_autofree char *data = NULL;
		struct profile *profile;
		uint64_t weight = 0;
		size_t size;

		if (!g_file_get_contents(argv[i], &data, &size, NULL) ||
		    store_load(argv[i], (uint8_t *)data, size, &profile))
			return 1;
		table_for_each(struct sample_row, row, &profile->tables[TABLE_SAMPLES])
			weight += row->weight;
		printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
		       profile->start_ns, profile->end_ns, profile->samples, weight,
		       profile_tallied(profile, TALLY_LOST, NULL));
		profile_free(profile);
	}
	return 0;
}
