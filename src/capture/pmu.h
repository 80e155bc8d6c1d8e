/* The CPU's performance monitoring units, as sysfs describes them. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct pmu {
	const char *name;      /* never freed */
	const char *core_type; /* the name again, if the CPU has several kinds of core */
	char *directory;
	uint32_t type;
	uint32_t depth;	     /* of its branch recorder; 0 if it has none */
	uint64_t taken_code; /* the raw event for taken branches; 0 if unknown */
	GArray *cpus;	     /* NULL for all */
};

struct machine {
	GPtrArray *pmus; /* the cores' own */
	/* Whether the event can be opened: 0 or a negative errno. */
	int (*try_event)(const struct perf_event_attr *attr);
};

/* Reads sys/ and proc/ under root, which is "/" outside tests. */
void machine_init(struct machine *machine, const char *root);
void machine_deinit(struct machine *machine);

/* The kind of core that a CPU is, or NULL if the machine has only one. Never freed. */
const char *machine_core_type(const struct machine *machine, int cpu);

/* Returns a descriptor or a negative errno. */
int perf_open(const struct perf_event_attr *attr, int pid, int cpu, unsigned long flags);
