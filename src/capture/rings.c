#include "capture/rings.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#define INSTALLER_STACK_BYTES ((size_t)256 * 1024)

struct ring {
	int fd, map_fd, cpu;
	unsigned long *consumer, *producer; /* a page each; the data follow the producer's */
	unsigned long marked;
	uint64_t next_ns; /* no unread record is earlier */
	pthread_t installer;
	bool installing;
	int install_err;
};

struct rings {
	int map_fd;
	size_t size, page;
	uint32_t nr;
	struct ring rings[];
};

static void *install(void *data)
{
	struct ring *ring = data;

	ring->install_err = bpf_map_update_elem(ring->map_fd, &ring->cpu, &ring->fd, BPF_ANY);
	return NULL;
}

/* Each update of a map of maps waits for an RCU grace period. Threads wait for the same one. */
static void begin_install(struct ring *ring)
{
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, INSTALLER_STACK_BYTES);
	ring->installing = !pthread_create(&ring->installer, &attr, install, ring);
	pthread_attr_destroy(&attr);
	if (!ring->installing)
		install(ring);
}

/* The kernel maps the data twice over, so that no record wraps. */
static size_t producer_bytes(const struct rings *rings)
{
	return rings->page + 2 * rings->size;
}

static int add_ring(struct rings *rings, int cpu, uint32_t nr_possible)
{
	int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "cycbpf_ring", 0, 0, rings->size, NULL);

	if (fd < 0)
		return fd;

	struct ring *ring = &rings->rings[rings->nr++];

	*ring = (struct ring){ .fd = fd, .cpu = cpu };
	ring->consumer = mmap(NULL, rings->page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ring->producer =
		mmap(NULL, producer_bytes(rings), PROT_READ, MAP_SHARED, fd, (off_t)rings->page);
	if (ring->consumer == MAP_FAILED || ring->producer == MAP_FAILED)
		return -errno;
	if (rings->map_fd < 0) {
		const struct bpf_map_create_opts opts = { .sz = sizeof(opts), .inner_map_fd = fd };

		rings->map_fd = bpf_map_create(BPF_MAP_TYPE_ARRAY_OF_MAPS, "cycbpf_rings",
					       sizeof(__u32), sizeof(__u32), nr_possible, &opts);
		if (rings->map_fd < 0)
			return rings->map_fd;
	}
	ring->map_fd = rings->map_fd;
	begin_install(ring);
	return 0;
}

int rings_new(const GArray *cpus, uint32_t nr_possible, uint32_t size, struct rings **out)
{
	struct rings *rings = g_malloc0(sizeof(*rings) + cpus->len * sizeof(struct ring));
	int err = 0;

	rings->map_fd = -1;
	rings->size = size;
	rings->page = getpagesize();
	for (uint32_t i = 0; i < cpus->len && !err; i++)
		err = add_ring(rings, g_array_index(cpus, int, i), nr_possible);
	if (err)
		rings_free(rings);
	else
		*out = rings;
	return err;
}

int rings_ready(struct rings *rings)
{
	int err = 0;

	for (struct ring *ring = rings->rings; ring < rings->rings + rings->nr; ring++) {
		if (ring->installing)
			pthread_join(ring->installer, NULL);
		ring->installing = false;
		err = err ? err : ring->install_err;
	}
	return err;
}

void rings_free(struct rings *rings)
{
	if (!rings)
		return;
	rings_ready(rings);
	for (struct ring *ring = rings->rings; ring < rings->rings + rings->nr; ring++) {
		if (ring->consumer != MAP_FAILED)
			munmap(ring->consumer, rings->page);
		if (ring->producer != MAP_FAILED)
			munmap(ring->producer, producer_bytes(rings));
		close(ring->fd);
	}
	if (rings->map_fd >= 0)
		close(rings->map_fd);
	g_free(rings);
}

int rings_map_fd(const struct rings *rings)
{
	return rings->map_fd;
}

void rings_watch(const struct rings *rings, int epoll_fd)
{
	/* By edge: a ring counts as readable whenever it holds anything. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	for (uint32_t i = 0; i < rings->nr; i++)
		epoll_ctl(epoll_fd, EPOLL_CTL_ADD, rings->rings[i].fd, &event);
}

void rings_mark(struct rings *rings)
{
	for (struct ring *ring = rings->rings; ring < rings->rings + rings->nr; ring++) {
		ring->marked = __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE);
		ring->next_ns = 0;
	}
}

/* Returns the time of the first record left unread, or UINT64_MAX. */
static uint64_t read_ring(const struct rings *rings, struct ring *ring, uint64_t until_ns,
			  record_fn on_record, void *data)
{
	const char *records = (const char *)ring->producer + rings->page;

	for (unsigned long at = *ring->consumer; at != ring->marked;) {
		const char *slot = records + (at & (rings->size - 1));
		uint32_t size = __atomic_load_n((const uint32_t *)slot, __ATOMIC_ACQUIRE);
		const struct record_header *record = (const void *)(slot + BPF_RINGBUF_HDR_SZ);

		if (size & BPF_RINGBUF_BUSY_BIT)
			break;
		if (size >= sizeof(*record)) {
			if (record->time_ns > until_ns)
				return record->time_ns;
			on_record(record, size, data);
		}
		at += BPF_RINGBUF_HDR_SZ + ((size + 7) & ~7UL);
		__atomic_store_n(ring->consumer, at, __ATOMIC_RELEASE);
	}
	return UINT64_MAX;
}

bool rings_read(struct rings *rings, uint64_t until_ns, record_fn on_record, void *data)
{
	bool more = false;

	for (struct ring *ring = rings->rings; ring < rings->rings + rings->nr; ring++) {
		if (ring->next_ns <= until_ns)
			ring->next_ns = read_ring(rings, ring, until_ns, on_record, data);
		more |= ring->next_ns != UINT64_MAX;
	}
	return more;
}
