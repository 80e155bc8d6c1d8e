/* What a source of windows implements. Its BPF side is built on bpf/sampler.bpf.h. */
#pragma once

#include "capture/capture.h"
#include "sample.h"

struct bpf_object_skeleton;
struct sampler;

/* What a source may use, for as long as it lives. */
struct source_host {
	const struct capture_opts *opts;
	struct sampler *sampler;
	/* As they were at the time of the record in hand. */
	const struct processes *processes;
	/* Its profile is replaced at each capture_take(), so keep no pointer to that. */
	struct collector *collector;
	/* That of full windows, and what one timer interrupt costs. Both are set after load(). */
	const struct stream *stream;
	uint64_t interrupt_ns;
};

/* All are called on one thread. Those after free() may be NULL. */
struct source_ops {
	/*
	 * Opens the skeleton and passes it to sampler_load(). Returns the descriptor of the program
	 * for the sampling events, or a negative errno, and prints nothing: another source may be
	 * tried next. free() is called on *self either way.
	 */
	int (*load)(const struct source_host *host, void **self);
	void (*free)(void *self);

	/* Called before the window goes to the collector. */
	void (*on_sample)(void *self, const struct sample *sample, const struct window *window);
	/* A record of the source's own. The window is empty, and serves collector_locate(). */
	void (*on_record)(void *self, const struct record_header *record, size_t size,
			  const struct window *window);
	/*
	 * Ends each round of reading, which comes at least ten times a second and soon after an
	 * urgent record. Returns the most milliseconds that may pass until the next, or -1.
	 */
	int (*on_round)(void *self);
	/* Sampling has stopped: the source closes any events of its own. */
	void (*on_stop)(void *self);
	/* The profile is about to be handed over: the time to add tallies. */
	void (*on_take)(void *self, struct profile *profile);
};

/* Built only for x86-64. */
extern const struct source_ops lookahead_source;

/* Supplies the settings and maps of sampler.bpf.h to an opened skeleton, and loads it. */
int sampler_load(struct sampler *sampler, struct bpf_object_skeleton *skeleton);

/* Counts toward the budget what user space made the target lose, by opening an event, say. */
void sampler_charge(struct sampler *sampler, uint64_t ns);
