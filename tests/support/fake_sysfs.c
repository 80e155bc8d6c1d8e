#include "support/fake_sysfs.h"

#include <ftw.h>
#include <stdio.h>

#define DEVICES "sys/bus/event_source/devices/"
#define X86(pmu, type)                                                                             \
	DEVICES pmu "/type=" type, DEVICES pmu "/format/umask=config:8-15",                        \
		DEVICES pmu "/format/event=config:0-7,32-35", DEVICES pmu "/format/inv=config:23", \
		DEVICES pmu "/format/ldlat=config1:0-15",                                          \
		DEVICES pmu "/events/cpu-cycles=event=0x3c"
#define INTEL(pmu, type, model)                                                                    \
	X86(pmu, type), DEVICES pmu "/caps/branches=32", DEVICES pmu "/caps/pmu_name=" model

/* Each is PATH=CONTENTS. */
static const char *const files[][24] = {
	[FAKE_NO_PMU] = { DEVICES "software/type=1" },
	[FAKE_SKYLAKE] = { INTEL("cpu", "4", "skylake"), DEVICES "uncore_imc/type=12" },
	[FAKE_NO_RECORDER] = { X86("cpu", "4"), DEVICES "cpu/caps/pmu_name=skylake" },
	[FAKE_UNLISTED] = { INTEL("cpu", "4", "westmere") },
	[FAKE_HYBRID] = { INTEL("cpu_core", "4", "alderlake_hybrid"), DEVICES "cpu_core/cpus=0-3",
			  INTEL("cpu_atom", "10", "alderlake_hybrid"),
			  DEVICES "cpu_atom/cpus=4-5,7" },
	[FAKE_ZEN3] = { X86("cpu", "4"), DEVICES "cpu/caps/branches=16",
			DEVICES "cpu/events/branch-brs=event=0xc4" },
	[FAKE_ZEN4] = { X86("cpu", "4"), DEVICES "cpu/caps/branches=16",
			"proc/cpuinfo=flags : fpu amd_lbr_v2 sse" },
	[FAKE_ARM] = { DEVICES "armv8_pmuv3_0/type=8", DEVICES "armv8_pmuv3_0/cpus=0-7",
		       DEVICES "armv8_pmuv3_0/caps/branches=64" },
};

char *fake_machine_init(struct machine *machine, enum fake_model model)
{
	char *root = g_dir_make_tmp(NULL, NULL);

	for (const char *const *file = files[model]; *file; file++) {
		g_auto(GStrv) parts = g_strsplit(*file, "=", 2);
		g_autofree char *path = g_build_filename(root, parts[0], NULL);
		g_autofree char *folder = g_path_get_dirname(path);
		g_autofree char *line = g_strconcat(parts[1], "\n", NULL);

		g_mkdir_with_parents(folder, 0700);
		g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
	}
	machine_init(machine, root);
	return root;
}

static int remove_one(const char *path, const struct stat *status G_GNUC_UNUSED,
		      int kind G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
	return remove(path);
}

void fake_machine_deinit(struct machine *machine, char *root)
{
	machine_deinit(machine);
	nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
	g_free(root);
}
