/* Cuts an instruction into its fields, and fills them into the form that its opcode selects. */
#pragma once

#include "blocks.h"

#define MAX_PREFIXES 7

#define EVEX_MASK 0x07
#define EVEX_BROADCAST 0x10
#define EVEX_ZEROING 0x80

#define REX_B 1
#define REX_X 2
#define REX_R 4
#define REX_W 8

/* What stands before the ModRM byte. */
struct head {
	__u8 length;
	__u8 prefix; /* enum prefix */
	__u8 rex;
	__u8 space;
	__u8 opcode;
	__u8 vvvv;
	__u8 high_reg, high_rm; /* 16 for the upper vector registers */
	__u8 traits;
	__u8 masked;  /* an EVEX mask, broadcast or rounding mode */
	__u8 invalid; /* or too strange to follow */
};

/* Eight bytes of a block. Those past its end are junk, which the length check then rejects. */
VM_INLINE __u64 code_at(const struct block *block, __u64 offset)
{
	OPAQUE(offset);
	return *(const loose_u64 *)((const __u8 *)block->bytes + (offset & (BLOCK_BYTES - 1)));
}

/* Takes one legacy prefix. Returns 0 if the byte is none. */
VM_GLOBAL int decode_legacy_prefix(struct head *head, __u64 byte)
{
	__u8 prefix = PREFIX_NONE;

	if (!head)
		return 0;
	if (byte == 0x66)
		prefix = PREFIX_66;
	else if (byte == 0xf3)
		prefix = PREFIX_F3;
	else if (byte == 0xf2)
		prefix = PREFIX_F2;
	else if (byte == 0x64)
		head->traits |= TRAIT_FS;
	else if (byte == 0x65)
		head->traits |= TRAIT_GS;
	else if (byte == 0x67)
		head->traits |= TRAIT_ADDRESS_32;
	else if (byte != 0xf0 && (byte & 0xe7) != 0x26)
		return 0;
	if (prefix) {
		head->invalid |= head->prefix && head->prefix != prefix;
		head->prefix = prefix;
	}
	head->length++;
	return 1;
}

/* VEX and EVEX, which keep their register bits inverted. */
VM_INLINE void decode_vector_prefix(struct head *head, __u64 code)
{
	__u64 kind = code & 0xff, first = code >> 8 & 0xff, second = code >> 16 & 0xff;
	__u64 third = code >> 24 & 0xff, length = 3;

	if (kind == 0xc5) {
		second = first & 0x7f;
		first = (first & 0x80) | 0x61;
		length = 2;
	}

	__u64 map = first & 3;

	head->rex = 0x40 | (~first >> 5 & 7) | (second >> 4 & REX_W);
	head->vvvv = ~second >> 3 & 15;
	head->prefix = second & 3;
	if (kind == 0x62) {
		head->space = SPACE_EVEX(map, third >> 5 & 3);
		head->vvvv |= ~third << 1 & 16;
		head->high_reg = ~first & 16;
		head->high_rm = ~first >> 2 & 16;
		head->masked = third & (EVEX_MASK | EVEX_BROADCAST | EVEX_ZEROING);
		head->invalid |= (first & 0x0c) | (~second & 4);
		length = 4;
	} else {
		head->space = SPACE_VEX(map, second >> 2 & 1);
		head->invalid |= first & 0x1c;
	}
	head->invalid |= !map;
	head->opcode = code >> 8 * length;
	head->length += length + 1;
}

/* Takes all prefixes but REX. Returns non-zero if it has taken the opcode too. */
VM_GLOBAL int decode_prefixes(struct head *head, __u64 code, __u64 more_code)
{
	if (!head)
		return 1;
	for (__u32 i = 0; i < MAX_PREFIXES && decode_legacy_prefix(head, code & 0xff); i++) {
		code = code >> 8 | more_code << 56;
		more_code >>= 8;
	}
	if ((code & 0xff) != 0x62 && (code & 0xfe) != 0xc4)
		return 0;
	decode_vector_prefix(head, code);
	return 1;
}

/* Takes a REX prefix, the byte 0f and an opcode. Returns what follows them. */
VM_INLINE __u64 decode_opcode(struct head *head, __u64 code)
{
	__u64 has_rex = spread_sign(((code & 0xf0) ^ 0x40) - 1);

	head->rex = code & has_rex;
	code >>= has_rex & 8;

	__u64 is_escape = spread_sign(((code & 0xff) ^ 0x0f) - 1);

	code >>= is_escape & 8;
	head->space = SPACE_LEGACY(is_escape & 1);
	head->opcode = code;
	head->length += 1 - has_rex - is_escape;
	return code >> 8;
}

/* With REX.B the byte 90 is no nop, but an exchange like its neighbours. */
VM_INLINE int is_false_nop(__u64 code)
{
	return (code & 0xfff1) == 0x9041;
}

VM_GLOBAL int decode_long_opcode(struct head *head, __u64 code)
{
	if (!head)
		return 0;
	head->invalid |= is_false_nop(code);
	code = decode_opcode(head, code);
	if (head->space == SPACE_LEGACY(1) && (head->opcode & 0xfd) == 0x38) {
		head->space = SPACE_LEGACY(2 + (head->opcode >> 1 & 1));
		head->opcode = code;
		head->length++;
	}
	return 0;
}

VM_INLINE const struct form *find_form(const struct head *head, __u64 modrm)
{
	__u64 key = FORM_KEY((__u64)head->space, head->prefix, head->opcode, head->rex >> 3 & 1,
			     (modrm + 0x40) >> 8);

	OPAQUE(key);
	if (key >= NR_FORM_KEYS || head->invalid)
		return &forms.forms[0];

	__u64 id = forms.by_key[key];

	return &forms.forms[(id + (modrm >> 3 & 7) * (id / FIRST_GROUP)) % MAX_FORMS];
}

/* Takes the SIB byte and displacement after the ModRM byte of `code`, and returns their length. */
VM_INLINE __u64 decode_address(struct uop *uop, __u64 code, __u64 rex, __u64 disp8_scale)
{
	__u64 mod = code >> 6 & 3, base = code & 7, length = 0, no_base = SLOT_IP;

	if (base == SLOT_RSP) {
		code >>= 8;
		length = 1;
		base = code & 7;
		no_base = SLOT_ZERO;

		__u64 index = (code >> 3 & 7) | (rex & REX_X) << 2;

		uop->index = index + (~spread_any(index ^ SLOT_RSP) & (SLOT_ZERO - SLOT_RSP));
		uop->scale_bits = code >> 6 & 3;
	}
	code >>= 8;

	__u64 absolute = ~spread_any(mod | (base ^ SLOT_RBP));
	__u64 is_short = -(mod & 1), is_long = -(mod >> 1) | absolute;

	OPAQUE(is_short);
	base |= (rex & REX_B) << 3;
	uop->base = base ^ ((base ^ no_base) & absolute);
	uop->displacement = (sign_extend(code, 56) * disp8_scale & is_short) | (code & is_long);
	return length + (is_short & 1) + (is_long & 4);
}

VM_INLINE void decode_registers(struct uop *uop, const struct form *form, const struct head *head,
				__u64 modrm)
{
	struct action *action = &uop->action;
	__u64 layout = form->layout, fields = form->fields, rex = head->rex;
	__u64 in_opcode = spread_any(layout & LAYOUT_IN_OPCODE);
	__u64 reg = (modrm >> 3 & 7) | (rex & REX_R) << 1 | head->high_reg;
	__u64 rm = ((modrm ^ ((modrm ^ head->opcode) & in_opcode)) & 7) | (rex & REX_B) << 3 |
		   head->high_rm;

	/* The CPU ignores or rejects the bits that a class of registers has no use for. */
	if (head->space > SPACE_LEGACY(3)) {
		reg &= form->field_masks[FIELD_REG];
		rm &= form->field_masks[FIELD_RM];
	}

	__u64 high = layout & ~spread_any(rex) &
		     ((reg >> 2) * LAYOUT_BYTE_REG | (rm >> 2) * LAYOUT_BYTE_RM);

	if (UNLIKELY(high)) {
		reg += high & LAYOUT_BYTE_REG ? SLOT_AH - 4 : 0;
		rm += high & LAYOUT_BYTE_RM ? SLOT_AH - 4 : 0;
		action->traits |= TRAIT_HIGH_BYTE;
	}
	action->slots = form->action.slots + (fields >> FIELD_REG & LOW_BIT_OF_BYTES) * reg +
			(fields >> FIELD_RM & LOW_BIT_OF_BYTES) * rm +
			(fields >> FIELD_VVVV & LOW_BIT_OF_BYTES) *
				(head->vvvv & form->field_masks[FIELD_VVVV]);

	__u64 distinct = (~layout & LAYOUT_CANCELS) | (action->a ^ action->b);

	OPAQUE(distinct);
	if (UNLIKELY(!distinct))
		action->a = action->b = action->a < SLOT_VECTOR ? SLOT_ZERO : SLOT_VECTOR_ZERO;
}

/* Of the masked forms, only moves of bytes and those that give another mask are modelled. */
VM_INLINE void apply_mask(struct action *action, __u64 masked, __u64 layout)
{
	if (action->op == OP_STOP)
		return;
	if (masked & EVEX_BROADCAST ||
	    (action->to / 8 != SLOT_K0 / 8 && !(layout & LAYOUT_MASKS_BYTES))) {
		action->op = OP_VECTOR_UNKNOWN;
		return;
	}
	action->also = SLOT_K0 + (masked & EVEX_MASK);
	if (layout & LAYOUT_MASKS_BYTES) {
		action->op = OP_VECTOR_MERGE;
		action->b = masked & EVEX_ZEROING ? SLOT_VECTOR_ZERO : action->to;
		action->traits |= action->memory_size ? TRAIT_VECTOR_LOAD : 0;
	}
}

/* Prefixes that change what the form does. */
VM_GLOBAL int apply_prefixes(struct uop *uop, const struct head *head, __u64 layout)
{
	if (!uop || !head)
		return 0;

	struct action *action = &uop->action;

	if (layout & LAYOUT_C_IN_IMMEDIATE)
		action->c += uop->immediate >> 4 & 15;
	if (head->masked)
		apply_mask(action, head->masked, layout);
	if (head->traits && (action->op == OP_MOVS || action->op == OP_STOS))
		*action = forms.forms[0].action;
	/* Segments do not count in lea, which is all that takes an address without using it. */
	else if (layout & LAYOUT_MEMORY)
		action->traits |=
			action->a == SLOT_ADDRESS ? head->traits & TRAIT_ADDRESS_32 : head->traits;
	return 0;
}

/* Fills in a micro-op from the bytes after the opcode, the first of which are in `code`. */
VM_INLINE void decode_operands(struct uop *uop, const struct form *form, const struct head *head,
			       const struct block *block, __u64 start, __u64 code)
{
	__u64 layout = form->layout, length = head->length + (layout & LAYOUT_MODRM);

	*uop = (struct uop){ .action = form->action, .base = SLOT_RSP, .index = SLOT_ZERO };
	decode_registers(uop, form, head, code);
	if (layout & LAYOUT_MEMORY)
		length += decode_address(uop, code, head->rex, form->disp8_scale);
	uop->immediate =
		sign_extend(code_at(block, start + length), (-8 * form->immediate_size) & 63);
	uop->length = length + form->immediate_size;
}

/* Keeps the micro-op just decoded, and returns non-zero, if the block holds so many bytes. */
VM_INLINE int decode_accept(struct vm *vm, struct uop *uop, __u64 bytes)
{
	if (UNLIKELY(bytes > vm_block(vm)->size)) {
		uop->action.op = OP_UNDECODED;
		return 0;
	}
	vm_uop(vm, vm->pc + sizeof(*uop))->action.op = OP_UNDECODED;
	return 1;
}

VM_INLINE int block_is_full(const struct vm *vm)
{
	return (vm->pc & LAST_UOP) == LAST_UOP;
}

/* Decodes the next instruction, and returns non-zero, if it has no prefix but REX. */
VM_INLINE int decode_quickly(struct vm *vm, struct uop *uop)
{
	const struct block *block = vm_block(vm);
	__u64 start = vm_ip(vm) - block->runtime_addr, code = code_at(block, start);
	struct head head = {};

	if (UNLIKELY(block_is_full(vm) || is_false_nop(code)))
		return 0;
	decode_opcode(&head, code);
	code = code_at(block, start + head.length);

	const struct form *form = find_form(&head, code & 0xff);

	if (UNLIKELY(form->action.op == OP_STOP))
		return 0;
	decode_operands(uop, form, &head, block, start, code);
	return decode_accept(vm, uop, start + uop->length);
}

/* Decodes any instruction, and returns non-zero if its bytes are all in the block. */
VM_INLINE int decode_fully(struct vm *vm)
{
	const struct block *block = vm_block(vm);
	struct uop *uop = vm_uop(vm, vm->pc);
	__u64 start = vm_ip(vm) - block->runtime_addr;
	struct head head = {};

	if (!decode_prefixes(&head, code_at(block, start), code_at(block, start + 8)))
		decode_long_opcode(&head, code_at(block, start + head.length));

	__u64 code = code_at(block, start + head.length);
	const struct form *form = find_form(&head, code & 0xff);

	decode_operands(uop, form, &head, block, start, code);
	if (head.traits | head.masked | (form->layout & LAYOUT_C_IN_IMMEDIATE))
		apply_prefixes(uop, &head, form->layout);
	/* An unknown form has no length, so the byte that chose it must be in the block too. */
	return decode_accept(vm, uop, start + uop->length + (uop->action.op == OP_STOP));
}

/* For what decode_quickly() declines. May end the window. */
VM_GLOBAL int decode_slowly(struct vm *vm)
{
	if (!vm)
		return 1;
	if (!block_is_full(vm) && decode_fully(vm))
		return 0;
	if (vm->pc % sizeof(struct block) == FIRST_UOP)
		return vm_end(vm, END_CODE);
	*vm_uop(vm, vm->pc) = (struct uop){ .action.op = OP_CONTINUE };
	return 0;
}
