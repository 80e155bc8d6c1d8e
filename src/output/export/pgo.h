/* One binary's branch and range counts, as the text that optimisers read. */
#pragma once

#include "analysis/analysis.h"

#define PGO_VIEWS (VIEW_BIT(VIEW_BLOCKS) | VIEW_BIT(VIEW_BRANCHES))

enum pgo_format {
	PGO_BOLT,    /* llvm-bolt --pa */
	PGO_AUTOFDO, /* create_gcov --profiler=text */
	PGO_LLVM,    /* llvm-profgen --unsymbolized-profile */
};

/*
 * The analysis holds PGO_VIEWS. Counts are its unbiased flows, scaled so that the binary's branches
 * add up to the number that were sampled.
 */
GBytes *pgo_encode(const struct analysis *analysis, const struct binary *binary,
		   enum pgo_format format);
