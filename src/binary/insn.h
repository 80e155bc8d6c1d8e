/* Machine instructions, as far as control flow and listings need them. */
#pragma once

#include "binary/binary.h"

enum insn_flow {
	FLOW_NEXT,
	FLOW_CONDITIONAL, /* to target, or on to the next */
	FLOW_JUMP,
	FLOW_INDIRECT_JUMP,
	FLOW_CALL, /* target is 0 if it is indirect */
	FLOW_RETURN,
	FLOW_STOP, /* a trap, or bytes that do not decode */
};

struct insn {
	uint64_t address, target;
	uint8_t length;
	enum insn_flow flow;
};

/* All of a function's instructions in order, as struct insn. Empty without code. Caller frees. */
GArray *insn_decode_function(enum arch arch, const struct function *function);

/* Writes the assembly text of one of those instructions. */
void insn_format(enum arch arch, const struct function *function, const struct insn *insn,
		 char *text, size_t size);
