/* The parts of perf.data that <linux/perf_event.h> does not describe. Little-endian only. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_BYTES 8
#define PERF_PIPE_HEADER_BYTES 16

struct perf_section {
	uint64_t offset, size;
};

/* In pipe mode the header ends after `size`, and all the rest arrives as records. */
struct perf_header {
	char magic[PERF_MAGIC_BYTES];
	uint64_t size;
	uint64_t attr_size; /* of a perf_event_attr and the section of its IDs */
	struct perf_section attrs, data, unused;
	uint64_t features[4]; /* each bit that is set has a section, listed after the data */
};

enum perf_feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_ARCH = 6,
	FEATURE_CPUID = 9,
	FEATURE_EVENT_DESC = 12,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
};

/* Records that perf adds to the kernel's. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED_PADDED = 83,
	RECORD_SIMPLEPERF = 32768, /* and above: `misc` holds the top half of the size */
};

#define EVENT_UPDATE_NAME 2
#define MISC_BUILD_ID_SIZE (1 << 15)

/* The bodies of records. Those that name something are followed by the name. */
struct perf_mmap {
	int32_t pid, tid;
	uint64_t start, size, offset;
};

struct perf_mmap2 {
	struct perf_mmap mmap;
	/* With PERF_RECORD_MISC_MMAP_BUILD_ID; otherwise a device and an inode. */
	uint8_t build_id_size, reserved[3], build_id[20];
	uint32_t prot, flags;
};

struct perf_comm {
	int32_t pid, tid;
};

struct perf_task {
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct perf_build_id {
	int32_t pid;
	uint8_t bytes[20], size, reserved[3];
};
