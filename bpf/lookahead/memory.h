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
	return runtime_addr / LINE_BYTES * 0x9e3779b97f4a7c15ULL >> (64 - LINE_HASH_BITS);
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

VM_INLINE loose_u64 *line_word(struct line *line, __u64 offset)
{
	OPAQUE(offset);
	return (loose_u64 *)&line->bytes[offset & (LINE_BYTES - 1)];
}

VM_INLINE void memory_begin(struct vm *vm)
{
#pragma GCC unroll 128
	for (__u32 i = 0; i < sizeof(vm->line_by_hash) / 8; i++)
		((volatile __u64 *)vm->line_by_hash_words)[i] = 0;
	vm->nr_lines = NO_LINE + 1;
	vm->lines[NO_LINE].unknown = ~0ULL;
}

/* The index of the line that holds an address. One that is missing is copied if `fill` is set. */
VM_GLOBAL __u64 memory_line(struct vm *vm, __u64 runtime_addr, __u64 fill)
{
	__u64 hash = line_hash(runtime_addr), index = NO_LINE;
	__u8 *entry = 0;

	if (!vm)
		return NO_LINE;
	runtime_addr &= -LINE_BYTES;
	for (__u32 probe = 0; probe < LINE_PROBES; probe++) {
		entry = &vm->line_by_hash[(hash + probe) & (sizeof(vm->line_by_hash) - 1)];
		index = *entry;
		if (index == NO_LINE)
			break;
		if (line_at(vm, index)->runtime_addr == runtime_addr)
			return index;
	}
	if (!fill)
		return NO_LINE;
	if (index == NO_LINE && vm->nr_lines < SPARE_LINE)
		index = *entry = vm->nr_lines++;
	else
		index = SPARE_LINE;

	struct line *line = line_at(vm, index);

	line->runtime_addr = runtime_addr;
	line->dirty = 0;
	line->unknown = spread_any(read_target(line->bytes, LINE_BYTES, runtime_addr));
	return index;
}

VM_INLINE __u64 line_load(struct vm *vm, __u64 runtime_addr, __u64 size)
{
	struct line *line = line_at(vm, memory_line(vm, runtime_addr, 1));
	__u64 offset = runtime_addr % LINE_BYTES;

	vm->loaded_unknown |= spread_any(line->unknown >> offset & byte_bits(size));
	return *line_word(line, offset);
}

VM_GLOBAL __u64 memory_load_slowly(struct vm *vm, __u64 runtime_addr, __u64 size)
{
	__u64 head = LINE_BYTES - runtime_addr % LINE_BYTES;

	if (!vm)
		return 0;
	vm->loaded_unknown = 0;
	if (LIKELY(size <= head))
		return line_load(vm, runtime_addr, size);

	__u64 low = line_load(vm, runtime_addr, head) & width_mask(64 - 8 * head);

	return low | line_load(vm, runtime_addr + head, size - head) << 8 * head;
}

/* Loads 1 to 8 bytes, with anything above them. *unknown becomes all ones or zero. */
VM_INLINE __u64 memory_load(struct vm *vm, __u64 runtime_addr, __u64 size, __u64 *unknown)
{
	struct line *line = &vm->lines[vm->line_by_hash[line_hash(runtime_addr)]];
	__u64 offset = runtime_addr - line->runtime_addr;

	if (LIKELY(offset <= LINE_BYTES - size && !line->unknown)) {
		*unknown = 0;
		return *line_word(line, offset);
	}

	__u64 value = memory_load_slowly(vm, runtime_addr, size);

	*unknown = vm->loaded_unknown;
	return value;
}

VM_INLINE void line_put(struct line *line, __u64 offset, __u64 size, __u64 value, __u64 unknown)
{
	loose_u64 *word = line_word(line, offset);

	*word ^= (*word ^ value) & width_mask(64 - 8 * size);
	line->unknown ^= (line->unknown ^ spread_any(unknown)) & byte_bits(size) << offset;
}

/* From now on, each block is compared with the target again before it runs. */
VM_INLINE void distrust_code(struct vm *vm)
{
	vm->epoch++;
	vm->code_start = ~0ULL;
	vm->code_end = 0;
}

VM_INLINE int line_store(struct vm *vm, __u64 runtime_addr, __u64 size, __u64 value, __u64 unknown)
{
	__u64 index = memory_line(vm, runtime_addr, 1);
	struct line *line = line_at(vm, index);

	if (index == SPARE_LINE)
		return vm_end(vm, END_CACHE);
	if (!line->dirty && line->runtime_addr < vm->code_end &&
	    line->runtime_addr + LINE_BYTES > vm->code_start)
		distrust_code(vm);
	line->dirty = 1;
	line_put(line, runtime_addr % LINE_BYTES, size, value, unknown);
	return 0;
}

VM_GLOBAL int memory_store_slowly(struct vm *vm, __u64 runtime_addr, __u64 size, __u64 value,
				  __u64 unknown)
{
	__u64 head = LINE_BYTES - runtime_addr % LINE_BYTES;

	if (!vm)
		return 1;
	if (LIKELY(size <= head))
		return line_store(vm, runtime_addr, size, value, unknown);
	return line_store(vm, runtime_addr, head, value, unknown) ||
	       line_store(vm, runtime_addr + head, size - head, value >> 8 * head, unknown);
}

/* Stores 1 to 8 bytes, which are all unknown if `unknown` is not zero. May end the window. */
VM_INLINE int memory_store(struct vm *vm, __u64 runtime_addr, __u64 size, __u64 value,
			   __u64 unknown)
{
	struct line *line = &vm->lines[vm->line_by_hash[line_hash(runtime_addr)]];
	__u64 offset = runtime_addr - line->runtime_addr;

	if (UNLIKELY(offset > LINE_BYTES - size || !line->dirty))
		return memory_store_slowly(vm, runtime_addr, size, value, unknown);
	line_put(line, offset, size, value, unknown);
	return 0;
}
