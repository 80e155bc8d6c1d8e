/*
 * The message inside a .cyc file, since no mutation would get past the checksum. Whatever loads
 * must save and load again, merge, and give every view.
 */
#include <stdlib.h>

#include "output/report.h"
#include "profile/store_message.h"
#include "support/fuzz.h"

static void report_everything(const struct profile *profile)
{
	struct report_style style = { .views = VIEW_BIT(NR_VIEWS) - 1 };
	struct filter filter = { 0 };
	FILE *out = fopen("/dev/null", "w");

	for (style.format = FORMAT_TEXT; style.format <= FORMAT_JSON; style.format++) {
		struct analysis *analysis = analysis_new(profile, &filter, report_needs(&style));

		report_write(out, analysis, &style);
		analysis_free(analysis);
	}
	fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *fault = NULL;
	struct profile *profile = profile_unpack(data, size, &fault);

	if (!profile)
		return 0;

	g_autoptr(GBytes) saved = profile_pack(profile, true);
	struct profile *copy =
		profile_unpack(g_bytes_get_data(saved, NULL), g_bytes_get_size(saved), &fault);

	if (!copy)
		abort();
	report_everything(profile);
	profile_merge(profile, copy);
	profile_free(copy);
	profile_free(profile);
	return 0;
}
