/* Vector instructions: their operands, and the loop over the words of a result. */
#pragma once

#include "comparisons.h"
#include "lanes.h"
#include "memory.h"
#include "shuffles.h"

VM_INLINE __u64 at_most_a_word(__u64 bytes)
{
	return bytes < 8 ? bytes : 8;
}

VM_GLOBAL int vector_load_word(struct vm *vm, __u64 word, __u64 bytes)
{
	__u64 size = at_most_a_word(bytes - 8 * word), unknown;

	if (!vm)
		return 0;
	*vector_word(vm, SLOT_VECTOR_MEMORY, word) =
		memory_load(vm, vm->value[SLOT_ADDRESS] + 8 * word, size, &unknown);
	*vector_unknown(vm, SLOT_VECTOR_MEMORY) ^= (unknown ^ WORD_BYTES) << 8 * word;
	return 0;
}

VM_GLOBAL int vector_store_word(struct vm *vm, __u64 word, __u64 bytes)
{
	if (!vm)
		return 1;
	return memory_store(vm, vm->value[SLOT_ADDRESS] + 8 * word,
			    at_most_a_word(bytes - 8 * word),
			    *vector_word(vm, SLOT_VECTOR_RESULT, word),
			    *vector_unknown(vm, SLOT_VECTOR_RESULT) >> 8 * word);
}

/* Memory, or else a general register, becomes a vector in SLOT_VECTOR_MEMORY. */
VM_INLINE void vector_load(struct vm *vm, const struct action *action)
{
	__u64 bytes = action->memory_size;

	*vector_unknown(vm, SLOT_VECTOR_MEMORY) = ~0ULL;
	if (!bytes) {
		__u64 spare_bits = 64 - 8 * vector_piece_bytes(action->detail);

		*vector_word(vm, SLOT_VECTOR_MEMORY, 0) = vm->value[action->also];
		*vector_unknown(vm, SLOT_VECTOR_MEMORY) =
			spread_any(vm->unknown[action->also] << spare_bits) | ~WORD_BYTES;
	} else if (!vm->unknown[SLOT_ADDRESS]) {
		for (__u64 word = 0; word < VECTOR_WORDS && 8 * word < bytes; word++)
			vector_load_word(vm, word, bytes);
	}
}

/* The piece of a shuffle's result that starts at byte `at`, with anything above it. */
VM_GLOBAL __u64 shuffle_piece(struct vm *vm, __u64 at, __u64 selector)
{
	if (!vm)
		return 0;

	const struct action *action = &vm_current(vm)->action;
	struct shuffle shuffle = { action->op, action->detail, selector, action->size };

	if (shuffle.op == OP_VECTOR_SHUFFLE_BYTES)
		shuffle.selector = vector_read(vm, action->b, at / 8) >> 8 * (at % 8);

	__u64 source = shuffle_source(&shuffle, at), offset = source % FROM_B;

	if (source >= FROM_ZERO)
		return 0;
	return vector_read(vm, source < FROM_B ? action->a : action->b, offset / 8) >>
	       8 * (offset % 8);
}

VM_INLINE __u64 shuffle_word(struct vm *vm, __u64 detail, __u64 word, __u64 selector)
{
	__u64 piece = vector_piece_bytes(detail), mask = width_mask(64 - 8 * piece), result = 0;

	for (__u64 i = 0; i < 8 && i * piece < 8; i++)
		result |= (shuffle_piece(vm, 8 * word + i * piece, selector) & mask)
			  << 8 * i * piece;
	if (detail & VECTOR_SIGNED) {
		struct lanes wide = lanes_of(1ULL << selector);

		result |= (result >> (8 * piece - 1) & wide.ones) * (wide.mask & ~mask);
	}
	return result;
}

/* One column of a round of AES, without the key. Go hashes the keys of its maps with these. */
VM_INLINE __u64 aes_column(__u64 low, __u64 high, __u64 column)
{
	__u32 result = 0;

	for (__u32 row = 0; row < 4; row++) {
		__u64 at = (4 * column + 5ULL * row) % 16;
		__u8 byte = choose_bits(spread_sign(at << 60), low, high) >> 8 * (at % 8);
		__u32 mixed = forms.aes_round[byte];

		result ^= mixed << 8 * row | mixed >> (32 - 8 * row) % 32;
	}
	return result;
}

VM_INLINE __u64 aes_word(struct vm *vm, const struct action *action, __u64 word)
{
	__u64 low = vector_read(vm, action->a, word & ~1ULL);
	__u64 high = vector_read(vm, action->a, word | 1);

	return (aes_column(low, high, 2 * word) | aes_column(low, high, 2 * word + 1) << 32) ^
	       vector_read(vm, action->b, word);
}

/* A move under a mask: the bytes of a where it is set, and elsewhere those of b. */
VM_INLINE __u64 merge_word(struct vm *vm, const struct action *action, __u64 word)
{
	struct lanes lanes = lanes_of(1);
	__u64 chosen = vm->value[action->also] >> 8 * word & WORD_BYTES;
	__u64 unknown = choose_bits(vm->value[action->also], *vector_unknown(vm, action->b),
				    *vector_unknown(vm, action->a));

	vm->loaded_unknown = (unknown | vm->unknown[action->also]) >> 8 * word & WORD_BYTES;
	return choose_bits(lanes_nonzero(&lanes, chosen * lanes.ones & 0x8040201008040201ULL),
			   *vector_word(vm, action->b, word), *vector_word(vm, action->a, word));
}

/* Computes one word of SLOT_VECTOR_RESULT. */
VM_GLOBAL int vector_compute_word(struct vm *vm, __u64 word)
{
	if (!vm)
		return 0;

	const struct action *action = &vm_current(vm)->action;
	__u64 op = action->op, detail = action->detail, result;
	__u64 selector = detail & VECTOR_FIXED ? detail >> 8 : (__u8)vm->value[SLOT_IMMEDIATE];

	vm->loaded_unknown = 0;
	if (op == OP_VECTOR_MOVE) {
		result = vector_read(vm, action->a, word);
	} else if (op == OP_VECTOR_MERGE) {
		result = merge_word(vm, action, word);
	} else if (op >= OP_VECTOR_EXTRACT) {
		result = shuffle_word(vm, detail, word, selector);
	} else if (op == OP_VECTOR_AES) {
		result = aes_word(vm, action, word);
	} else {
		__u64 a_word = word;

		if (op == OP_VECTOR_BROADCAST)
			a_word &= ((1ULL << (detail & VECTOR_ELEMENT)) - 1) / 8;

		struct lane_inputs in = { vector_read(vm, action->a, a_word),
					  vector_read(vm, action->b, word),
					  vector_read(vm, action->c, word) };

		result = lanes_compute(&in, op, detail, selector);
	}
	*vector_word(vm, SLOT_VECTOR_RESULT, word) = result;
	if (!(action->traits & TRAIT_BYTEWISE))
		vm->loaded_unknown = spread_any(vm->loaded_unknown) & WORD_BYTES;
	*vector_unknown(vm, SLOT_VECTOR_RESULT) |= vm->loaded_unknown << 8 * word;
	return 0;
}

/* Writes the result's sign bits to a general or mask register. */
VM_GLOBAL int vector_write_signs(struct vm *vm)
{
	if (!vm)
		return 0;

	const struct action *action = &vm_current(vm)->action;
	struct lanes lanes = lanes_of(vector_piece_bytes(action->detail));
	__u64 per_word = 8 >> (action->detail & VECTOR_ELEMENT), signs = 0, unknown = 0;
	__u64 bytes = *vector_unknown(vm, SLOT_VECTOR_RESULT), field = byte_bits(per_word);

	for (__u64 word = 0; word < VECTOR_WORDS && 8 * word < action->size; word++) {
		signs |= (lanes_gather_signs(&lanes, *vector_word(vm, SLOT_VECTOR_RESULT, word)) &
			  field)
			 << word * per_word;
		unknown |= (bytes >> 8 * word & field) << word * per_word;
	}
	if (action->also / 8 == SLOT_K0 / 8) {
		signs &= vm->value[action->also];
		unknown = (unknown & vm->value[action->also]) | vm->unknown[action->also];
	}
	vm_write(vm, action->to, ~0ULL, signs, unknown);
	return 0;
}

VM_INLINE void vector_write_register(struct vm *vm, const struct action *action)
{
	__u64 slot = action->to, unknown = *vector_unknown(vm, SLOT_VECTOR_RESULT);
	__u64 *to = vector_word(vm, slot, 0), *from = vector_word(vm, SLOT_VECTOR_RESULT, 0);

	to[0] = from[0];
	to[1] = from[1];
	if (action->traits & TRAIT_CLEARS_UPPER) {
		for (__u32 word = 2; word < VECTOR_WORDS; word++)
			to[word] = from[word];
		*vector_unknown(vm, slot) = unknown;
	} else {
		*vector_unknown(vm, slot) =
			choose_bits(XMM_BYTES, *vector_unknown(vm, slot), unknown);
	}
}

VM_INLINE int vector_write(struct vm *vm, const struct action *action)
{
	__u64 bytes = action->memory_size;

	if (action->to == SLOT_VECTOR_MEMORY) {
		if (vm->unknown[SLOT_ADDRESS])
			return vm_end(vm, END_STORE);
		for (__u64 word = 0; word < VECTOR_WORDS && 8 * word < bytes; word++)
			if (vector_store_word(vm, word, bytes))
				return 1;
	} else if (action->to >= SLOT_VECTOR) {
		vector_write_register(vm, action);
	} else if (action->op == OP_VECTOR_UNKNOWN || action->op == OP_VECTOR_EXTRACT) {
		vm_write(vm, action->to, ~0ULL, *vector_word(vm, SLOT_VECTOR_RESULT, 0),
			 spread_any(*vector_unknown(vm, SLOT_VECTOR_RESULT) & WORD_BYTES));
	} else {
		vector_write_signs(vm);
	}
	return 0;
}

VM_GLOBAL int vector_execute(struct vm *vm)
{
	if (!vm)
		return 1;

	const struct action *action = &vm_current(vm)->action;
	__u64 op = action->op, size = action->size;

	if (op == OP_VECTOR_ZERO_UPPER) {
		/* No code relies on the zeros, and forgetting them is quicker than writing them. */
		for (__u32 i = 0; i < 16; i++)
			vm->vector_unknown[i] |= ~XMM_BYTES;
		return 0;
	}
	if (op == OP_VECTOR_UNKNOWN) {
		*vector_unknown(vm, SLOT_VECTOR_RESULT) = ~0ULL;
		if (action->flags)
			flags_merge(vm, action->flags, 0, FLAGS_ALL);
		return vector_write(vm, action);
	}
	if (action->traits & TRAIT_VECTOR_LOAD)
		vector_load(vm, action);
	if (op < OP_VECTOR_MOVE)
		return compare_vectors(vm, op);
	for (__u32 word = 2; word < VECTOR_WORDS; word++)
		*vector_word(vm, SLOT_VECTOR_RESULT, word) = 0;
	*vector_unknown(vm, SLOT_VECTOR_RESULT) = 0;
	for (__u64 word = 0; word < VECTOR_WORDS && 8 * word < size; word++)
		vector_compute_word(vm, word);
	return vector_write(vm, action);
}
