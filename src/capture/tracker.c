#include "capture/tracker.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/log.h"
#include "capture/cgroup.h"
#include "capture/files.h"

#define MAX_LINEAGE 4
#define KERNEL_START 0xffff000000000000ULL
/* A process can end unseen, after leaving the cgroup, say. */
#define TIDIES_PER_CENSUS 25

struct tracked {
	pid_t pid, parent;
	uint64_t cgroup_id;  /* of its latest sample, or 0 */
	uint32_t placed;     /* the tidy after which a sample last had it placed, + 1 */
	struct binary *anon; /* its generated code */
	bool stale;	     /* changes were lost */
	bool ending, gone;   /* its first thread has exited; then so have all */
};

struct tracker {
	struct processes *processes;
	enum follow follow;
	GHashTable *by_pid;
	struct files *files;
	struct binary *vdso, *vdso32;
	uint32_t tidies;
	bool warned;
};

static void tracked_free(void *data)
{
	binary_unref(((struct tracked *)data)->anon);
	g_free(data);
}

static struct binary *live_binary(enum binary_kind kind, const char *name)
{
	struct binary *binary = binary_new(kind, name);

	binary->live = true;
	return binary;
}

struct tracker *tracker_new(struct processes *processes, enum follow follow)
{
	struct tracker *tracker = g_new0(struct tracker, 1);

	tracker->processes = processes;
	tracker->follow = follow;
	tracker->by_pid = g_hash_table_new_full(NULL, NULL, NULL, tracked_free);
	tracker->files = files_new();
	tracker->vdso = live_binary(BINARY_VDSO, "[vdso]");
	tracker->vdso32 = live_binary(BINARY_VDSO, "[vdso32]");
	tracker->vdso32->arch = ARCH_X86_32;
	return tracker;
}

void tracker_free(struct tracker *tracker)
{
	if (!tracker)
		return;
	g_hash_table_unref(tracker->by_pid);
	files_free(tracker->files);
	binary_unref(tracker->vdso);
	binary_unref(tracker->vdso32);
	g_free(tracker);
}

static struct tracked *find(const struct tracker *tracker, pid_t pid)
{
	return g_hash_table_lookup(tracker->by_pid, GINT_TO_POINTER(pid));
}

/* Replaces any earlier process with this PID. */
static struct tracked *begin(struct tracker *tracker, pid_t pid)
{
	struct tracked *tracked = g_new0(struct tracked, 1);

	tracked->pid = pid;
	g_hash_table_insert(tracker->by_pid, GINT_TO_POINTER(pid), tracked);
	return tracked;
}

static struct binary *anon_binary(struct tracked *tracked)
{
	if (!tracked->anon) {
		tracked->anon = binary_new(BINARY_ANON, "[anon]");
		tracked->anon->pid = tracked->pid;
		if (files_have_room())
			binary_set_process(tracked->anon, tracked->pid);
	}
	return binary_ref(tracked->anon);
}

static struct binary *file_binary(struct tracker *tracker, const struct tracked *tracked,
				  pid_t reader, const struct region *region)
{
	pid_t lineage[MAX_LINEAGE] = { reader };
	size_t nr = 1;

	for (; tracked && tracked->parent && nr < MAX_LINEAGE;
	     tracked = find(tracker, tracked->parent))
		lineage[nr++] = tracked->parent;
	return files_get(tracker->files, region, lineage, nr);
}

static void add_region(struct tracker *tracker, struct tracked *tracked, pid_t reader,
		       const struct region *region)
{
	struct mapping mapping = { region->start, region->end, region->offset, NULL };

	if (region->start >= KERNEL_START)
		return;
	if (!strcmp(region->name, "[vdso]")) {
		mapping.binary = binary_ref(region->end >> 32 ? tracker->vdso : tracker->vdso32);
		mapping.offset = 0;
	} else if (region->inode) {
		mapping.binary = file_binary(tracker, tracked, reader, region);
	}
	if (!mapping.binary) {
		mapping.binary = anon_binary(tracked);
		mapping.offset = region->start;
	}
	processes_map(tracker->processes, tracked->pid, &mapping);
	binary_unref(mapping.binary);
}

/* A process that is gone keeps the place that it had from its parent. */
static void read_place(struct tracker *tracker, pid_t pid)
{
	g_autofree char *lines = proc_read(pid, "cgroup");
	struct place place;

	if (!lines)
		return;
	cgroup_place(lines, &place);
	/* Version 1 shows an exiting process in the root. */
	if (place.container)
		processes_place(tracker->processes, pid, place.container, place.pod);
	g_free(place.container);
	g_free(place.pod);
}

static void scan(struct tracker *tracker, struct tracked *tracked)
{
	pid_t pid = tracked->pid, reader;
	g_autofree char *comm = proc_comm(pid);
	g_autofree char *maps = proc_maps(pid, &reader);
	struct region region;

	tracked->stale = false;
	tracked->ending |= !comm || reader != pid;
	if (!comm)
		return;
	if (!maps && !tracker->warned && (!kill(pid, 0) || errno == EPERM)) {
		log_warning(
			"cannot read the mappings of %s (pid %d), so its code will have no names; "
			"run as root, or with CAP_SYS_PTRACE",
			comm, pid);
		tracker->warned = true;
	}
	processes_name(tracker->processes, pid, comm);
	read_place(tracker, pid);
	for (char *rest = maps; proc_next_region(&rest, &region);)
		add_region(tracker, tracked, reader, &region);
}

void tracker_add(struct tracker *tracker, pid_t pid)
{
	scan(tracker, begin(tracker, pid));
}

void tracker_add_kernel(struct tracker *tracker)
{
	g_autoptr(binary_t) kernel = live_binary(BINARY_KERNEL, "[kernel]");

	processes_map(tracker->processes, KERNEL_PID,
		      &(struct mapping){ KERNEL_START, UINT64_MAX, 0, kernel });
}

static void apply_fork(struct tracker *tracker, const struct change *change)
{
	if (change->pid != change->tid || tracker->follow == FOLLOW_KNOWN)
		return;
	/* The child may be gone too soon to be read itself. */
	if (tracker->follow == FOLLOW_ALL && change->parent && !find(tracker, change->parent))
		tracker_add(tracker, change->parent);

	const struct tracked *parent = find(tracker, change->parent);

	if (!parent && tracker->follow != FOLLOW_ALL)
		return;

	struct tracked *child = begin(tracker, change->pid);

	child->parent = change->parent;
	child->cgroup_id = parent ? parent->cgroup_id : 0;
	child->stale = !parent || parent->stale;
	processes_fork(tracker->processes, change->parent, change->pid);
}

static void apply_exec(struct tracker *tracker, struct tracked *tracked, const char *comm)
{
	/* A thread that execs ends the first one, and takes its place. */
	tracked->ending = tracked->gone = tracked->stale = false;
	g_clear_pointer(&tracked->anon, binary_unref);
	processes_exec(tracker->processes, tracked->pid);
	processes_name(tracker->processes, tracked->pid, comm);
	read_place(tracker, tracked->pid);
}

static void make_stale(void *key G_GNUC_UNUSED, void *tracked, void *data G_GNUC_UNUSED)
{
	((struct tracked *)tracked)->stale = true;
}

void tracker_apply(struct tracker *tracker, const struct change *change)
{
	struct tracked *tracked = find(tracker, change->pid);

	if (change->kind == CHANGE_UNKNOWN)
		g_hash_table_foreach(tracker->by_pid, make_stale, NULL);
	/* A task outside our PID namespace has none. */
	if (change->pid <= 0)
		return;
	if (change->kind == CHANGE_FORK) {
		apply_fork(tracker, change);
		return;
	}
	if (!tracked && change->kind == CHANGE_EXEC && tracker->follow == FOLLOW_ALL)
		tracked = begin(tracker, change->pid);
	if (!tracked)
		return;
	if (change->kind == CHANGE_MAP)
		add_region(tracker, tracked, change->tid, &change->region);
	else if (change->kind == CHANGE_EXEC)
		apply_exec(tracker, tracked, change->name);
	else if (change->kind == CHANGE_NAME && change->tid == change->pid)
		processes_name(tracker->processes, change->pid, change->name);
	else if (change->kind == CHANGE_EXIT && change->tid == change->pid)
		tracked->ending = true;
}

void tracker_expect(struct tracker *tracker, pid_t pid, uint64_t cgroup_id)
{
	struct tracked *tracked = find(tracker, pid);

	if (!tracked || tracked->stale) {
		tracked = tracked ? tracked : begin(tracker, pid);
		scan(tracker, tracked);
	} else if (tracked->cgroup_id != cgroup_id) {
		/* Its threads may be in different cgroups, and take turns. */
		if (tracked->placed == tracker->tidies + 1)
			return;
		read_place(tracker, pid);
		tracked->placed = tracker->tidies + 1;
	}
	tracked->cgroup_id = cgroup_id;
}

static int tidy_one(void *key G_GNUC_UNUSED, void *value, void *data)
{
	struct tracker *tracker = data;
	struct tracked *tracked = value;

	if (tracked->gone) {
		processes_exit(tracker->processes, tracked->pid);
		return true;
	}
	if (tracked->ending || tracker->tidies % TIDIES_PER_CENSUS == 0)
		tracked->gone = kill(tracked->pid, 0) && errno == ESRCH;
	return false;
}

void tracker_tidy(struct tracker *tracker)
{
	tracker->tidies++;
	g_hash_table_foreach_remove(tracker->by_pid, tidy_one, tracker);
	if (files_need_sweep(tracker->files))
		tracker_sweep(tracker);
}

static void keep_files(void *pid, void *value G_GNUC_UNUSED, void *data)
{
	struct tracker *tracker = data;
	const struct process *process = processes_find(tracker->processes, GPOINTER_TO_INT(pid));

	for (uint32_t i = 0; process && i < process->mappings->len; i++)
		files_keep(tracker->files,
			   g_array_index(process->mappings, struct mapping, i).binary);
}

void tracker_sweep(struct tracker *tracker)
{
	g_hash_table_foreach(tracker->by_pid, keep_files, tracker);
	files_sweep(tracker->files);
}
