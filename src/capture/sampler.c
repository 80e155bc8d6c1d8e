#include "capture/sampler.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/cpus.h"

#define INITIAL_PID_NAMESPACE 0xeffffffcU
#define RING_BYTES (256U << 10)
#define LARGE_RING_BYTES (2U << 20) /* for a rate that the budget does not hold down */
#define BUDGETED_HZ 2000

struct sampler {
	struct sampler_settings settings;
	struct rings *rings;
	struct bpf_object *object;
	int cpus_fd;
	uint32_t nr_cpus;
	volatile struct sampler_cpu *cpus;
	uint64_t charged_ns;
};

#define for_each_cpu(cpu, sampler)                                                                 \
	for (volatile struct sampler_cpu *cpu = (sampler)->cpus;                                   \
	     cpu < (sampler)->cpus + (sampler)->nr_cpus; cpu++)

G_GNUC_PRINTF(2, 0)
static int print_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
	return level != LIBBPF_DEBUG && log_is_verbose() ? vfprintf(stderr, format, args) : 0;
}

static uint32_t own_pid_namespace(void)
{
	struct stat status;

	if (stat("/proc/self/ns/pid", &status) || status.st_ino == INITIAL_PID_NAMESPACE)
		return 0;
	return status.st_ino;
}

/* Mapped, because a CPU that is in a map system call skips its samples. */
static int map_counters(struct sampler *sampler)
{
	const struct bpf_map_create_opts opts = { .sz = sizeof(opts), .map_flags = BPF_F_MMAPABLE };
	int nr = libbpf_num_possible_cpus();

	if (nr < 0)
		return nr;
	sampler->cpus_fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "cycbpf_cpus", sizeof(__u32),
					  sizeof(struct sampler_cpu), nr, &opts);
	if (sampler->cpus_fd < 0)
		return sampler->cpus_fd;

	void *cpus = mmap(NULL, nr * sizeof(struct sampler_cpu), PROT_READ | PROT_WRITE, MAP_SHARED,
			  sampler->cpus_fd, 0);

	if (cpus == MAP_FAILED)
		return -errno;
	sampler->cpus = cpus;
	sampler->nr_cpus = nr;
	return 0;
}

int sampler_new(const struct capture_opts *opts, struct sampler **out)
{
	struct sampler *sampler = g_new0(struct sampler, 1);
	g_autoptr(GArray) present = cpus_present();
	bool fast = opts->frequency_hz > BUDGETED_HZ || opts->period || opts->event;
	uint32_t ring_bytes = fast ? LARGE_RING_BYTES : RING_BYTES;

	libbpf_set_print(print_libbpf);
	sampler->cpus_fd = -1;
	sampler->settings = (struct sampler_settings){ .pid_namespace = own_pid_namespace(),
						       .wake_bytes = ring_bytes / 3,
						       .kernel = opts->kernel,
						       .callers = opts->callers };

	int err = map_counters(sampler);

	if (!err)
		err = rings_new(present, sampler->nr_cpus, ring_bytes, &sampler->rings);
	if (err)
		sampler_free(sampler);
	else
		*out = sampler;
	return err;
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	rings_free(sampler->rings);
	if (sampler->cpus)
		munmap((void *)sampler->cpus, sampler->nr_cpus * sizeof(struct sampler_cpu));
	if (sampler->cpus_fd >= 0)
		close(sampler->cpus_fd);
	g_free(sampler);
}

int sampler_load(struct sampler *sampler, struct bpf_object_skeleton *skeleton)
{
	struct bpf_object *object = *skeleton->obj;
	int err =
		bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.sampler"),
					   &sampler->settings, sizeof(sampler->settings));

	if (!err)
		err = bpf_map__reuse_fd(bpf_object__find_map_by_name(object, "sampler_cpus"),
					sampler->cpus_fd);
	if (!err)
		err = bpf_map__reuse_fd(bpf_object__find_map_by_name(object, "rings"),
					rings_map_fd(sampler->rings));
	if (!err)
		err = bpf_object__load_skeleton(skeleton);
	sampler->object = object;
	return err ? err : rings_ready(sampler->rings);
}

struct rings *sampler_rings(struct sampler *sampler)
{
	return sampler->rings;
}

void sampler_stretch(struct sampler *sampler, double stretch, uint64_t until_ns)
{
	for_each_cpu(cpu, sampler) {
		cpu->stretch = (uint64_t)(stretch * STRETCH_ONE);
		cpu->stretch_until_ns = until_ns;
	}
}

void sampler_set_clock_use(struct sampler *sampler, enum clock_use use)
{
	for_each_cpu(cpu, sampler)
		cpu->clock_use = use;
}

static int allow(struct sampler *sampler, enum task_filter filter, const char *map, int key,
		 int value)
{
	for_each_cpu(cpu, sampler)
		cpu->filter = filter;
	return bpf_map_update_elem(bpf_object__find_map_fd_by_name(sampler->object, map), &key,
				   &value, BPF_ANY);
}

int sampler_only_cgroup(struct sampler *sampler, int cgroup_fd)
{
	return allow(sampler, FILTER_CGROUP, "target_cgroup", 0, cgroup_fd);
}

int sampler_only_pids(struct sampler *sampler, const GArray *pids)
{
	int err = 0;

	for (uint32_t i = 0; i < pids->len && !err; i++)
		err = allow(sampler, FILTER_PIDS, "target_pids", g_array_index(pids, pid_t, i), 1);
	return err;
}

void sampler_charge(struct sampler *sampler, uint64_t ns)
{
	sampler->charged_ns += ns;
}

void sampler_count(const struct sampler *sampler, struct sampler_cpu *total)
{
	*total = (struct sampler_cpu){ .extra_ns = sampler->charged_ns };
	for_each_cpu(cpu, sampler) {
		total->user_ns += cpu->user_ns;
		total->kernel_ns += cpu->kernel_ns;
		total->switches += cpu->switches;
		total->extra_interrupts += cpu->extra_interrupts;
		total->extra_ns += cpu->extra_ns;
		for (int pace = 0; pace < NR_PACES; pace++) {
			total->ticks[pace] += cpu->ticks[pace];
			total->ticked[pace] += cpu->ticked[pace];
			total->taken_ns[pace] += cpu->taken_ns[pace];
		}
		for (int loss = 0; loss < NR_LOSSES; loss++)
			total->lost[loss] += cpu->lost[loss];
	}
}

void sampler_reset(struct sampler *sampler)
{
	for_each_cpu(cpu, sampler)
		*cpu = (struct sampler_cpu){ 0 };
	sampler->charged_ns = 0;
}

const volatile struct sampler_cpu *sampler_cpu(const struct sampler *sampler, int cpu)
{
	return &sampler->cpus[(uint32_t)cpu < sampler->nr_cpus ? cpu : 0];
}
