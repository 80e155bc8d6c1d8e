#include "capture/pmu.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/cpus.h"

#define AMD_TAKEN_BRANCHES 0xc4

/* A wrong raw code opens without an error and counts something else, so none is guessed. */
static const struct {
	const char *model; /* caps/pmu_name */
	uint64_t code, atom_code;
} intel_models[] = {
	{ "sandybridge", 0x20c4, 0 },
	{ "ivybridge", 0x20c4, 0 },
	{ "haswell", 0x20c4, 0 },
	{ "broadwell", 0x20c4, 0 },
	{ "skylake", 0x20c4, 0 },
	{ "icelake", 0x20c4, 0 },
	{ "sapphire_rapids", 0x20c4, 0 },
	{ "granite_rapids", 0x20c4, 0 },
	{ "silvermont", 0x80c4, 0 },
	{ "goldmont", 0x80c4, 0 },
	{ "goldmont_plus", 0x80c4, 0 },
	{ "gracemont", 0xc0c4, 0 },
	{ "crestmont", 0xc0c4, 0 },
	{ "alderlake_hybrid", 0x20c4, 0xc0c4 },
	{ "meteorlake_hybrid", 0x20c4, 0xc0c4 },
	{ "lunarlake_hybrid", 0x20c4, 0xc0c4 },
	{ "pantherlake_hybrid", 0xfbc4, 0xfbc4 },
	{ "darkmont", 0xfbc4, 0 },
};

int perf_open(const struct perf_event_attr *attr, int pid, int cpu, unsigned long flags)
{
	struct perf_event_attr sized = *attr;

	sized.size = sizeof(sized);

	int fd = (int)syscall(SYS_perf_event_open, &sized, pid, cpu, -1,
			      flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static int try_on_self(const struct perf_event_attr *attr)
{
	int fd = perf_open(attr, 0, -1, 0);

	return fd < 0 ? fd : close(fd);
}

/* Only the first CPU's lines are read: the whole file takes long to make on a large machine. */
static bool has_amd_lbr(const char *root)
{
	g_autofree char *path = g_build_filename(root, "proc/cpuinfo", NULL);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[4096] = "";

	if (fd < 0)
		return false;

	bool found = read(fd, text, sizeof(text) - 1) > 0 && strstr(text, " amd_lbr_v2");

	close(fd);
	return found;
}

static uint64_t find_taken_code(const struct pmu *pmu, const char *root)
{
	g_autofree char *model = read_setting(pmu->directory, "caps/pmu_name");
	g_autofree char *brs = read_setting(pmu->directory, "events/branch-brs");

	for (size_t i = 0; i < G_N_ELEMENTS(intel_models); i++)
		if (!g_strcmp0(model, intel_models[i].model))
			return strcmp(pmu->name, "cpu_atom") ? intel_models[i].code
							     : intel_models[i].atom_code;
	return brs || has_amd_lbr(root) ? AMD_TAKEN_BRANCHES : 0;
}

static uint32_t read_number(const char *directory, const char *name)
{
	g_autofree char *text = read_setting(directory, name);

	return text ? strtoul(text, NULL, 10) : 0;
}

static void pmu_free(void *data)
{
	struct pmu *pmu = data;

	if (pmu->cpus)
		g_array_unref(pmu->cpus);
	g_free(pmu->directory);
	g_free(pmu);
}

/* NULL unless it belongs to the cores. */
static struct pmu *pmu_read(const char *root, const char *devices, const char *name)
{
	g_autofree char *directory = g_build_filename(devices, name, NULL);
	g_autofree char *cpus = read_setting(directory, "cpus");

	if (cpus ? !*cpus : strcmp(name, "cpu") != 0)
		return NULL;

	struct pmu *pmu = g_new0(struct pmu, 1);

	pmu->name = g_intern_string(name);
	pmu->type = read_number(directory, "type");
	pmu->depth = read_number(directory, "caps/branches");
	pmu->cpus = cpus ? cpus_parse(cpus) : NULL;
	pmu->directory = g_steal_pointer(&directory);
	pmu->taken_code = find_taken_code(pmu, root);
	return pmu;
}

static int by_type(const void *a, const void *b)
{
	return (int)(*(struct pmu *const *)a)->type - (int)(*(struct pmu *const *)b)->type;
}

void machine_init(struct machine *machine, const char *root)
{
	g_autofree char *devices = g_build_filename(root, "sys/bus/event_source/devices", NULL);
	g_autoptr(GDir) dir = g_dir_open(devices, 0, NULL);
	const char *name;

	machine->try_event = try_on_self;
	machine->pmus = g_ptr_array_new_with_free_func(pmu_free);
	while (dir && (name = g_dir_read_name(dir))) {
		struct pmu *pmu = pmu_read(root, devices, name);

		if (pmu)
			g_ptr_array_add(machine->pmus, pmu);
	}
	g_ptr_array_sort(machine->pmus, by_type);
	for (uint32_t i = 0; machine->pmus->len > 1 && i < machine->pmus->len; i++) {
		struct pmu *pmu = machine->pmus->pdata[i];

		pmu->core_type = pmu->name;
	}
}

void machine_deinit(struct machine *machine)
{
	g_clear_pointer(&machine->pmus, g_ptr_array_unref);
}

const char *machine_core_type(const struct machine *machine, int cpu)
{
	for (uint32_t i = 0; i < machine->pmus->len; i++) {
		const struct pmu *pmu = machine->pmus->pdata[i];

		if (pmu->core_type && pmu->cpus && cpus_contain(pmu->cpus, cpu))
			return pmu->core_type;
	}
	return NULL;
}
