/* Cuts an instruction into its fields, and fills them into the form that its opcode selects. */
#pragma once

#include "blocks.h"

#define MAX_PREFIXES 7
#define LOW_BIT_OF_BYTES 0x0101010101010101ULL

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

/* Whether a byte is a legacy prefix or begins a VEX or EVEX one. */
VM_INLINE __u64 is_prefix(__u64 byte)
{
	return byte < 0x80 ? (byte & 0xe7) == 0x26 || byte == 0x62 || (byte & 0xfc) == 0x64
			   : (byte & 0xfe) == 0xc4 || byte == 0xf0 || (byte & 0xfe) == 0xf2;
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
		head->masked = third & 0x17;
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

VM_INLINE void decode_opcode(struct head *head, __u64 code)
{
	__u64 has_rex = ~spread_any((code & 0xf0) ^ 0x40), length = 1 - has_rex, map = 0;

	head->rex = code & has_rex;
	code >>= has_rex & 8;
	if ((code & 0xff) == 0x0f) {
		code >>= 8;
		length++;
		map = 1;
		if ((code & 0xfd) == 0x38) {
			map = 2 + (code >> 1 & 1);
			code >>= 8;
			length++;
		}
	} else if ((code & 0xff) == 0x90) {
		/* With REX.B this is no nop, but an exchange like its neighbours. */
		head->invalid |= head->rex & REX_B;
	}
	head->space = SPACE_LEGACY(map);
	head->opcode = code;
	head->length += length;
}

VM_INLINE const struct form *find_form(const struct head *head, __u64 modrm)
{
	__u64 key = FORM_KEY((__u64)head->space, head->prefix, head->opcode, head->rex >> 3 & 1,
			     (modrm + 0x40) >> 8);

	OPAQUE(key);
	if (key >= NR_FORM_KEYS || head->invalid)
		return &forms.forms[0];

	__u64 id = forms.by_key[key];

	if (id & FORM_IN_GROUP)
		id = forms.groups[id & (MAX_GROUPS - 1)][modrm >> 3 & 7];
	return &forms.forms[id & (MAX_FORMS - 1)];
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
	__u64 high = layout & ~spread_any(rex) &
		     ((reg >> 2) * LAYOUT_BYTE_REG | (rm >> 2) * LAYOUT_BYTE_RM);

	if (UNLIKELY(high)) {
		reg += high & LAYOUT_BYTE_REG ? SLOT_AH - 4 : 0;
		rm += high & LAYOUT_BYTE_RM ? SLOT_AH - 4 : 0;
		action->traits |= TRAIT_HIGH_BYTE;
	}
	action->slots = form->action.slots + (fields >> FIELD_REG & LOW_BIT_OF_BYTES) * reg +
			(fields >> FIELD_RM & LOW_BIT_OF_BYTES) * rm +
			(fields >> FIELD_VVVV & LOW_BIT_OF_BYTES) * head->vvvv;
	if (layout & LAYOUT_CANCELS && action->a == action->b)
		action->a = action->b = action->a < SLOT_VECTOR ? SLOT_ZERO : SLOT_VECTOR_ZERO;
}

/* Prefixes that change what the form does. */
VM_INLINE void apply_prefixes(struct action *action, const struct head *head)
{
	if (head->masked && action->op != OP_STOP)
		action->op = OP_VECTOR_UNKNOWN;
	if (head->traits && (action->op == OP_MOVS || action->op == OP_STOS))
		*action = forms.forms[0].action;
	/* Segments do not count in lea, which is all that takes an address without using it. */
	action->traits |=
		action->a == SLOT_ADDRESS ? head->traits & TRAIT_ADDRESS_32 : head->traits;
}

/* Decodes the next instruction. Returns non-zero if its bytes are not all in the block. */
VM_GLOBAL int decode_in_block(struct vm *vm)
{
	if (!vm)
		return 1;

	const struct block *block = &vm->blocks[vm->pc / BLOCK_UOPS & (NR_BLOCKS - 1)];
	struct uop *uop = vm_uop(vm, vm->pc);
	__u64 start = vm_ip(vm) - block->runtime_addr, code = code_at(block, start);
	struct head head = {};

	if (LIKELY(!is_prefix(code & 0xff)))
		decode_opcode(&head, code);
	else if (!decode_prefixes(&head, code, code_at(block, start + 8)))
		decode_opcode(&head, code_at(block, start + head.length));

	__u64 length = head.length;

	code = code_at(block, start + length);

	const struct form *form = find_form(&head, code & 0xff);
	__u64 layout = form->layout;

	*uop = (struct uop){ .action = form->action, .base = SLOT_RSP, .index = SLOT_ZERO };
	length += layout & LAYOUT_MODRM;
	if (layout & LAYOUT_MEMORY)
		length += decode_address(uop, code, head.rex, form->disp8_scale);
	decode_registers(uop, form, &head, code);
	uop->immediate =
		sign_extend(code_at(block, start + length), (-8 * form->immediate_size) & 63);
	length += form->immediate_size;
	uop->length = length;
	if (UNLIKELY(head.traits | head.masked)) {
		if (layout & LAYOUT_MEMORY || uop->action.op >= OP_MOVS)
			apply_prefixes(&uop->action, &head);
	}
	/* An unknown form has no length, so the byte that chose it must be in the block too. */
	if (UNLIKELY(start + length + (form == forms.forms) > block->size)) {
		uop->action.op = OP_UNDECODED;
		return 1;
	}
	vm_uop(vm, vm->pc + 1)->action.op = OP_UNDECODED;
	return 0;
}

/* Makes the next micro-op ready, in another block if this one is used up. May end the window. */
VM_INLINE int decode(struct vm *vm)
{
	if (LIKELY(vm->pc % BLOCK_UOPS != BLOCK_UOPS - 1 && !decode_in_block(vm)))
		return 0;
	if (block_enter(vm))
		return 1;
	if (vm_uop(vm, vm->pc)->action.op == OP_UNDECODED && decode_in_block(vm))
		return vm_end(vm, END_CODE);
	return 0;
}
