/*
 * The target's memory. A load copies the line that it falls in, and a store changes only the copy.
 * Lines are handed out in order, so that each window finds them warm from the one before.
 */
#pragma once

#include "vm.h"

#define LINE_PROBES 4
#define NO_LINE 0		  /* holds no address */
#define SPARE_LINE (NR_LINES - 1) /* serves loads once the others are taken */

VM_INLINE __u64 line_hash(__u64 runtime_addr)
{
	return runtime_addr / LINE_BYTES * HASH_FACTOR >> (64 - LINE_HASH_BITS);
}

VM_INLINE struct line *line_at(struct vm *vm, __u64 index)
{
	OPAQUE(index);
	return &vm->lines[index & (NR_LINES - 1)];
}

/* A bit for each of `size` bytes. */
VM_INLINE __u64 byte_bits(__u64 size)
{
	return (1ULL << size) - 1;
}

VM_INLINE loose_u64 *line_word(struct line *line, __u64 runtime_addr)
{
	return (loose_u64 *)&line->bytes[runtime_addr % LINE_BYTES];
}

VM_INLINE __u64 *line_unknown(struct line *line, __u64 runtime_addr)
{
	return &line->unknown[runtime_addr % LINE_BYTES / PART_BYTES];
}

VM_INLINE void memory_begin(struct vm *vm)
{
#pragma GCC unroll 8
	for (__u64 i = 0; i < sizeof(vm->line_by_hash) / 8; i++)
		((volatile __u64 *)vm->line_by_hash_words)[i] = 0;
	vm->lost_start = ~0ULL;
	vm->lost_end = 0;
	vm->nr_lines = NO_LINE + 1;
	vm->lines[NO_LINE].runtime_addr = 1;
}

/* A bit for each byte of the part at `part_addr` that lies below an address. */
VM_GLOBAL __u64 bytes_below(__u64 part_addr, __u64 runtime_addr)
{
	if (runtime_addr <= part_addr)
		return 0;
	runtime_addr -= part_addr;
	return runtime_addr < PART_BYTES ? byte_bits(runtime_addr) : ~0ULL;
}

VM_INLINE void line_forget(struct line *line, __u64 start, __u64 end)
{
#pragma GCC unroll 1
	for (__u64 part = 0; part < LINE_PARTS; part++) {
		__u64 at = line->runtime_addr + part * PART_BYTES;

		line->unknown[part] |= bytes_below(at, end) & ~bytes_below(at, start);
	}
}

/* The index of the line that holds an address, which is copied if it is missing. */
VM_GLOBAL __u64 memory_line(struct vm *vm, __u64 runtime_addr)
{
	__u64 hash = line_hash(runtime_addr), index = NO_LINE;
	__u8 *entry = 0;

	if (!vm)
		return NO_LINE;
	runtime_addr &= -LINE_BYTES;
#pragma GCC unroll 1
	for (__u32 probe = 0; probe < LINE_PROBES; probe++) {
		entry = &vm->line_by_hash[(hash + probe) & (sizeof(vm->line_by_hash) - 1)];
		index = *entry;
		if (index == NO_LINE)
			break;
		if (line_at(vm, index)->runtime_addr == runtime_addr)
			return index;
	}
	if (index == NO_LINE && vm->nr_lines < SPARE_LINE)
		index = *entry = vm->nr_lines++;
	else
		index = SPARE_LINE;

	struct line *line = line_at(vm, index);

	line->runtime_addr = runtime_addr;
	line->use = USE_LOADS;

	__u64 unknown =
		spread_any(read_target(&vm->mappings, line->bytes, LINE_BYTES, runtime_addr));

	for (__u32 part = 0; part < LINE_PARTS; part++)
		line->unknown[part] = unknown;
	if (UNLIKELY(vm->lost_end))
		line_forget(line, vm->lost_start, vm->lost_end);
	return index;
}

/* The line of an address, if the first probe finds it; or else another. */
VM_INLINE struct line *line_guess(struct vm *vm, __u64 runtime_addr)
{
	return &vm->lines[vm->line_by_hash[line_hash(runtime_addr)]];
}

VM_INLINE struct line *line_of(struct vm *vm, __u64 runtime_addr)
{
	struct line *line = line_guess(vm, runtime_addr);

	if (LIKELY(line->runtime_addr == (runtime_addr & -LINE_BYTES)))
		return line;
	return line_at(vm, memory_line(vm, runtime_addr));
}

/* How many bytes there are from an address to the end of its part. */
VM_INLINE __u64 rest_of_part(__u64 runtime_addr)
{
	return PART_BYTES - runtime_addr % PART_BYTES;
}

VM_INLINE __u64 part_load(struct vm *vm, __u64 runtime_addr, __u64 size, __u64 *unknown)
{
	struct line *line = line_of(vm, runtime_addr);

	*unknown = *line_unknown(line, runtime_addr) >> runtime_addr % PART_BYTES & byte_bits(size);
	return *line_word(line, runtime_addr);
}

VM_GLOBAL __u64 memory_load_split(struct vm *vm, __u64 runtime_addr, __u64 size)
{
	__u64 head = rest_of_part(runtime_addr), low_unknown, high_unknown;

	if (!vm)
		return 0;

	__u64 low = part_load(vm, runtime_addr, head, &low_unknown) & width_mask(64 - 8 * head);
	__u64 high = part_load(vm, runtime_addr + head, size - head, &high_unknown);

	vm->loaded_unknown = low_unknown | high_unknown << head;
	return low | high << 8 * head;
}

/* Loads 1 to 8 bytes, with anything above them. *unknown gets a bit for each byte. */
VM_INLINE __u64 memory_load(struct vm *vm, __u64 runtime_addr, __u64 size, __u64 *unknown)
{
	if (LIKELY(size <= rest_of_part(runtime_addr)))
		return part_load(vm, runtime_addr, size, unknown);

	__u64 value = memory_load_split(vm, runtime_addr, size);

	*unknown = vm->loaded_unknown;
	return value;
}

VM_INLINE void part_store(struct line *line, __u64 runtime_addr, __u64 size, __u64 value,
			  __u64 unknown)
{
	loose_u64 *word = line_word(line, runtime_addr);
	__u64 *bits = line_unknown(line, runtime_addr);

	*word = choose_bits(width_mask(64 - 8 * size), *word, value);
	*bits = choose_bits(byte_bits(size) << runtime_addr % PART_BYTES, *bits,
			    unknown << runtime_addr % PART_BYTES);
}

/* Has each block compared with the target again before it runs, the rest of this one included. */
VM_INLINE void distrust_code(struct vm *vm)
{
	vm->epoch++;
	vm_block(vm)->size = 0;
	vm_uop(vm, vm->pc)->action.op = OP_UNDECODED;
}

VM_INLINE int claim_and_store(struct vm *vm, __u64 runtime_addr, __u64 size, __u64 value,
			      __u64 unknown)
{
	struct line *line = line_of(vm, runtime_addr);

	if (line == &vm->lines[SPARE_LINE])
		return vm_end(vm, END_CACHE);
	if (line->use == USE_CODE)
		distrust_code(vm);
	line->use = USE_STORES;
	part_store(line, runtime_addr, size, value, unknown);
	return 0;
}

VM_GLOBAL int memory_store_slowly(struct vm *vm, __u64 runtime_addr, __u64 size, __u64 value,
				  __u64 unknown)
{
	__u64 head = rest_of_part(runtime_addr);

	if (!vm)
		return 1;
	if (LIKELY(size <= head))
		return claim_and_store(vm, runtime_addr, size, value, unknown);
	return claim_and_store(vm, runtime_addr, head, value, unknown) ||
	       claim_and_store(vm, runtime_addr + head, size - head, value >> 8 * head,
			       unknown >> head);
}

/* Stores 1 to 8 bytes. `unknown` has a bit for each. May end the window. */
VM_INLINE int memory_store(struct vm *vm, __u64 runtime_addr, __u64 size, __u64 value,
			   __u64 unknown)
{
	struct line *line = line_guess(vm, runtime_addr);

	if (UNLIKELY(line->runtime_addr != (runtime_addr & -LINE_BYTES) ||
		     line->use != USE_STORES || size > rest_of_part(runtime_addr)))
		return memory_store_slowly(vm, runtime_addr, size, value, unknown);
	part_store(line, runtime_addr, size, value, unknown);
	return 0;
}
