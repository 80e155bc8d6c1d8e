/* What is known about a binary's code. Private to src/binary. */
#pragma once

#include "base/table.h"
#include "binary/binary.h"

#define MAX_SEGMENTS 256
#define MAX_FUNCTION_SIZE (1U << 30)
#define MAX_CODE_SIZE (4U << 20)
#define MAX_NAME_LENGTH 4096
#define MAX_INLINE_DEPTH 128

struct segment {
	uint64_t offset, address, size;
	bool executable;
};

/* Row i covers the code from starts[i], counted from the function's address, to the next row. */
struct line_table {
	uint32_t nr_calls, nr_rows;
	uint32_t *starts;
	/* The inlined calls, each after its own caller, then the rows. No file: no line. */
	struct source_line *lines;
};

struct known_function {
	struct function function;
	struct line_table table;
	unsigned int sought; /* enum resolve_want: what was looked for, whether or not it exists */
	uint64_t used_ns;    /* when a request last named it; 0 if it came from another copy */
};

struct image {
	gatomicrefcount references; /* of the binary */
	bool found;
	/*
	 * Tells different code under one build ID or path apart; 0 if unknown. For the kernel it is
	 * the address of _text, which differs from boot to boot.
	 */
	uint64_t fingerprint;
	GArray *segments;      /* struct segment */
	GPtrArray *functions;  /* struct known_function, ascending and disjoint */
	GStringChunk *strings; /* of the functions */

	/* What resolving remembers from one time to the next. */
	bool saved; /* it was loaded from a .cyc file */
	bool searched;
	bool unreadable;       /* do not try again */
	unsigned int given_up; /* enum resolve_want: nor try these */
	struct table misses;   /* offsets that lie in no function */
	size_t kept_bytes;     /* the size after the last trimming */
	struct jit_map *jit_map;
};

struct image *image_new(void);
void image_free(struct image *image);

/* The image's own copy of a string, which may be NULL. */
const char *image_string(struct image *image, const char *text);
/* The same for a name from outside, which is cut to MAX_NAME_LENGTH and made printable. */
const char *image_name(struct image *image, const char *text);

/* Adds a function above all the others. The image will free its code and its table's arrays. */
struct known_function *image_append(struct image *image, const struct function *function);
/* The index of the first function that ends above the address. */
uint32_t image_search(const struct image *image, uint64_t address);
struct known_function *image_function(const struct image *image, uint64_t address);
const struct segment *image_segment(const struct image *image, uint64_t offset);

/* Whether the two give different names or code to any one address. */
bool image_contradicts(const struct image *a, const struct image *b);
/* Where the two differ, a function with a name wins; of two, that of `from` if it overrules. */
void image_absorb(struct image *into, const struct image *from, bool overrules);

/* Once the image has grown large, forgets the functions that were last used before this time. */
void image_trim(struct image *image, uint64_t before_ns);
