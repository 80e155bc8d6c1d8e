/* From an instruction as Zydis describes it to the form that the interpreter executes. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>

#include "lookahead.h"

/* A micro-op that ends the window. */
struct form form_stop(enum window_end why);

/*
 * Translates an instruction whose register fields and displacement only stand for any others.
 * Returns false if the effects of such instructions cannot be bounded.
 */
bool form_translate(const ZydisDecodedInstruction *insn, const ZydisDecodedOperand *operands,
		    struct form *form);
