/* What -e is given, on a hybrid CPU and on one with no PMU. */
#include "capture/event_name.h"

#include <stdlib.h>

#include "support/fake_sysfs.h"
#include "support/fuzz.h"

static struct machine machine;
static char *root;

static void remove_machine(void)
{
	fake_machine_deinit(&machine, root);
}

static void parse(const char *name, const struct pmu *pmu)
{
	struct named_event event;
	bool refused = event_name_parse(name, pmu, &event);

	if (refused != !!*event.problem || (!refused && !event.trigger) ||
	    event.attr.sample_period > INT64_MAX)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *name = g_strndup((const char *)data, size);

	if (!root) {
		root = fake_machine_init(&machine, FAKE_HYBRID);
		atexit(remove_machine);
	}
	parse(name ? name : "", NULL);
	parse(name ? name : "", machine.pmus->pdata[1]);
	return 0;
}
