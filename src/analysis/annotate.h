/* A function's instructions and source, with what the profile says of each. */
#pragma once

#include "analysis/analysis.h"
#include "binary/insn.h"

/* What the analysis must hold. The profile should be resolved with WANT_ALL. */
#define ANNOTATE_VIEWS                                                                             \
	(VIEW_BIT(VIEW_BLOCKS) | VIEW_BIT(VIEW_LOOPS) | VIEW_BIT(VIEW_FUNCTIONS) |                 \
	 VIEW_BIT(VIEW_BRANCHES))

struct annotated_insn {
	struct row row; /* share: the time spent at this instruction */
	enum insn_flow flow;
	uint64_t target;		/* of a direct jump or call, or 0 */
	const char *text;		/* assembly; NULL without the code */
	const struct source_line *line; /* or NULL */
	const char *source;		/* that line as in its file (not yet printable), or NULL */
	const struct source_line *own_line; /* as own_line() finds it, with its callee and text */
	const char *callee, *own_source;
	uint64_t count; /* passes seen in windows */
	double heat;	/* passes, as a fraction of the function's most passed */
	struct figure executions, ipc;
	/* Of the blocks that end here, and the jump from here. */
	struct figure cycles, taken_share, mispredicted_share;
	const struct loop_row *loop; /* that has its header here, or NULL */
};

struct annotation {
	struct row row; /* the function and its share */
	/* struct annotated_insn, by address. Without the code, only the places that were seen. */
	GArray *insns;
	GPtrArray *loops;    /* const struct loop_row, outer before inner */
	GPtrArray *branches; /* const struct branch_row: the taken branches from this function */
	GStringChunk *texts; /* private */
};

/* Sorts an analysis's rows by function once, and keeps source files, for many annotations. */
struct annotator *annotator_new(const struct analysis *analysis);
void annotator_free(struct annotator *annotator);

/* A line of a source file, not yet printable. NULL past its end, or if it is no fit file. */
const char *annotator_source(struct annotator *annotator, const char *file, uint32_t line);

/* Of the function that holds a place; NULL if none does. The annotator must outlive it. */
struct annotation *annotation_new(struct annotator *annotator, const struct place *place);
void annotation_free(struct annotation *annotation);
