/* The CPUs of this machine, and the one-line files in which the kernel describes it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The stripped contents of DIRECTORY/NAME, or NULL. The caller frees them. */
char *read_setting(const char *directory, const char *name);

/* The CPUs in a list such as "0-3,8", as ints. NULL stands for an empty list. */
GArray *cpus_parse(const char *list);
bool cpus_contain(const GArray *cpus, int cpu);

/* Those that are online or could be put online. */
GArray *cpus_present(void);

/* A number that changes whenever the CPU comes back online, and is 0 while it is offline. */
uint64_t cpu_incarnation(int cpu);
