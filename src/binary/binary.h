/*
 * A file of code (or the kernel, the vDSO, or a process's JIT code) and what is known about its
 * sampled functions. Once resolved, a binary answers every question from memory, so that a saved
 * profile gives the same views as a live one.
 *
 * An "offset" is a position in the file. An "address" is what objdump shows, or the offset where
 * the file was not found. For BINARY_UNKNOWN and BINARY_ANON both are the run-time address; for
 * BINARY_KERNEL the offset is its low 48 bits.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define BUILD_ID_MAX 20

/* These two enums are saved in .cyc files: only append. */
enum binary_kind {
	BINARY_UNKNOWN,
	BINARY_FILE,
	BINARY_VDSO,
	BINARY_KERNEL,
	BINARY_ANON
};
enum arch {
	ARCH_UNKNOWN,
	ARCH_X86_64,
	ARCH_X86_32,
	ARCH_ARM64
};

struct build_id {
	uint8_t size; /* 0 if unknown */
	uint8_t bytes[BUILD_ID_MAX];
};

struct function {
	uint64_t address, size;
	const char *name;      /* demangled; NULL if only the unwind tables tell of the function */
	const char *link_name; /* as in the symbol table, or NULL */
	const uint8_t *code;   /* size bytes, or NULL */
};

struct source_line {
	const char *file;
	uint32_t line;
	const char *inlined;		  /* the inlined function that holds the line, or NULL */
	const struct source_line *caller; /* where that function was inlined */
};

struct image;

struct binary {
	enum binary_kind kind;
	enum arch arch;
	char *path; /* as the profiled process saw it, or "[kernel]", "[vdso]" and the like */
	struct build_id build_id;
	bool live; /* from the running system, so that its kernel, vDSO and processes are ours */
	int fd;	   /* the very file that was mapped, or -1; closed with the binary */
	pid_t pid; /* BINARY_ANON: the process. Otherwise 0, or one that mapped the file */
	struct image *image; /* private: what has been resolved */
};

typedef struct binary binary_t; /* for g_autoptr() */

enum resolve_want {
	WANT_LINES = 1 << 0,
	WANT_INLINES = 1 << 1,
	WANT_CODE = 1 << 2,
	WANT_ALL = WANT_LINES | WANT_INLINES | WANT_CODE,
};

struct resolve_opts {
	unsigned int want; /* enum resolve_want; function names and bounds always come */
	char **files;	   /* --binary, ending with NULL; may be NULL */
	const char *symfs; /* may be NULL */
	/* The files are offered to another profile too, so one that is not used is no mistake. */
	bool files_are_shared;
};

struct resolve_request {
	struct binary *binary;
	const uint64_t *offsets; /* ascending and distinct */
	size_t nr_offsets;
};

/* Binaries are reference-counted. */
struct binary *binary_new(enum binary_kind kind, const char *path);
struct binary *binary_ref(struct binary *binary);
void binary_unref(struct binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(binary_t, binary_unref)

/*
 * Marks a binary as live and mapped by this process, as our /proc numbers it. Call it while the
 * process runs: for BINARY_ANON it holds on to the folder of the process's perf-PID.map.
 */
void binary_set_process(struct binary *binary, pid_t pid);

/* Says where a recording's kernel had _text, so that names can be taken from another boot. */
void binary_set_kernel_text(struct binary *binary, uint64_t runtime_addr);

/* Equal but for trailing zeros, with which old recordings pad an ID to 20 bytes. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* In hexadecimal; empty if unknown. Caller frees. */
char *build_id_text(const struct build_id *id);

/*
 * Finds each binary and learns the functions that hold the offsets. What is already known is not
 * read again. A binary that cannot be read only stays without names. Fails on a bad option.
 * A live binary forgets, once it has grown large, what no request has named for some minutes.
 */
int binaries_resolve(const struct resolve_request *requests, size_t nr,
		     const struct resolve_opts *opts);

/* Whether two binaries hold the same code. Binaries that do have equal hashes. */
bool binary_same(const struct binary *a, const struct binary *b);
unsigned int binary_hash(const struct binary *binary);
/* Adds to `into` what is known about `from`, which is the same code. */
void binary_absorb(struct binary *into, const struct binary *from);

/* Results belong to the binary, and last until it next resolves or absorbs. NULL if unknown. */
bool binary_found(const struct binary *binary);
uint64_t binary_address(const struct binary *binary, uint64_t offset);
const struct function *binary_function(const struct binary *binary, uint64_t address);
const struct source_line *binary_line(const struct binary *binary, uint64_t address);
/* The address of the first PT_LOAD, and of the first executable one. */
uint64_t binary_load_address(const struct binary *binary);
uint64_t binary_code_address(const struct binary *binary);

/*
 * The binary as a protobuf message, holding only the functions at these offsets, and back.
 * Unpacking trusts nothing, makes names printable, and fails silently: with -ENOTSUP if the
 * message is from a newer version, and otherwise with -EINVAL.
 */
GBytes *binary_pack(const struct resolve_request *request, bool with_code);
int binary_unpack(const uint8_t *data, size_t size, struct binary **out);
