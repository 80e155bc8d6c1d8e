/* What the rows of every view have in common. */
#pragma once

#include "analysis/figure.h"
#include "binary/binary.h"

enum view {
	VIEW_BLOCKS,
	VIEW_LOOPS,
	VIEW_CYC_HIST,
	VIEW_FUNCTIONS,
	VIEW_BRANCHES,
	VIEW_HISTORY,
	NR_VIEWS,
};

#define VIEW_BIT(view) (1U << (view))

struct place {
	const struct binary *binary;
	const struct function *function; /* or NULL */
	uint64_t address;
};

/* The first member of each view's row. Pointers are the profile's; strings may be NULL. */
struct row {
	struct place place; /* a block's start, a loop's header, a branch's source */
	const char *container, *pod, *core_type;
	struct figure share; /* a percentage */
};

/* A row of an array whose type is not known here. */
static inline void *row_at(const GArray *rows, uint32_t index)
{
	return rows->data + (size_t)index * g_array_get_element_size((GArray *)rows);
}
