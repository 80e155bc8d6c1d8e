/* The options that say what to profile and how, for every live command. */
#pragma once

#include "capture/capture.h"
#include "cli/command.h"

/* An argp child. Its input is a zeroed struct target_opts; arguments are the command to launch. */
extern const struct argp target_argp;

struct target_opts {
	struct capture_opts capture;
	uint64_t duration_ns; /* 0: until interrupted, or the target exits */
};

bool target_opts_has_target(const struct target_opts *opts);
void target_opts_deinit(struct target_opts *opts);

/* Blocks SIGINT, SIGTERM and SIGHUP, and returns a signalfd for them or a negative errno. */
int stop_signals_fd(void);
