/* Gathers the distinct places that a profile mentions, and has each resolved once. */
#include "profile/profile.h"

static int compare_offsets(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void gather_locs(const struct profile *profile, enum table_id id, struct table *locs)
{
	const struct table *table = &profile->tables[id];
	const struct column *columns = schema_of(id)->columns;

	for (uint32_t i = 0; i < table->nr; i++) {
		const uint64_t *row = table_row(table, i);

		for (uint32_t word = 0; word < table->key_words; word++)
			if (columns[word].type == COLUMN_LOC)
				table_get(locs, &row[word], 1);
	}
}

static void clear_request(void *request)
{
	g_free((void *)((struct resolve_request *)request)->offsets);
}

GArray *profile_offsets(const struct profile *profile)
{
	GArray *requests = g_array_new(false, false, sizeof(struct resolve_request));
	struct table locs;
	uint32_t at = 0;

	table_init(&locs, 1, 1, TABLE_NO_CAP);
	TABLE_GET(&locs, 0);
	for (int id = 0; id < NR_TABLES; id++)
		gather_locs(profile, id, &locs);
	/* A caller is named by its call, which ends just before the return address. */
	table_for_each(const struct frame_row, frame, &profile->tables[TABLE_FRAMES])
		if (loc_offset(frame->address))
			TABLE_GET(&locs, frame->address - 1);
	qsort(locs.rows, locs.nr, sizeof(loc_t), compare_offsets);

	g_array_set_clear_func(requests, clear_request);
	for (uint32_t binary = 0; binary < profile->binaries->len; binary++) {
		struct resolve_request request = { .binary = profile->binaries->pdata[binary] };
		uint32_t first = at;

		for (; at < locs.nr && loc_binary(locs.rows[at]) == binary; at++)
			locs.rows[at] = loc_offset(locs.rows[at]);
		request.nr_offsets = at - first;
		request.offsets = g_memdup2(locs.rows + first, request.nr_offsets * sizeof(loc_t));
		g_array_append_val(requests, request);
	}
	table_deinit(&locs);
	return requests;
}

int profile_resolve(struct profile *profile, const struct resolve_opts *opts)
{
	g_autoptr(GArray) requests = profile_offsets(profile);
	int err = binaries_resolve((struct resolve_request *)requests->data, requests->len, opts);

	if (!err)
		profile_join_binaries(profile);
	return err;
}
