#include "profile/scene.h"

#include <string.h>

void scenes_init(struct scenes *scenes, const struct processes *processes)
{
	*scenes = (struct scenes){
		.processes = processes,
		.unmapped_kernel = binary_new(BINARY_KERNEL, "[kernel]"),
	};
}

void scenes_deinit(struct scenes *scenes)
{
	binary_unref(scenes->unmapped_kernel);
}

void scenes_begin(struct scenes *scenes, struct profile *profile)
{
	scenes->profile = profile;
	memset(scenes->recent, 0, sizeof(scenes->recent));
}

static uint32_t add_context(struct profile *profile, const struct window *window,
			    const struct process *process)
{
	struct context context = { .stream = *window->stream, .core_type = window->core_type };

	if (process) {
		context.comm = process->comm;
		context.container = process->container;
		context.pod = process->pod;
	}
	return profile_add_context(profile, &context);
}

static void renew(struct scenes *scenes, struct scene *scene, const struct window *window)
{
	const struct process *process = processes_find(scenes->processes, window->pid);
	const struct process *kernel = processes_find(scenes->processes, KERNEL_PID);
	uint64_t process_version = process ? process->version : 0;
	uint64_t kernel_version = kernel ? kernel->version : 0;

	if (scene->stream != window->stream || scene->core_type != window->core_type ||
	    scene->process_version != process_version || scene->kernel_version != kernel_version)
		*scene = (struct scene){
			.stream = window->stream,
			.core_type = window->core_type,
			.process = process,
			.kernel = kernel,
			.process_version = process_version,
			.kernel_version = kernel_version,
			.serial = ++scenes->last_serial,
			.context = add_context(scenes->profile, window, process),
			.scenes = scenes,
		};
	scene->pid = window->pid;
	scene->checked_version = processes_version(scenes->processes);
}

struct scene *scene_of(struct scenes *scenes, const struct window *window)
{
	uint32_t hash = table_hash(TABLE_KEY(window->pid ^ (uintptr_t)window->stream << 16 ^
					     (uintptr_t)window->core_type));
	struct scene *scene = &scenes->recent[hash % NR_SCENES];

	if (scene->stream != window->stream || scene->core_type != window->core_type ||
	    scene->pid != window->pid ||
	    scene->checked_version != processes_version(scenes->processes))
		renew(scenes, scene, window);
	return scene;
}

static struct span span_of(const struct scene *scene, const struct mapping *mapping)
{
	uint64_t offset = loc_offset(mapping->offset);
	loc_t start = loc_make(profile_add_binary(scene->scenes->profile, mapping->binary), offset);

	/* An offset that overflowed would change the binary's index. */
	return (struct span){ mapping->start,
			      MIN(mapping->end - mapping->start, LOC_OFFSET_MASK - offset),
			      start - mapping->start };
}

loc_t scene_locate_slowly(struct scene *scene, uint64_t runtime_addr)
{
	struct scenes *scenes = scene->scenes;
	struct span span = scene->spans[1];

	if (runtime_addr - span.start >= span.size) {
		const struct process *owner =
			in_kernel(runtime_addr) ? scene->kernel : scene->process;
		const struct mapping *mapping = owner ? process_mapping(owner, runtime_addr) : NULL;

		span = mapping ? span_of(scene, mapping) : (struct span){ 0 };
	}
	if (runtime_addr - span.start < span.size) {
		scene->spans[1] = scene->spans[0];
		scene->spans[0] = span;
		return runtime_addr + span.to_loc;
	}
	if (in_kernel(runtime_addr))
		return loc_make(profile_add_binary(scenes->profile, scenes->unmapped_kernel),
				runtime_addr);
	return loc_make(0, runtime_addr);
}
