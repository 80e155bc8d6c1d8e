/* Which micro-op models which instruction. */
#pragma once

#include <Zydis/Zydis.h>

#include "lookahead.h"

enum quirk {
	MODEL_CANCELS = 1 << 0,		/* see LAYOUT_CANCELS */
	MODEL_NEEDS_IMMEDIATE = 1 << 1, /* its other forms are not modelled */
	MODEL_MERGES = 1 << 2,		/* the SSE form keeps a part of its destination */
	MODEL_LOAD_CLEARS = 1 << 3,	/* but not when it reads memory */
	MODEL_SWAPS = 1 << 4,		/* a and b */
};

struct model {
	__u8 op;      /* enum op; OP_UNDECODED if the instruction is not modelled */
	__u8 quirks;  /* enum quirk */
	__u16 detail; /* as in struct action; for mask instructions, their width in bits */
};

extern const struct model vector_models[];

struct model model_of(const ZydisDecodedInstruction *insn);
