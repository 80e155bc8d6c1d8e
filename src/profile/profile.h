/* The profile: what was sampled, as sums whose size follows the hot code and not the duration. */
#pragma once

#include "base/table.h"
#include "binary/binary.h"
#include "profile/rows.h"
#include "profile/schema.h"

#define PROFILE_MAX_BINARIES 65536

/* These two enums are saved in .cyc files: only append. */
enum source {
	SOURCE_FILE,
	SOURCE_SNAPSHOT,
	SOURCE_RECORDS,
	SOURCE_LOOKAHEAD,
	SOURCE_CLOCK, /* empty windows: where no other source works */
};
enum trigger {
	TRIGGER_UNKNOWN,
	TRIGGER_CLOCK, /* periods are nanoseconds */
	TRIGGER_CYCLES,
	TRIGGER_TAKEN_BRANCHES,
	TRIGGER_BRANCHES, /* taken or not */
	TRIGGER_INSTRUCTIONS,
	TRIGGER_OTHER, /* cache misses, say */
};

/* A kind of window. Strings here and in struct context belong to the profile, and may be NULL. */
struct stream {
	enum source source;
	enum trigger trigger;
	const char *event;
	bool ahead;    /* windows follow the sample; otherwise they lead up to it */
	bool filtered; /* only some branches are recorded (calls, say), so there are no blocks */
};

/* What the tables are split by. */
struct context {
	struct stream stream;
	const char *comm;      /* the process's name */
	const char *container; /* its container's ID, or else its systemd unit */
	const char *pod;
	const char *core_type; /* on a hybrid CPU */
};

/* Saved in .cyc files: only append. */
enum tally_group {
	TALLY_LOST,	  /* samples that never arrived */
	TALLY_DISCARDED,  /* entries left out, besides those that a run's flags account for */
	TALLY_WINDOW_END, /* why look-ahead windows ended */
	TALLY_DROPPED,	  /* what each capped table had no room for, by its name */
	TALLY_TIME,	  /* nanoseconds and cycles, under the names below */
	NR_TALLY_GROUPS,
};

#define TIME_ELAPSED "elapsed_ns" /* how long sampling ran */
#define TIME_USER "user_ns"	  /* the target's CPU time */
#define TIME_KERNEL "kernel_ns"
#define TIME_UNSAMPLED "unsampled_ns"	 /* the part of those two that sampling left out */
#define TIME_OVERHEAD "overhead_ns"	 /* what sampling cost the target */
#define TIME_CLOCK_NS "clock_ns"	 /* a calibration of the CPU's clock: this long... */
#define TIME_CLOCK_CYCLES "clock_cycles" /* ...for this many cycles */

struct profile {
	char *title;			   /* the target, or the file's name */
	uint64_t start_ns, end_ns;	   /* since the epoch; 0 if unknown */
	uint64_t samples, entries, cycles; /* all that was read, before any discard */
	GTree *tallies[NR_TALLY_GROUPS];   /* name -> uint64_t * */
	GPtrArray *binaries; /* struct binary; the first stands for unmapped addresses */
	GPtrArray *contexts; /* struct context */
	struct table tables[NR_TABLES];

	/* Private. */
	GHashTable *binary_indexes, *context_indexes;
	GStringChunk *strings;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);

/* The binary's index, taking a reference if it is new. Past the limit, that of unmapped code. */
uint32_t profile_add_binary(struct profile *profile, struct binary *binary);
/* The index of an equal context, copying this one if there is none. */
uint32_t profile_add_context(struct profile *profile, const struct context *context);

void profile_tally(struct profile *profile, enum tally_group group, const char *name, uint64_t n);
/* The count under one name, or the whole group's if name is NULL. */
uint64_t profile_tallied(const struct profile *profile, enum tally_group group, const char *name);

/* Adds the sums of `from`, pairing binaries that hold the same code. */
void profile_merge(struct profile *into, const struct profile *from);

/* Makes one binary of any that hold the same code. Indexes of all kinds may change. */
void profile_join_binaries(struct profile *profile);

/* Learns the names, lines and code of all that was sampled, and joins binaries found to be one. */
int profile_resolve(struct profile *profile, const struct resolve_opts *opts);

/* A request for each binary, in order, with its offsets in use. Freed by g_array_unref(). */
GArray *profile_offsets(const struct profile *profile);

const char *source_name(enum source source);

static inline struct binary *profile_binary(const struct profile *profile, loc_t loc)
{
	return g_ptr_array_index(profile->binaries, loc_binary(loc));
}

static inline uint64_t profile_address(const struct profile *profile, loc_t loc)
{
	return binary_address(profile_binary(profile, loc), loc_offset(loc));
}

static inline const struct context *profile_context(const struct profile *profile, uint64_t index)
{
	return g_ptr_array_index(profile->contexts, index);
}
