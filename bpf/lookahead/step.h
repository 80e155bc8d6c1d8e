/* Interprets one instruction. Functions here return non-zero once the window has ended. */
#pragma once

#include "decode.h"
#include "integer.h"
#include "strings.h"
#include "vector.h"

#define TRAITS_RARE (TRAIT_HIGH_BYTE | TRAIT_FS | TRAIT_GS | TRAIT_ADDRESS_32)

VM_GLOBAL int prepare_rare_operands(struct vm *vm, __u64 traits)
{
	if (!vm)
		return 0;
	if (traits & TRAIT_ADDRESS_32)
		vm->value[SLOT_ADDRESS] = (__u32)vm->value[SLOT_ADDRESS];
	if (traits & TRAIT_FS)
		vm->value[SLOT_ADDRESS] += vm->value[SLOT_FS];
	if (traits & TRAIT_GS)
		vm->unknown[SLOT_ADDRESS] = ~0ULL;
	if (traits & TRAIT_HIGH_BYTE) {
		for (__u32 i = 0; i < 4; i++) {
			vm->value[SLOT_AH + i] = vm->value[i] >> 8;
			vm->unknown[SLOT_AH + i] = vm->unknown[i] >> 8;
		}
	}
	return 0;
}

VM_INLINE void write_back_high_byte(struct vm *vm, __u8 slot)
{
	if (slot / 4 != SLOT_AH / 4)
		return;
	vm_write(vm, slot & 3, 0xff00, vm->value[slot] << 8, vm->unknown[slot] << 8);
}

VM_GLOBAL int write_back_high_bytes(struct vm *vm, __u64 to, __u64 also)
{
	if (!vm)
		return 0;
	write_back_high_byte(vm, also);
	write_back_high_byte(vm, to);
	return 0;
}

VM_INLINE void prepare_operands(struct vm *vm, const struct uop *uop, __u64 traits)
{
	/* Unknown bits spread upward in a sum, so those of a 32-bit lea need not spoil it. */
	__u64 unknown = vm->unknown[uop->base] | vm->unknown[uop->index];

	vm->value[SLOT_ADDRESS] = vm->value[uop->base] +
				  (vm->value[uop->index] << uop->scale_bits) + uop->displacement;
	vm->unknown[SLOT_ADDRESS] = unknown |= -unknown;
	if (UNLIKELY(traits & TRAITS_RARE)) {
		prepare_rare_operands(vm, traits);
		unknown = vm->unknown[SLOT_ADDRESS];
	}
	if (!(traits & TRAIT_LOAD))
		return;
	if (LIKELY(!unknown))
		vm->value[SLOT_MEMORY] =
			memory_load(vm, vm->value[SLOT_ADDRESS], uop->action.memory_size, &unknown);
	vm->unknown[SLOT_MEMORY] = spread_any(unknown);
}

/* Tells counters.h of a constant being added to a value. */
VM_GLOBAL int watch_step(struct vm *vm)
{
	if (!vm)
		return 0;

	const struct uop *uop = vm_current(vm);
	const struct action *action = &uop->action;
	__u64 mask = width_mask(action->spare_bits);
	__s64 stride;
	__u8 slot;

	if (action->op == OP_ADD && (action->b == SLOT_IMMEDIATE || action->b == SLOT_ONE)) {
		slot = action->a;
		stride = action->detail ? -vm->value[action->b] : vm->value[action->b];
	} else if (action->a == SLOT_ADDRESS && uop->index == SLOT_ZERO &&
		   uop->base < NR_REGISTERS) {
		slot = uop->base;
		stride = uop->displacement;
	} else {
		return 0;
	}
	if (action->size >= 4 && action->to != SLOT_DISCARD && action->to != SLOT_RSP &&
	    slot != SLOT_RSP && !(vm->unknown[slot] & mask))
		counters_on_step(&vm->counters, vm_ip(vm) - uop->length, vm->value[slot], stride,
				 action->spare_bits);
	return 0;
}

VM_GLOBAL int watch_branch(struct vm *vm, int taken)
{
	if (!vm)
		return 0;

	const struct uop *uop = vm_current(vm);

	return counters_on_branch(&vm->counters, vm_ip(vm) - uop->length, taken,
				  vm->unknown_flags & FLAG_DIFFERENCE ? 0 : vm->result,
				  uop->action.detail >> FLAG_Z & 1);
}

/* Sums are done at the top of the word, where carry and sign are the same for every width. */
VM_INLINE __u64 add(struct vm *vm, const struct action *action, __u64 a, __u64 b, __u64 unknown)
{
	__u64 spare = action->spare_bits, invert = -(__u64)action->detail;

	a <<= spare;
	b = b << spare ^ invert;

	__u64 sum = a + b - invert, carries = carries_of(a, b, sum) ^ invert;
	__u64 old_unknown = vm->unknown_flags;

	if (UNLIKELY(action->traits & TRAIT_KEEPS_CARRY))
		carries ^= spread_sign(carries ^ vm->carries);
	flags_set_lazily(vm, (__s64)sum >> spare, carries, unknown << spare);
	if (UNLIKELY(action->traits & TRAIT_KEEPS_CARRY))
		vm->unknown_flags |= old_unknown & FLAG_C;
	return sum >> spare;
}

VM_INLINE __u64 logic(struct vm *vm, const struct action *action, __u64 a, __u64 b, __u64 unknown)
{
	__u64 detail = action->detail, spare = action->spare_bits;
	__u64 result = (a & b & spread_sign(detail << 63)) | ((a ^ b) & spread_sign(detail << 62));

	flags_set_lazily(vm, sign_extend(result, spare), 0, unknown << spare);
	return result;
}

/* Takes back the instruction that ended the window, as far as the window shows it. */
VM_INLINE int give_up(struct vm *vm, const struct uop *uop, __u32 why)
{
	vm->value[SLOT_IP] -= uop->length;
	return vm_end(vm, why);
}

VM_INLINE int take_branch(struct vm *vm, const struct uop *uop, __u64 target)
{
	struct taken_branch *branch = &vm->branches[vm->nr_branches % LOOKAHEAD_BRANCHES];

	branch->from = vm_ip(vm) - uop->length;
	branch->to = vm->value[SLOT_IP] = target;
	vm->nr_instructions++;
	if (UNLIKELY(++vm->nr_branches >= vm->max_branches))
		return vm_end(vm, END_FULL);
	return 0;
}

VM_INLINE int store_operand(struct vm *vm, const struct action *action)
{
	__u64 size = action->memory_size;

	if (UNLIKELY(vm->unknown[SLOT_ADDRESS]))
		return vm_end(vm, END_STORE);
	return memory_store(vm, vm->value[SLOT_ADDRESS], size, vm->value[SLOT_MEMORY],
			    spread_any(vm->unknown[SLOT_MEMORY] << (64 - 8 * size)));
}

VM_INLINE int push(struct vm *vm, __u64 value, __u64 unknown)
{
	if (UNLIKELY(vm->unknown[SLOT_RSP]))
		return vm_end(vm, END_STORE);
	return memory_store(vm, vm->value[SLOT_RSP] -= 8, 8, value, spread_any(unknown));
}

VM_INLINE void drop(struct vm *vm)
{
	vm->value[SLOT_RSP] += 8;
	vm->unknown[SLOT_RSP] = spread_any(vm->unknown[SLOT_RSP]);
}

/* Jumps, calls and returns. */
VM_INLINE int transfer(struct vm *vm, const struct uop *uop)
{
	const struct action *action = &uop->action;
	__u64 op = action->op, target = vm->value[action->a] + vm->value[action->b];

	if (op == OP_BRANCH) {
		__u64 taken = condition_holds(vm, action);

		if (UNLIKELY(condition_unknown(vm, action))) {
			if (!(vm->watch & WATCH_STEPS))
				return give_up(vm, uop, END_CONDITION);
			taken = counters_guess(&vm->counters, vm_ip(vm) - uop->length, target);
		}
		if (UNLIKELY(vm->watch))
			taken = watch_branch(vm, taken);
		if (!taken) {
			vm->nr_instructions++;
			return 0;
		}
	} else if (op == OP_CONTINUE) {
		goto enter;
	} else if (UNLIKELY(vm->unknown[action->a])) {
		return give_up(vm, uop, END_TARGET);
	} else if (op == OP_CALL) {
		if (push(vm, vm_ip(vm), 0))
			return give_up(vm, uop, vm->end);
	} else if (op == OP_RETURN) {
		drop(vm);
	}
	if (take_branch(vm, uop, target))
		return 1;
enter:
	return block_enter(vm);
}

/* What is neither common nor a transfer of control. */
VM_GLOBAL int execute_other(struct vm *vm)
{
	if (!vm)
		return 1;

	const struct action *action = &vm_current(vm)->action;
	__u64 op = action->op, mask = width_mask(action->spare_bits), unknown;

	if (op == OP_LEAVE) {
		vm->value[SLOT_RSP] = vm->value[SLOT_RBP];
		vm->unknown[SLOT_RSP] = unknown = vm->unknown[SLOT_RBP];
		if (!unknown)
			vm->value[SLOT_RBP] = memory_load(vm, vm->value[SLOT_RSP], 8, &unknown);
		vm->unknown[SLOT_RBP] = spread_any(unknown);
		drop(vm);
		return 0;
	}
	if (op == OP_STOP)
		return vm_end(vm, action->detail);

	__u64 holds = -condition_holds(vm, action);
	__u8 slot = action->a ^ ((action->a ^ action->b) & holds);

	vm_write(vm, action->to, mask, vm->value[slot],
		 vm->unknown[slot] | spread_any(condition_unknown(vm, action)));
	return 0;
}

/* All but transfers of control. */
VM_INLINE int execute(struct vm *vm, const struct action *action)
{
	__u64 op = action->op, value = vm->value[action->a], unknown = vm->unknown[action->a];

	if (op == OP_MOVE) {
		value &= width_mask(action->a_spare_bits);
		unknown &= width_mask(action->a_spare_bits);
	} else if (op == OP_ADD) {
		unknown |= vm->unknown[action->b];
		unknown |= -unknown;
		value = add(vm, action, value, vm->value[action->b], unknown);
	} else if (op == OP_LOGIC) {
		unknown |= vm->unknown[action->b];
		value = logic(vm, action, value, vm->value[action->b], unknown);
	} else if (op == OP_PUSH) {
		return push(vm, value, unknown);
	} else if (op == OP_POP) {
		drop(vm);
	} else if (op == OP_EXTEND) {
		value = sign_extend(value, action->a_spare_bits);
		unknown = sign_extend(unknown, action->a_spare_bits);
	} else if (op < OP_UNKNOWN) {
		return execute_other(vm);
	} else if (op < OP_MOVS) {
		return integer_execute(vm);
	} else {
		return op < OP_VECTOR_UNKNOWN ? string_execute(vm) : vector_execute(vm);
	}
	vm_write_part(vm, action->to, width_mask(action->spare_bits), value, unknown,
		      action->traits & TRAIT_NARROW);
	return 0;
}

/* Interprets one instruction, or only makes it ready. */
VM_INLINE int vm_step(struct vm *vm)
{
	struct uop *uop = vm_uop(vm, vm->pc);

	if (uop->action.op == OP_UNDECODED && UNLIKELY(!decode_quickly(vm, uop)))
		return decode_slowly(vm);

	const struct action *action = &uop->action;
	__u64 traits = action->traits;

	vm->pc += sizeof(*uop);
	vm->value[SLOT_IP] += uop->length;
	vm->value[SLOT_IMMEDIATE] = uop->immediate;
	if (traits & (TRAIT_ADDRESS | TRAITS_RARE))
		prepare_operands(vm, uop, traits);
	if (action->op >= OP_BRANCH && action->op <= OP_CONTINUE)
		return transfer(vm, uop);
	if (UNLIKELY(vm->watch & WATCH_STEPS))
		watch_step(vm);
	if (execute(vm, action) || (traits & TRAIT_STORE && store_operand(vm, action)))
		return give_up(vm, uop, vm->end);
	if (UNLIKELY(traits & TRAIT_HIGH_BYTE))
		write_back_high_bytes(vm, action->to, action->also);
	vm->nr_instructions++;
	return 0;
}
