/* Adds windows to a profile. This is the hot path: it allocates only for new rows. */
#pragma once

#include "profile/processes.h"
#include "profile/window.h"

/* Tables that cost time, and that only some views read. */
enum collect {
	COLLECT_PAIRS = 1 << 0,
	COLLECT_PATHS = 1 << 1,
	COLLECT_ALL = COLLECT_PAIRS | COLLECT_PATHS,
};

struct collector;

/* processes stays the caller's, who keeps it as it was at the time of each window. */
struct collector *collector_new(const struct processes *processes, unsigned int collect);
void collector_free(struct collector *collector);

/*
 * The window has at most WINDOW_MAX_ENTRIES. Returns false if the profile had no room for the
 * sample or for a run, which it counts as dropped.
 */
bool collector_add(struct collector *collector, const struct window *window);

/* The profile so far, which stays the collector's. Its runs, pairs and paths lag behind. */
struct profile *collector_profile(struct collector *collector);
/* Hands the profile to the caller and starts an empty one. */
struct profile *collector_take(struct collector *collector);

/* The keys under which collector_add() files this window, and an address in its process. */
uint32_t collector_context(struct collector *collector, const struct window *window);
loc_t collector_locate(struct collector *collector, const struct window *window,
		       uint64_t runtime_addr);
