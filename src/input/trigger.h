/* Works out what made a recording take its samples, which decides how they are weighed. */
#pragma once

#include <linux/perf_event.h>

#include "profile/profile.h"

enum vendor {
	VENDOR_UNKNOWN,
	VENDOR_INTEL,
	VENDOR_AMD,
	VENDOR_ARM,
};

/* name may be NULL, and is believed over a raw code, whose meaning varies with the model. */
enum trigger trigger_of_event(const struct perf_event_attr *attr, const char *name,
			      enum vendor vendor);
/* From a name as perf prints it: "cycles:u", "cpu_core/branches/", "r20c4". */
enum trigger trigger_of_name(const char *name);

/* "cpu_core" or "cpu_atom", say, if the text names the PMU of one type of core. Never freed. */
const char *core_type_in(const char *text);
