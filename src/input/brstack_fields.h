/* The parts of a line of `perf script`. Lines end with a NUL. */
#pragma once

#include "input/recording.h"

/* What stands before a sample's entries. */
struct sample_heading {
	char *comm, *event; /* in the line, or NULL */
	bool has_pid;
	pid_t pid, tid;
	uint64_t time_ns, period, ip;
	/* A lone decimal number may be either, so `pid` and `ip` each hold their reading of it. */
	bool pid_or_ip;
};

/* Where the line's first entry begins, or NULL. */
char *brstack_find_entries(char *line);
/* Returns how many entries there are, up to `room`, and leaves *at on the first that is not one. */
uint32_t brstack_parse_entries(const char **at, struct branch_entry *entries, uint32_t room);
/* Cuts up the text. Returns false if nothing in it looks like a sample's fields. */
bool brstack_parse_heading(char *text, struct sample_heading *heading);
/* Applies what follows "PERF_RECORD_", setting *pid if it maps code. False if it is malformed. */
bool brstack_apply_record(struct recording *recording, const char *text, pid_t *pid);
