#include "capture/lookahead/translate.h"

#include <glib.h>

#include "capture/lookahead/models.h"

#define MAX_READS 3
#define MAX_WRITES 2
#define MAX_STORE_BITS 512

struct operand {
	__u8 slot;
	__u8 fields; /* a bit for the field that adds to the slot */
	unsigned int bits;
};

/* An instruction's operands, sorted by what it does with them. */
struct operands {
	struct operand reads[ZYDIS_MAX_OPERAND_COUNT], writes[ZYDIS_MAX_OPERAND_COUNT];
	unsigned int nr_reads, nr_writes;
	unsigned int memory_bits;
	unsigned int vector_bits; /* of the widest vector register */
	struct operand scalar;	  /* what a vector operation reads from a general register */
	bool vector;		  /* it involves a vector register, or memory wider than a word */
	bool foreign;		  /* it involves a register that is not modelled */
};

static const struct operand zero = { .slot = SLOT_ZERO, .bits = 64 };

struct form form_stop(enum window_end why)
{
	return (struct form){ .action = { .op = OP_STOP, .detail = why } };
}

static __u8 modelled_flags(ZydisAccessedFlagsMask mask)
{
	return (mask & ZYDIS_CPUFLAG_OF ? FLAG_O : 0) | (mask & ZYDIS_CPUFLAG_CF ? FLAG_C : 0) |
	       (mask & ZYDIS_CPUFLAG_SF ? FLAG_S : 0) | (mask & ZYDIS_CPUFLAG_ZF ? FLAG_Z : 0);
}

static ZydisAccessedFlagsMask written_flags(const ZydisDecodedInstruction *insn)
{
	const ZydisAccessedFlags *flags = insn->cpu_flags;

	return flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
}

static bool does_nothing(const ZydisDecodedInstruction *insn)
{
	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_ENDBR64:
	case ZYDIS_MNEMONIC_PAUSE:
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
		return true;
	default:
		return insn->meta.category == ZYDIS_CATEGORY_NOP ||
		       insn->meta.category == ZYDIS_CATEGORY_WIDENOP ||
		       insn->meta.category == ZYDIS_CATEGORY_PREFETCH;
	}
}

/* Whether it traps, or changes more than its operands say. */
static bool is_unbounded(const ZydisDecodedInstruction *insn)
{
	switch (insn->meta.category) {
	case ZYDIS_CATEGORY_INTERRUPT:
	case ZYDIS_CATEGORY_IO:
	case ZYDIS_CATEGORY_IOSTRINGOP:
	case ZYDIS_CATEGORY_RDWRFSGS:
	case ZYDIS_CATEGORY_SEGOP:
	case ZYDIS_CATEGORY_XSAVE:
	case ZYDIS_CATEGORY_XSAVEOPT:
	case ZYDIS_CATEGORY_AMD3DNOW:
	case ZYDIS_CATEGORY_AMX_TILE:
	case ZYDIS_CATEGORY_KEYLOCKER:
	case ZYDIS_CATEGORY_KEYLOCKER_WIDE:
	case ZYDIS_CATEGORY_PADLOCK:
	case ZYDIS_CATEGORY_MOVDIR:
	case ZYDIS_CATEGORY_ENQCMD:
	case ZYDIS_CATEGORY_UINTR:
		return true;
	case ZYDIS_CATEGORY_STRINGOP: /* Zydis leaves out that cmps and scas advance their pointers
				       */
		return !model_of(insn).op;
	case ZYDIS_CATEGORY_SYSTEM:
		return insn->mnemonic != ZYDIS_MNEMONIC_RDTSC;
	default:
		break;
	}
	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_FXRSTOR:
	case ZYDIS_MNEMONIC_FXRSTOR64:
	case ZYDIS_MNEMONIC_VZEROALL:
	case ZYDIS_MNEMONIC_XABORT:
		return true;
	default:
		return insn->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED ||
		       insn->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
		       written_flags(insn) & ZYDIS_CPUFLAG_DF;
	}
}

/* Returns false for a register that must not be written. */
static bool place_register(const ZydisDecodedOperand *from, struct operand *to,
			   struct operands *all, struct form *form)
{
	ZydisRegister reg = from->reg.value;
	ZydisRegisterClass class = ZydisRegisterGetClass(reg);
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	bool is_byte = class == ZYDIS_REGCLASS_GPR8;
	__u8 number = (__u8)ZydisRegisterGetId(class == ZYDIS_REGCLASS_MASK ? reg : whole);

	if (class >= ZYDIS_REGCLASS_XMM && class <= ZYDIS_REGCLASS_ZMM) {
		to->slot = SLOT_VECTOR;
		all->vector = true;
		all->vector_bits =
			MAX(all->vector_bits,
			    ZydisRegisterClassGetWidth(ZYDIS_MACHINE_MODE_LONG_64, class));
	} else if (class == ZYDIS_REGCLASS_MASK) {
		to->slot = SLOT_K0;
	} else if (class >= ZYDIS_REGCLASS_GPR8 && class <= ZYDIS_REGCLASS_GPR64) {
		to->slot = SLOT_RAX;
		to->bits = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg);
	} else {
		to->slot = SLOT_DISCARD;
		all->foreign = true;
		return class != ZYDIS_REGCLASS_SEGMENT && class != ZYDIS_REGCLASS_IP;
	}
	switch (from->encoding) {
	case ZYDIS_OPERAND_ENCODING_MODRM_REG:
		to->fields = 1 << FIELD_REG;
		form->layout |= is_byte ? LAYOUT_BYTE_REG : 0;
		break;
	case ZYDIS_OPERAND_ENCODING_OPCODE:
		form->layout |= LAYOUT_IN_OPCODE;
		G_GNUC_FALLTHROUGH;
	case ZYDIS_OPERAND_ENCODING_MODRM_RM:
		to->fields = 1 << FIELD_RM;
		form->layout |= is_byte ? LAYOUT_BYTE_RM : 0;
		break;
	case ZYDIS_OPERAND_ENCODING_NDSNDD:
		to->fields = 1 << FIELD_VVVV;
		break;
	case ZYDIS_OPERAND_ENCODING_IS4:
		form->layout |= LAYOUT_C_IN_IMMEDIATE;
		break;
	default:
		to->slot += number;
		if (reg == ZYDIS_REGISTER_AH) {
			to->slot = SLOT_AH;
			form->action.traits |= TRAIT_HIGH_BYTE;
		}
	}
	return true;
}

/* Returns false for memory that the interpreter would not find, and so must not be written. */
static bool place_memory(const ZydisDecodedOperand *from, struct operand *to, struct operands *all)
{
	if (from->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
		*to = (struct operand){ .slot = SLOT_ADDRESS, .bits = 64 };
		return true;
	}
	if (from->mem.type != ZYDIS_MEMOP_TYPE_MEM || !from->size || from->size > MAX_STORE_BITS ||
	    from->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM) {
		all->foreign = true;
		return false;
	}
	to->slot = SLOT_MEMORY;
	all->memory_bits = from->size;
	all->vector |= from->size > 64;
	return true;
}

/* Flags are dealt with apart, and an EVEX mask is applied when the instruction is decoded. */
static bool is_ignored(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK ||
		ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_FLAGS);
}

static bool sort_operands(const ZydisDecodedOperand *operands, unsigned int nr,
			  struct operands *all, struct form *form)
{
	for (const ZydisDecodedOperand *from = operands; from < operands + nr; from++) {
		struct operand to = { .slot = SLOT_IMMEDIATE, .bits = from->size };
		bool writable = false;

		if (is_ignored(from))
			continue;
		if (from->type == ZYDIS_OPERAND_TYPE_REGISTER)
			writable = place_register(from, &to, all, form);
		else if (from->type == ZYDIS_OPERAND_TYPE_MEMORY)
			writable = place_memory(from, &to, all);
		else if (from->encoding == ZYDIS_OPERAND_ENCODING_NONE)
			to = (struct operand){ .slot = SLOT_ONE, .bits = 64 };
		else
			to.bits = 64;

		if (!(from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)) {
			all->reads[all->nr_reads++] = to;
			continue;
		}
		if (!writable)
			return false;
		if (from->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
			all->reads[all->nr_reads++] = to;
		if (from->actions & ZYDIS_OPERAND_ACTION_CONDWRITE && to.slot != SLOT_MEMORY)
			form->action.traits |= TRAIT_MAY_KEEP;
		if (to.slot != SLOT_DISCARD)
			all->writes[all->nr_writes++] = to;
	}
	return all->nr_writes <= MAX_WRITES;
}

/* Operations on the stack and the instruction pointer know their hidden operands themselves. */
static bool hides_operands(enum op op)
{
	return (op >= OP_PUSH && op <= OP_RETURN) || op == OP_LEAVE || op == OP_MOVS ||
	       op == OP_STOS;
}

static void read_first(struct operands *all, struct operand operand)
{
	all->reads[1] = all->reads[0];
	all->reads[0] = operand;
	all->nr_reads++;
}

/* Supplies the operands that an operation expects and the instruction only implies. */
static bool complete_operands(const ZydisDecodedInstruction *insn, struct operands *all,
			      struct form *form)
{
	static const struct operand one = { .slot = SLOT_ONE, .bits = 64 };
	struct action *action = &form->action;

	if (insn->mnemonic == ZYDIS_MNEMONIC_INC || insn->mnemonic == ZYDIS_MNEMONIC_DEC) {
		all->reads[all->nr_reads++] = one;
		action->traits |= TRAIT_KEEPS_CARRY;
	} else if (action->op == OP_BSF || action->op == OP_BSR) {
		action->traits |= TRAIT_MAY_KEEP;
	} else if (insn->mnemonic == ZYDIS_MNEMONIC_NEG) {
		read_first(all, zero);
	} else if (insn->meta.category == ZYDIS_CATEGORY_SETCC) {
		read_first(all, one);
		read_first(all, zero);
	} else if (action->op == OP_SELECT) {
		read_first(all, all->writes[0]);
	} else if (action->op == OP_POP || action->op == OP_RETURN) {
		if (all->nr_reads || all->memory_bits)
			return false;
		read_first(all, (struct operand){ .slot = SLOT_MEMORY, .bits = 64 });
		all->memory_bits = 64;
	} else if (insn->attributes & ZYDIS_ATTRIB_IS_RELATIVE && hides_operands(action->op)) {
		read_first(all, (struct operand){ .slot = SLOT_IP, .bits = 64 });
	} else if (insn->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPNE)) {
		action->traits |= TRAIT_REPEATS;
	}
	return true;
}

/* Leaves a vector operation with three vectors to read. */
static void complete_vector_operands(struct model model, struct operands *all, struct form *form)
{
	static const struct operand none = { .slot = SLOT_VECTOR_ZERO };
	struct action *action = &form->action;

	if (all->nr_reads && all->reads[all->nr_reads - 1].slot == SLOT_IMMEDIATE)
		all->nr_reads--;
	for (unsigned int i = 0; i < all->nr_reads; i++) {
		if (all->reads[i].slot == SLOT_RAX) {
			all->scalar = all->reads[i];
			all->reads[i] = (struct operand){ .slot = SLOT_MEMORY };
		}
		if (all->reads[i].slot == SLOT_MEMORY)
			action->traits |= TRAIT_VECTOR_LOAD;
	}
	if (model.op == OP_VECTOR_INSERT && all->memory_bits &&
	    (all->writes[0].slot == SLOT_MEMORY || model.quirks & MODEL_LOAD_CLEARS))
		action->op = OP_VECTOR_EXTRACT;
	else if (all->nr_reads == 1 && model.quirks & MODEL_MERGES)
		read_first(all, all->writes[0]);
	else if (all->nr_reads == 1 && model.op >= OP_VECTOR_EXTRACT)
		read_first(all, all->reads[0]);
	if (model.quirks & MODEL_SWAPS) {
		read_first(all, all->reads[1]);
		all->nr_reads--;
	}
	while (all->nr_reads < MAX_READS)
		all->reads[all->nr_reads++] = none;
	if (!(model.detail & VECTOR_ELEMENT) &&
	    (model.op == OP_VECTOR_MOVE || model.op == OP_VECTOR_LOGIC ||
	     (model.op >= OP_VECTOR_ADD && model.op <= OP_VECTOR_COMPARE)))
		action->traits |= TRAIT_BYTEWISE;
	if (all->scalar.bits)
		all->writes[all->nr_writes++] = all->scalar;
}

/* Whether the operation models the instruction with these operands too. */
static bool fits(const ZydisDecodedInstruction *insn, const struct operands *all,
		 struct model model)
{
	enum op op = model.op;

	if (op == OP_UNDECODED || all->foreign)
		return false;
	if (op > OP_VECTOR_UNKNOWN)
		return insn->raw.imm[0].size || !(model.quirks & MODEL_NEEDS_IMMEDIATE);
	if (all->vector || all->nr_reads > MAX_READS)
		return false;
	/* Given a size prefix, AMD cuts the target of a branch to 16 bits and Intel does not. */
	if (op <= OP_LEAVE && hides_operands(op))
		return insn->raw.rex.W || !insn->raw.prefix_count ||
		       insn->raw.prefixes[0].value != 0x66;
	if (op >= OP_MUL && op <= OP_IDIV)
		return insn->operand_width > 8;
	if (op == OP_BSWAP)
		return insn->operand_width > 16 || all->memory_bits;
	/* After a mismatch, CPUs differ on the upper half of a register. */
	return op != OP_CMPXCHG || all->memory_bits;
}

static void set_slot(struct form *form, __u8 *slot, struct operand operand, bool vector)
{
	*slot = vector && operand.slot == SLOT_MEMORY ? SLOT_VECTOR_MEMORY : operand.slot;
	form->fields |= (__u64)operand.fields << 8 * (slot - &form->action.to);
	if (operand.fields)
		form->field_masks[__builtin_ctz(operand.fields)] = operand.slot == SLOT_VECTOR ? 31
								   : operand.slot == SLOT_K0   ? 7
											       : 15;
}

static void assign_slots(const struct operands *all, struct form *form)
{
	static const struct operand discard = { .slot = SLOT_DISCARD };
	struct action *action = &form->action;
	__u8 *reads[MAX_READS] = { &action->a, &action->b, &action->c };
	__u8 *writes[MAX_WRITES] = { &action->to, &action->also };

	for (unsigned int i = 0; i < MAX_READS; i++) {
		set_slot(form, reads[i], i < all->nr_reads ? all->reads[i] : zero, all->vector);
		if (*reads[i] == SLOT_MEMORY)
			action->traits |= TRAIT_LOAD;
	}
	for (unsigned int i = 0; i < MAX_WRITES; i++) {
		set_slot(form, writes[i], i < all->nr_writes ? all->writes[i] : discard,
			 all->vector);
		if (*writes[i] == SLOT_MEMORY)
			action->traits |= TRAIT_STORE;
	}
	action->memory_size = all->memory_bits / 8;
	if (action->memory_size || action->a == SLOT_ADDRESS)
		action->traits |= TRAIT_ADDRESS;
}

static void assign_sizes(const ZydisDecodedInstruction *insn, const struct operands *all,
			 struct action *action)
{
	unsigned int a_bits = all->nr_reads ? all->reads[0].bits : insn->operand_width;
	unsigned int bits = all->nr_writes ? all->writes[0].bits : a_bits;

	if (insn->meta.category == ZYDIS_CATEGORY_KMASK && action->detail) {
		a_bits = action->detail;
		bits = all->nr_writes ? bits : a_bits;
	}
	/* Mask registers are cleared above what is written, however little that is. */
	if (action->to == SLOT_K0)
		bits = 64;
	if (action->op > OP_VECTOR_UNKNOWN)
		bits = all->vector_bits;
	if (action->op == OP_CRC32)
		action->detail = all->reads[1].bits / 8;
	action->size = bits / 8;
	action->spare_bits = 64 - MIN(bits, 64);
	action->a_spare_bits = 64 - MIN(a_bits, 64);
	if (bits < 32 && action->to < SLOT_ZERO)
		action->traits |= TRAIT_NARROW;
}

static void assign_flags(const ZydisDecodedInstruction *insn, struct action *action)
{
	const ZydisAccessedFlags *flags = insn->cpu_flags;

	if (action->op == OP_BRANCH || action->op == OP_SELECT) {
		action->flags = modelled_flags(flags->tested) |
				(flags->tested & ZYDIS_CPUFLAG_PF ? FLAG_P : 0);
	} else {
		action->flags = modelled_flags(written_flags(insn));
		action->undefined_flags = modelled_flags(flags->undefined);
	}
}

static void assign_layout(const ZydisDecodedInstruction *insn, const ZydisDecodedOperand *operands,
			  struct form *form)
{
	form->immediate_size = (insn->raw.imm[0].size + insn->raw.imm[1].size) / 8;
	if (!(insn->attributes & ZYDIS_ATTRIB_HAS_MODRM))
		return;
	form->layout |= LAYOUT_MODRM;
	if (insn->raw.modrm.mod == 3)
		return;
	form->layout |= LAYOUT_MEMORY;
	form->disp8_scale = 1;
	for (unsigned int i = 0; i < insn->operand_count_visible; i++)
		if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY && insn->raw.disp.size == 8)
			form->disp8_scale = operands[i].mem.disp.value / insn->raw.disp.value;
}

static void finish(const ZydisDecodedInstruction *insn, const struct operands *all,
		   struct form *form)
{
	if (insn->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY && all->vector)
		form->action.traits |= TRAIT_CLEARS_UPPER;
	assign_slots(all, form);
	assign_sizes(insn, all, &form->action);
	assign_flags(insn, &form->action);
}

/* An instruction that only makes its outputs unknown. */
static bool finish_unmodelled(const ZydisDecodedInstruction *insn, struct operands *all,
			      struct form *form)
{
	if (all->nr_writes == 2 && (all->vector || all->writes[0].bits != all->writes[1].bits))
		return false;
	form->action.op = all->vector ? OP_VECTOR_UNKNOWN : OP_UNKNOWN;
	form->action.detail = 0;
	form->layout &= ~(LAYOUT_CANCELS | LAYOUT_C_IN_IMMEDIATE);
	all->nr_reads = 0;
	/* These do nothing in a task that has no shadow stack. */
	if (insn->meta.category == ZYDIS_CATEGORY_CET)
		form->action.traits |= TRAIT_MAY_KEEP;
	finish(insn, all, form);
	/* What writes nothing else writes flags, though Zydis does not say so of vtestps. */
	if (all->vector && !all->nr_writes)
		form->action.flags = FLAGS_ALL;
	return true;
}

bool form_translate(const ZydisDecodedInstruction *insn, const ZydisDecodedOperand *operands,
		    struct form *form)
{
	struct model model = model_of(insn);
	bool hides = hides_operands(model.op);
	struct operands all = {};

	if (insn->meta.category == ZYDIS_CATEGORY_SYSCALL) {
		*form = form_stop(END_SYSCALL);
		return true;
	}
	*form = (struct form){ .action = { .op = model.op, .detail = model.detail },
			       .layout = model.quirks & MODEL_CANCELS ? LAYOUT_CANCELS : 0 };
	assign_layout(insn, operands, form);
	if (insn->mnemonic == ZYDIS_MNEMONIC_VMOVDQU8)
		form->layout |= LAYOUT_MASKS_BYTES;
	if (does_nothing(insn)) {
		form->action.op = OP_MOVE;
		assign_slots(&all, form);
		return true;
	}
	/* A displacement without ModRM is a 64-bit address, whose length a prefix can change. */
	if (is_unbounded(insn) || (insn->raw.disp.size && !(form->layout & LAYOUT_MODRM)) ||
	    !sort_operands(operands, hides ? insn->operand_count_visible : insn->operand_count,
			   &all, form))
		return false;
	/* A register's bit number reaches beyond the memory operand. */
	if (model.op >= OP_BT && model.op <= OP_BTC && all.memory_bits && !form->immediate_size)
		return !all.nr_writes && finish_unmodelled(insn, &all, form);
	if (!fits(insn, &all, model))
		return !hides && finish_unmodelled(insn, &all, form);
	if (model.op > OP_VECTOR_UNKNOWN)
		complete_vector_operands(model, &all, form);
	else if (!complete_operands(insn, &all, form))
		return false;
	finish(insn, &all, form);
	return true;
}
