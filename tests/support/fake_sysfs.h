/* Machines that we do not have, as their sys/ and proc/ would describe them. */
#pragma once

#include "capture/pmu.h"

enum fake_model {
	FAKE_NO_PMU,
	FAKE_SKYLAKE,
	FAKE_NO_RECORDER, /* a Skylake in a VM */
	FAKE_UNLISTED,
	FAKE_HYBRID,
	FAKE_ZEN3,
	FAKE_ZEN4,
	FAKE_ARM,
};

/* Writes its files into a temporary folder, and reads the machine from there. Returns the folder.
 */
char *fake_machine_init(struct machine *machine, enum fake_model model);
/* Removes and frees the folder too. */
void fake_machine_deinit(struct machine *machine, char *root);
