#pragma once

#include "lookahead.h"

/* The name under which a window's end is tallied. */
static inline const char *window_end_name(enum window_end end)
{
	static const char *const names[NR_WINDOW_ENDS] = {
		[END_NONE] = "none",
		[END_FULL] = "full",
		[END_BUDGET] = "instruction_limit",
		[END_CONDITION] = "unknown_condition",
		[END_TARGET] = "unknown_target",
		[END_STORE] = "unknown_store_address",
		[END_CACHE] = "too_many_stores",
		[END_SYSCALL] = "system_call",
		[END_INSTRUCTION] = "unmodelled_instruction",
		[END_CODE] = "unreadable_code",
		[END_MODE] = "not_64_bit",
	};

	return names[end];
}
