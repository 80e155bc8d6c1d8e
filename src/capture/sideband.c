#include "capture/sideband.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "capture/pmu.h"

#define BUFFER_BYTES ((size_t)256 * 1024)
#define MAX_RECORD_BYTES (PATH_MAX + 256)
/* About what one exec writes: its files are opened while it lives, yet not each record wakes us. */
#define WAKE_BYTES 512

struct buffer {
	int cpu, fd;
	struct perf_event_mmap_page *page;
};

struct sideband {
	GArray *buffers;
	GQueue queue;
	uint64_t newest_ns, lost, bytes;
};

/* The kernel's records. Each ends with the IDs of its task, then the time. */
union record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t start, size, offset;
		uint32_t major, minor;
		uint64_t inode, generation;
		uint32_t protection, flags;
		char name[PATH_MAX];
	} map;
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		char name[16];
	} comm;
	struct {
		struct perf_event_header header;
		uint32_t pid, parent, tid;
	} task;
	struct {
		struct perf_event_header header;
		uint64_t id, count;
	} lost;
	uint64_t words[MAX_RECORD_BYTES / sizeof(uint64_t)];
};

static struct perf_event_attr quiet_attr(void)
{
	/* The clock is that of bpf_ktime_get_ns(). */
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY,
					 .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					 .sample_id_all = true,
					 .disabled = true,
					 .exclude_kernel = true,
					 .use_clockid = true,
					 .clockid = CLOCK_MONOTONIC,
					 .watermark = true,
					 .wakeup_watermark = WAKE_BYTES };
}

struct perf_event_attr sideband_attr(void)
{
	struct perf_event_attr attr = quiet_attr();

	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = true;
	return attr;
}

/* The buffer belongs to an idle event on ourselves, to outlive the target's threads and CPUs. */
static int add_buffer(struct sideband *sideband, int cpu)
{
	struct perf_event_attr attr = quiet_attr();
	struct buffer buffer = { .cpu = cpu, .fd = perf_open(&attr, getpid(), cpu, 0) };

	if (buffer.fd < 0)
		return buffer.fd;
	buffer.page = mmap(NULL, getpagesize() + BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			   buffer.fd, 0);
	if (buffer.page == MAP_FAILED) {
		int err = -errno;

		close(buffer.fd);
		return err;
	}
	g_array_append_val(sideband->buffers, buffer);
	return 0;
}

static void clear_buffer(void *data)
{
	struct buffer *buffer = data;

	munmap(buffer->page, getpagesize() + BUFFER_BYTES);
	close(buffer->fd);
}

int sideband_new(const GArray *cpus, struct sideband **out)
{
	struct sideband *sideband = g_new0(struct sideband, 1);
	int err = 0;

	sideband->buffers = g_array_new(false, false, sizeof(struct buffer));
	g_array_set_clear_func(sideband->buffers, clear_buffer);
	for (uint32_t i = 0; i < cpus->len && !err; i++)
		err = add_buffer(sideband, g_array_index(cpus, int, i));
	if (err)
		sideband_free(sideband);
	else
		*out = sideband;
	return err;
}

void sideband_free(struct sideband *sideband)
{
	if (!sideband)
		return;
	g_array_unref(sideband->buffers);
	g_queue_clear_full(&sideband->queue, g_free);
	g_free(sideband);
}

int sideband_attach(struct sideband *sideband, int cpu, int event_fd)
{
	for (uint32_t i = 0; i < sideband->buffers->len; i++) {
		const struct buffer *buffer = &g_array_index(sideband->buffers, struct buffer, i);

		if (buffer->cpu == cpu)
			return ioctl(event_fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fd) ? -errno : 0;
	}
	return -ENODEV;
}

void sideband_watch(const struct sideband *sideband, int epoll_fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	for (uint32_t i = 0; i < sideband->buffers->len; i++)
		epoll_ctl(epoll_fd, EPOLL_CTL_ADD,
			  g_array_index(sideband->buffers, struct buffer, i).fd, &event);
}

static struct change *enqueue(struct sideband *sideband, enum change_kind kind, uint64_t time_ns,
			      const char *name, size_t name_room)
{
	size_t length = strnlen(name, name_room);
	struct change *change = g_malloc0(sizeof(*change) + length + 1);

	change->kind = kind;
	change->time_ns = time_ns;
	memcpy(change->name, name, length);
	sideband->newest_ns = MAX(sideband->newest_ns, time_ns);
	g_queue_push_tail(&sideband->queue, change);
	return change;
}

static void parse(struct sideband *sideband, const union record *record)
{
	uint64_t time_ns = record->words[record->header.size / sizeof(uint64_t) - 1];
	bool exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	struct change *change;

	switch (record->header.type) {
	case PERF_RECORD_MMAP2:
		change = enqueue(sideband, CHANGE_MAP, time_ns, record->map.name, PATH_MAX);
		change->pid = (pid_t)record->map.pid;
		change->tid = (pid_t)record->map.tid;
		change->region =
			(struct region){ .start = record->map.start,
					 .end = record->map.start + record->map.size,
					 .offset = record->map.offset,
					 .device = makedev(record->map.major, record->map.minor),
					 .inode = record->map.inode,
					 .name = change->name };
		break;
	case PERF_RECORD_COMM:
		change = enqueue(sideband, exec ? CHANGE_EXEC : CHANGE_NAME, time_ns,
				 record->comm.name, sizeof(record->comm.name));
		change->pid = (pid_t)record->comm.pid;
		change->tid = (pid_t)record->comm.tid;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		change =
			enqueue(sideband,
				record->header.type == PERF_RECORD_FORK ? CHANGE_FORK : CHANGE_EXIT,
				time_ns, "", 1);
		change->pid = (pid_t)record->task.pid;
		change->tid = (pid_t)record->task.tid;
		change->parent = (pid_t)record->task.parent;
		break;
	case PERF_RECORD_LOST:
		sideband->lost += record->lost.count;
		break;
	default:
		break;
	}
}

static void copy_out(const struct buffer *buffer, uint64_t at, void *to, size_t size)
{
	const char *data = (const char *)buffer->page + getpagesize();
	size_t start = at % BUFFER_BYTES, first = MIN(size, BUFFER_BYTES - start);

	memcpy(to, data + start, first);
	memcpy((char *)to + first, data, size - first);
}

static void read_buffer(struct sideband *sideband, struct buffer *buffer)
{
	uint64_t head = __atomic_load_n(&buffer->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = buffer->page->data_tail;
	/* The kernel owns up to a loss only with its next record, which may never come. */
	bool full = head - tail > BUFFER_BYTES - MAX_RECORD_BYTES;
	union record record;

	sideband->bytes += head - tail;
	for (; tail < head; tail += record.header.size) {
		copy_out(buffer, tail, &record.header, sizeof(record.header));
		if (record.header.size < sizeof(record.lost) || record.header.size > sizeof(record))
			break;
		copy_out(buffer, tail, &record, record.header.size);
		parse(sideband, &record);
	}
	__atomic_store_n(&buffer->page->data_tail, head, __ATOMIC_RELEASE);
	if (full || tail != head) {
		const struct change *last = g_queue_peek_tail(&sideband->queue);

		enqueue(sideband, CHANGE_UNKNOWN, last ? last->time_ns : 0, "", 1);
	}
}

static int by_time(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
	uint64_t first = ((const struct change *)a)->time_ns;
	uint64_t second = ((const struct change *)b)->time_ns;

	return (first > second) - (first < second);
}

uint64_t sideband_read(struct sideband *sideband)
{
	uint32_t before = sideband->queue.length;

	for (uint32_t i = 0; i < sideband->buffers->len; i++)
		read_buffer(sideband, &g_array_index(sideband->buffers, struct buffer, i));
	if (sideband->queue.length != before)
		g_queue_sort(&sideband->queue, by_time, NULL);
	return sideband->newest_ns;
}

const struct change *sideband_first(struct sideband *sideband)
{
	return g_queue_peek_head(&sideband->queue);
}

void sideband_drop_first(struct sideband *sideband)
{
	g_free(g_queue_pop_head(&sideband->queue));
}

uint64_t sideband_take_wakeups(struct sideband *sideband)
{
	uint64_t wakeups = sideband->bytes / WAKE_BYTES;

	sideband->bytes %= WAKE_BYTES;
	return wakeups;
}

uint64_t sideband_take_lost(struct sideband *sideband)
{
	uint64_t lost = sideband->lost;

	sideband->lost = 0;
	return lost;
}
