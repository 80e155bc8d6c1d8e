/* Which micro-op models which instruction. */
#pragma once

#include <Zydis/Zydis.h>

#include "lookahead.h"

struct model {
	__u8 op;      /* enum op; OP_UNDECODED if the instruction is not modelled */
	__u8 layout;  /* LAYOUT_CANCELS or 0 */
	__u16 detail; /* as in struct action */
};

struct model model_of(const ZydisDecodedInstruction *insn);
