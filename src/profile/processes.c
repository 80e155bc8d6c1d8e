#include "profile/processes.h"

struct processes {
	GHashTable *by_pid;
	uint64_t last_version;
};

static void clear_mapping(void *mapping)
{
	binary_unref(((struct mapping *)mapping)->binary);
}

static void process_free(void *data)
{
	struct process *process = data;

	g_array_unref(process->mappings);
	g_free(process->comm);
	g_free(process->container);
	g_free(process->pod);
	g_free(process);
}

struct processes *processes_new(void)
{
	struct processes *processes = g_new0(struct processes, 1);

	processes->by_pid = g_hash_table_new_full(NULL, NULL, NULL, process_free);
	return processes;
}

void processes_free(struct processes *processes)
{
	if (!processes)
		return;
	g_hash_table_unref(processes->by_pid);
	g_free(processes);
}

const struct process *processes_find(const struct processes *processes, pid_t pid)
{
	return g_hash_table_lookup(processes->by_pid, GINT_TO_POINTER(pid));
}

uint64_t processes_version(const struct processes *processes)
{
	return processes->last_version;
}

/* The process, made if need be, that the caller is about to change. */
static struct process *change(struct processes *processes, pid_t pid)
{
	struct process *process = (struct process *)processes_find(processes, pid);

	if (!process) {
		process = g_new0(struct process, 1);
		process->pid = pid;
		process->mappings = g_array_new(false, false, sizeof(struct mapping));
		g_array_set_clear_func(process->mappings, clear_mapping);
		g_hash_table_insert(processes->by_pid, GINT_TO_POINTER(pid), process);
	}
	process->version = ++processes->last_version;
	return process;
}

/* The index of the first mapping that ends above the address. */
static uint32_t first_ending_after(const GArray *mappings, uint64_t runtime_addr)
{
	uint32_t low = 0, high = mappings->len;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (g_array_index(mappings, struct mapping, middle).end > runtime_addr)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct mapping *process_mapping(const struct process *process, uint64_t runtime_addr)
{
	uint32_t at = first_ending_after(process->mappings, runtime_addr);

	if (at == process->mappings->len)
		return NULL;

	const struct mapping *mapping = &g_array_index(process->mappings, struct mapping, at);

	return mapping->start <= runtime_addr ? mapping : NULL;
}

/* Makes sure that no mapping spans the address, and returns the index of the first above it. */
static uint32_t split_at(GArray *mappings, uint64_t runtime_addr)
{
	uint32_t at = first_ending_after(mappings, runtime_addr);

	if (at == mappings->len ||
	    g_array_index(mappings, struct mapping, at).start >= runtime_addr)
		return at;

	struct mapping *low = &g_array_index(mappings, struct mapping, at);
	struct mapping high = { runtime_addr, low->end, low->offset + (runtime_addr - low->start),
				binary_ref(low->binary) };

	low->end = runtime_addr;
	g_array_insert_val(mappings, at + 1, high);
	return at + 1;
}

void processes_map(struct processes *processes, pid_t pid, const struct mapping *mapping)
{
	if (mapping->start >= mapping->end)
		return;

	GArray *mappings = change(processes, pid)->mappings;
	uint32_t first = split_at(mappings, mapping->start);
	uint32_t after = split_at(mappings, mapping->end);

	binary_ref(mapping->binary);
	if (after > first)
		g_array_remove_range(mappings, first, after - first);
	g_array_insert_vals(mappings, first, mapping, 1);
}

static void set_text(char **field, const char *text)
{
	char *old = *field;

	*field = g_strdup(text);
	g_free(old);
}

void processes_name(struct processes *processes, pid_t pid, const char *comm)
{
	set_text(&change(processes, pid)->comm, comm);
}

void processes_place(struct processes *processes, pid_t pid, const char *container, const char *pod)
{
	struct process *process = change(processes, pid);

	set_text(&process->container, container);
	set_text(&process->pod, pod);
}

void processes_fork(struct processes *processes, pid_t parent, pid_t child)
{
	if (parent == child)
		return;
	processes_exit(processes, child);

	const struct process *original = processes_find(processes, parent);

	if (!original)
		return;
	processes_name(processes, child, original->comm);
	processes_place(processes, child, original->container, original->pod);
	for (uint32_t i = 0; i < original->mappings->len; i++)
		processes_map(processes, child,
			      &g_array_index(original->mappings, struct mapping, i));
}

void processes_exec(struct processes *processes, pid_t pid)
{
	g_array_set_size(change(processes, pid)->mappings, 0);
}

void processes_exit(struct processes *processes, pid_t pid)
{
	processes->last_version++;
	g_hash_table_remove(processes->by_pid, GINT_TO_POINTER(pid));
}
