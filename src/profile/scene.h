/* Turns the run-time addresses of a window into a profile's locations. Part of the collector. */
#pragma once

#include "profile/processes.h"
#include "profile/window.h"

#define NR_SCENES 1024

/* A range of run-time addresses that become locations by adding one number. */
struct span {
	uint64_t start, size, to_loc;
};

/* One stream's view of one process, for as long as neither it nor the kernel maps anything. */
struct scene {
	const struct stream *stream; /* NULL while unused */
	const char *core_type;
	const struct process *process, *kernel;
	uint64_t process_version, kernel_version;
	/* For whom, and at what processes_version(), those were last found to hold. */
	pid_t pid;
	uint64_t checked_version;

	uint64_t serial; /* never used twice */
	uint32_t context;
	struct span spans[2]; /* the latest first */
	struct scenes *scenes;
};

struct scenes {
	const struct processes *processes;
	struct profile *profile;
	struct binary *unmapped_kernel;
	uint64_t last_serial;
	struct scene recent[NR_SCENES];
};

void scenes_init(struct scenes *scenes, const struct processes *processes);
void scenes_deinit(struct scenes *scenes);
/* Sets the profile whose contexts and binaries the scenes refer to. */
void scenes_begin(struct scenes *scenes, struct profile *profile);

/* Lasts until the next call. */
struct scene *scene_of(struct scenes *scenes, const struct window *window);

loc_t scene_locate_slowly(struct scene *scene, uint64_t runtime_addr);

static inline loc_t scene_locate(struct scene *scene, uint64_t runtime_addr)
{
	if (G_LIKELY(runtime_addr - scene->spans->start < scene->spans->size))
		return runtime_addr + scene->spans->to_loc;
	return scene_locate_slowly(scene, runtime_addr);
}

static inline bool in_kernel(uint64_t runtime_addr)
{
	return (int64_t)runtime_addr < 0;
}
