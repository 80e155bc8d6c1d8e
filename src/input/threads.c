#include "input/threads.h"

static int look_up(GHashTable *table, pid_t id)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(table, GINT_TO_POINTER(id)));
}

/* 0 is the same as absent. */
static void set(GHashTable *table, pid_t id, int value)
{
	if (value)
		g_hash_table_insert(table, GINT_TO_POINTER(id), GINT_TO_POINTER(value));
	else
		g_hash_table_remove(table, GINT_TO_POINTER(id));
}

void threads_init(struct threads *threads, struct processes *processes)
{
	*threads = (struct threads){
		.processes = processes,
		.pids = g_hash_table_new(NULL, NULL),
		.counts = g_hash_table_new(NULL, NULL),
	};
}

void threads_deinit(struct threads *threads)
{
	g_hash_table_unref(threads->pids);
	g_hash_table_unref(threads->counts);
}

pid_t threads_pid(const struct threads *threads, pid_t tid)
{
	return look_up(threads->pids, tid);
}

static void add_thread(struct threads *threads, pid_t pid, pid_t tid)
{
	if (pid <= 0 || threads_pid(threads, tid) == pid)
		return;
	threads_exit(threads, tid);
	set(threads->pids, tid, pid);
	set(threads->counts, pid, look_up(threads->counts, pid) + 1);
}

void threads_name(struct threads *threads, pid_t pid, pid_t tid, const char *comm, bool exec)
{
	add_thread(threads, pid, tid);

	const struct process *process = processes_find(threads->processes, pid);

	if (pid == tid || !process || !process->comm)
		processes_name(threads->processes, pid, comm);
	if (exec)
		processes_exec(threads->processes, pid);
}

void threads_fork(struct threads *threads, pid_t pid, pid_t tid, pid_t parent_pid)
{
	add_thread(threads, pid, tid);
	if (pid == tid)
		processes_fork(threads->processes, parent_pid, pid);
}

void threads_exit(struct threads *threads, pid_t tid)
{
	pid_t pid = threads_pid(threads, tid);

	if (!pid)
		return;
	set(threads->pids, tid, 0);
	set(threads->counts, pid, look_up(threads->counts, pid) - 1);
	if (look_up(threads->counts, pid))
		return;

	pid_t *oldest = &threads->ended[threads->nr_ended++ % LINGERING_PROCESSES];

	/* Its PID may be in use again. */
	if (*oldest && !look_up(threads->counts, *oldest))
		processes_exit(threads->processes, *oldest);
	*oldest = pid;
}
