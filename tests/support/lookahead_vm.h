/* The interpreter built for user space, and ways to compare it with a real CPU. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "lookahead/run.h"

struct vm_registers {
	__u64 value[NR_REGISTERS], unknown[NR_REGISTERS];
	__u64 ip;
	__u64 rflags, known_rflags;
};

static inline __u64 as_rflags(__u64 flags)
{
	return (flags & FLAG_O ? ZYDIS_CPUFLAG_OF : 0) | (flags & FLAG_C ? ZYDIS_CPUFLAG_CF : 0) |
	       (flags & FLAG_S ? ZYDIS_CPUFLAG_SF : 0) | (flags & FLAG_Z ? ZYDIS_CPUFLAG_ZF : 0) |
	       (flags & FLAG_P ? ZYDIS_CPUFLAG_PF : 0);
}

static inline void vm_begin_with(struct vm *vm, const struct vm_registers *registers)
{
	memcpy(vm->value, registers->value, sizeof(registers->value));
	vm_begin(vm, registers->ip, registers->rflags);
}

static inline void vm_save_registers(const struct vm *vm, struct vm_registers *to)
{
	memcpy(to->value, vm->value, sizeof(to->value));
	memcpy(to->unknown, vm->unknown, sizeof(to->unknown));
	to->ip = vm_ip(vm);
	to->rflags = as_rflags(flags_get(vm));
	to->rflags |= ~flags_get(vm) & (FLAG_Z | FLAG_C) ? 0 : ZYDIS_CPUFLAG_PF;
	to->known_rflags = as_rflags(~vm->unknown_flags);
}

/* Whether all that was predicted is so. Prints what is not. */
static inline bool registers_agree(const struct vm_registers *predicted,
				   const struct vm_registers *real)
{
	bool agree = predicted->ip == real->ip &&
		     !((predicted->rflags ^ real->rflags) & predicted->known_rflags);

	if (!agree)
		printf("predicted %llx with flags %llx, but reached %llx with %llx\n",
		       predicted->ip, predicted->rflags & predicted->known_rflags, real->ip,
		       real->rflags & predicted->known_rflags);
	for (int i = 0; i < NR_REGISTERS; i++) {
		if (!((predicted->value[i] ^ real->value[i]) & ~predicted->unknown[i]))
			continue;
		printf("predicted %llx in register %d, but it is %llx\n", predicted->value[i], i,
		       real->value[i]);
		agree = false;
	}
	return agree;
}

/* The text lasts until the next call. */
static inline const char *instruction_text(const void *code, size_t size)
{
	static ZydisDisassembledInstruction insn;

	if (ZYAN_FAILED(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, code, size, &insn)))
		return "(bad)";
	return insn.text;
}
