/*
 * What the look-ahead interpreter and user space share: the table of instruction forms, and the
 * reasons for which a window ends.
 *
 * A form is what an instruction does once its register numbers, displacement and immediate are
 * left out. User space asks Zydis about every form and translates it to a micro-op; the interpreter
 * only cuts the fields out of the target's bytes.
 */
#pragma once

#include <linux/types.h>

#define LOOKAHEAD_BRANCHES 32	    /* in a full window */
#define LOOKAHEAD_INSTRUCTIONS 2000 /* in one window, give or take a few */

enum window_end {
	END_NONE,
	END_FULL,
	END_BUDGET,	 /* too many instructions for so few branches */
	END_CONDITION,	 /* a branch on unknown flags */
	END_TARGET,	 /* a jump to an unknown address */
	END_STORE,	 /* a store to an unknown address */
	END_CACHE,	 /* no room to remember another store */
	END_SYSCALL,	 /* also the vDSO, whose data the kernel keeps changing */
	END_INSTRUCTION, /* one whose effects cannot be bounded */
	END_CODE,	 /* code that is not in memory yet, or that the window has overwritten */
	END_MODE,	 /* not 64-bit code */
	NR_WINDOW_ENDS,
};

/* The detail of a sample: why its window ended, and how many instructions it holds. */
#define DETAIL(end, instructions) ((end) | (instructions) << 4)
#define DETAIL_END(detail) ((detail)&15)
#define DETAIL_INSTRUCTIONS(detail) ((detail) >> 4)
_Static_assert(NR_WINDOW_ENDS <= 16 && DETAIL(0, LOOKAHEAD_INSTRUCTIONS) < 1 << 16, "must fit");

/* Where an operand lives. The general registers come first, in encoding order. */
enum slot {
	SLOT_RAX,
	SLOT_RCX,
	SLOT_RDX,
	SLOT_RBX,
	SLOT_RSP,
	SLOT_RBP,
	SLOT_RSI,
	SLOT_RDI,
	SLOT_AH = 16, /* copies of ah, ch, dh and bh, made for the instruction that names them */
	SLOT_ZERO = 20,
	SLOT_ONE,
	SLOT_IP, /* of the next instruction */
	SLOT_IMMEDIATE,
	SLOT_MEMORY,  /* the memory operand, loaded before the operation and stored after it */
	SLOT_ADDRESS, /* where that operand is */
	SLOT_FS,
	SLOT_DISCARD,
	SLOT_K0 = 32,
	SLOT_VECTOR = 64,
	SLOT_VECTOR_MEMORY = SLOT_VECTOR + 32,
	SLOT_VECTOR_ZERO,
	SLOT_VECTOR_RESULT,
};

/*
 * Micro-ops compute `to`, and a few `also`, from a, b and c. These are the operands that the
 * instruction writes and reads, hidden ones too, in the order of the manual.
 */
enum op {
	OP_UNDECODED,

	/* The common ones, which step.h does itself. */
	OP_MOVE,
	OP_ADD,	  /* detail: ADD_SUBTRACTS */
	OP_LOGIC, /* detail: LOGIC_* */
	OP_PUSH,
	OP_POP,
	OP_BRANCH,
	OP_JUMP,
	OP_CALL,
	OP_RETURN,
	OP_CONTINUE, /* no instruction: the code goes on in another block */
	OP_EXTEND,
	OP_SELECT,
	OP_LEAVE,
	OP_STOP, /* detail: enum window_end */

	/* integer.h */
	OP_UNKNOWN,
	OP_SHL,
	OP_SHR,
	OP_SAR,
	OP_ROL,
	OP_ROR,
	OP_SHLD,
	OP_SHRD,
	OP_ADC,
	OP_SBB,
	OP_NOT,
	OP_SIGN,
	OP_MUL,
	OP_IMUL,
	OP_MULX,
	OP_DIV,
	OP_IDIV,
	OP_BT,
	OP_BTS,
	OP_BTR,
	OP_BTC,
	OP_BSF,
	OP_BSR,
	OP_TZCNT,
	OP_LZCNT,
	OP_POPCNT,
	OP_BSWAP,
	OP_ANDN,
	OP_BLSI,
	OP_BLSR,
	OP_BLSMSK,
	OP_BZHI,
	OP_BEXTR,
	OP_PDEP,
	OP_PEXT,
	OP_CRC32,
	OP_XCHG,
	OP_XADD,
	OP_CMPXCHG,
	OP_KOR,
	OP_KUNPCK,
	OP_KORTEST,
	OP_KTEST,

	/* strings.h */
	OP_MOVS,
	OP_STOS,

	/* vector.h */
	OP_VECTOR_UNKNOWN,
	OP_VECTOR_ZERO_UPPER,

	/* comparisons.h */
	OP_VECTOR_TEST_BITS,
	OP_VECTOR_ORDER,
	OP_VECTOR_STRINGS,

	/* vector.h */
	OP_VECTOR_MOVE,
	OP_VECTOR_MERGE,
	OP_VECTOR_AES,

	/* lanes.h */
	OP_VECTOR_LOGIC, /* the selector is a truth table */
	OP_VECTOR_BROADCAST,
	OP_VECTOR_ADD,
	OP_VECTOR_SUB,
	OP_VECTOR_SHL,
	OP_VECTOR_SHR,
	OP_VECTOR_CHOOSE,
	OP_VECTOR_TEST,
	OP_VECTOR_MIN,
	OP_VECTOR_MAX,
	OP_VECTOR_SUB_TO_ZERO,
	OP_VECTOR_COMPARE, /* the selector is a predicate of vpcmp */

	/* shuffles.h */
	OP_VECTOR_EXTRACT,
	OP_VECTOR_INSERT,
	OP_VECTOR_UNPACK,
	OP_VECTOR_SHUFFLE_4,
	OP_VECTOR_SHUFFLE_HALF,
	OP_VECTOR_SHUFFLE_2,
	OP_VECTOR_SHUFFLE_LANES,
	OP_VECTOR_SHUFFLE_BYTES,
	OP_VECTOR_BLEND,
	OP_VECTOR_ALIGN,
	OP_VECTOR_BYTES_RIGHT,
	OP_VECTOR_BYTES_LEFT,
	OP_VECTOR_WIDEN,
};

#define ADD_SUBTRACTS 1
#define LOGIC_AND 1 /* the bits that a and b share */
#define LOGIC_XOR 2 /* those in which they differ */
#define LOGIC_OR (LOGIC_AND | LOGIC_XOR)

/*
 * The detail of vector operations. Their size is that of the widest register, and `also` is an
 * input: a general register that stands in for memory, or a mask register that filters a result.
 */
#define VECTOR_ELEMENT 7 /* the logarithm of an element's size */
#define VECTOR_SIGNED (1 << 3)
#define VECTOR_HIGH (1 << 4)  /* works on the upper half of each 16 bytes */
#define VECTOR_FIXED (1 << 5) /* the selector is the upper byte here, and not the immediate */

/* The flags that are modelled. A condition's truth table is indexed by these four bits. */
enum flag {
	FLAG_O = 1 << 0,
	FLAG_C = 1 << 1,
	FLAG_S = 1 << 2,
	FLAG_Z = 1 << 3,
	FLAGS_ALL = FLAG_O | FLAG_C | FLAG_S | FLAG_Z,
	FLAG_P = 1 << 4,	  /* known only after comparing floats, when it is ZF and CF */
	FLAG_DIFFERENCE = 1 << 5, /* no flag: the result that set them */
};

enum trait {
	TRAIT_ADDRESS = 1 << 0, /* needs SLOT_ADDRESS */
	TRAIT_LOAD = 1 << 1,
	TRAIT_STORE = 1 << 2,
	TRAIT_HIGH_BYTE = 1 << 3,
	TRAIT_FS = 1 << 4,
	TRAIT_GS =
		1 << 5, /* its base is set without the kernel knowing, so the address is unknown */
	TRAIT_ADDRESS_32 = 1 << 6,
	TRAIT_KEEPS_CARRY = 1 << 7,
	TRAIT_REPEATS = 1 << 8,
	TRAIT_MAY_KEEP = 1 << 9,      /* writes a register only on a condition */
	TRAIT_CLEARS_UPPER = 1 << 10, /* the rest of the vector register that it writes */
	TRAIT_VECTOR_LOAD = 1 << 11,  /* reads SLOT_VECTOR_MEMORY */
	TRAIT_NARROW = 1 << 12,	      /* writes a part of a general register */
	TRAIT_BYTEWISE = 1 << 13, /* each byte of the result depends only on those in its place */
};

struct action {
	union {
		struct {
			__u8 to, also, a, b, c; /* enum slot */
			__u8 op;
			__u8 size;	  /* of `to` in bytes, or else of a */
			__u8 memory_size; /* of the memory operand */
		};
		__u64 slots;
	};
	__u16 detail; /* for conditions, the truth table */
	__u16 traits;
	__u8 spare_bits, a_spare_bits; /* 64 less the width of `to`, and of a */
	__u8 flags;		       /* those that a condition reads, or else those written */
	__u8 undefined_flags;
};
_Static_assert(sizeof(struct action) == 16, "shared with the BPF program");

/* The fields of an instruction that hold register numbers. */
enum field {
	FIELD_REG,
	FIELD_RM,
	FIELD_VVVV,
	NR_FIELDS,
};

enum layout {
	LAYOUT_MODRM = 1 << 0,
	LAYOUT_MEMORY = 1 << 1,
	LAYOUT_IN_OPCODE = 1 << 2, /* the opcode's low bits stand in for the rm field */
	LAYOUT_BYTE_REG = 1 << 3,  /* without a REX prefix, numbers 4 to 7 there mean ah to bh */
	LAYOUT_BYTE_RM = 1 << 4,
	LAYOUT_C_IN_IMMEDIATE = 1 << 5,
	LAYOUT_CANCELS = 1 << 6,     /* a register combined with itself does as zero would */
	LAYOUT_MASKS_BYTES = 1 << 7, /* a move, which a mask makes an OP_VECTOR_MERGE */
};

struct form {
	struct action action;
	__u64 fields; /* a byte for each slot: bit `enum field` is set if that field adds to it */
	__u8 layout;
	__u8 immediate_size;
	__u8 disp8_scale;
	__u8 field_masks[NR_FIELDS]; /* the highest register number that each can give */
	__u8 unused[2];
};
_Static_assert(sizeof(struct form) == 32, "shared with the BPF program");

enum prefix {
	PREFIX_NONE,
	PREFIX_66,
	PREFIX_F3,
	PREFIX_F2,
};

/* An opcode space is an opcode map under one encoding and vector length. */
#define SPACE_LEGACY(map) (map)
#define SPACE_VEX(map, length) (3 + (map) + 3 * (length))
#define SPACE_EVEX(map, length) SPACE_VEX(map, 2 + (length))
#define NR_SPACES (SPACE_EVEX(3, 2) + 1)

#define FORM_KEY(space, prefix, opcode, wide, is_register)                                         \
	((((space)*4 + (prefix)) * 256 + (opcode)) * 4 + (wide)*2 + (is_register))
#define NR_FORM_KEYS FORM_KEY(NR_SPACES, 0, 0, 0, 0)
#define MAX_FORMS 8192
#define GROUP_FORMS 8
#define FIRST_GROUP 4096 /* from here on, the reg field picks one of the forms of a group */

/* Form 0 ends the window. */
struct forms {
	struct form forms[MAX_FORMS];
	__u16 by_key[NR_FORM_KEYS];
	__u32 crc32c[256];
	__u32 aes_round[256]; /* what a byte in the first row adds to its column */
};
