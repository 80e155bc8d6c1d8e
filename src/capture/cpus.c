#include "capture/cpus.h"

#include <stdlib.h>
#include <sys/stat.h>

#define CPU_DIRECTORY "/sys/devices/system/cpu"
#define MAX_CPUS 8192

char *read_setting(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

GArray *cpus_parse(const char *list)
{
	GArray *cpus = g_array_new(false, false, sizeof(int));

	while (list && g_ascii_isdigit(*list)) {
		char *end;
		long first = strtol(list, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		for (int cpu = (int)MIN(first, MAX_CPUS); cpu <= last && cpu < MAX_CPUS; cpu++)
			g_array_append_val(cpus, cpu);
		list = end + (*end == ',');
	}
	return cpus;
}

bool cpus_contain(const GArray *cpus, int cpu)
{
	for (uint32_t i = 0; i < cpus->len; i++)
		if (g_array_index(cpus, int, i) == cpu)
			return true;
	return false;
}

GArray *cpus_present(void)
{
	g_autofree char *list = read_setting(CPU_DIRECTORY, "present");

	return cpus_parse(list);
}

uint64_t cpu_incarnation(int cpu)
{
	/* The kernel makes this directory anew each time. */
	g_autofree char *path = g_strdup_printf(CPU_DIRECTORY "/cpu%d/topology", cpu);
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}
