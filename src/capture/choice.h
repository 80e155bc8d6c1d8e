/* Finds a source that works, and loads it. */
#pragma once

#include "capture/trial.h"

struct choice {
	struct plan plan;
	struct trial trial;
	const struct source_ops *ops;
	void *self;
	int program_fd;
	struct source_check why; /* its reason is that for taking this source */
};

/* Makes host->sampler, or says why no source works. */
int choice_init(struct choice *choice, const struct machine *machine, struct source_host *host);
/* Frees host->sampler too. */
void choice_deinit(struct choice *choice, struct source_host *host);

/* Says in one line which source was taken, and why. */
void choice_announce(const struct choice *choice);
