#include "capture/lookahead/models.h"

#define M(name) [ZYDIS_MNEMONIC_##name]
#define MASKS(name, op)                                                                            \
	M(name##B) = { op, 0, 8 }, M(name##W) = { op, 0, 16 }, M(name##D) = { op, 0, 32 },         \
	M(name##Q) = { op, 0, 64 }

/* clang-format off */
static const struct model models[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	M(MOV) = { OP_MOVE }, M(MOVZX) = { OP_MOVE }, M(MOVNTI) = { OP_MOVE }, M(LEA) = { OP_MOVE },
	M(MOVSX) = { OP_EXTEND }, M(MOVSXD) = { OP_EXTEND },
	M(CBW) = { OP_EXTEND }, M(CWDE) = { OP_EXTEND }, M(CDQE) = { OP_EXTEND },
	M(CWD) = { OP_SIGN }, M(CDQ) = { OP_SIGN }, M(CQO) = { OP_SIGN },
	M(PUSH) = { OP_PUSH }, M(POP) = { OP_POP }, M(LEAVE) = { OP_LEAVE },
	M(JMP) = { OP_JUMP }, M(CALL) = { OP_CALL }, M(RET) = { OP_RETURN },
	M(XCHG) = { OP_XCHG }, M(XADD) = { OP_XADD }, M(CMPXCHG) = { OP_CMPXCHG },

	M(ADD) = { OP_ADD }, M(INC) = { OP_ADD }, M(ADC) = { OP_ADC },
	M(SUB) = { OP_ADD, MODEL_CANCELS, ADD_SUBTRACTS },
	M(CMP) = { OP_ADD, MODEL_CANCELS, ADD_SUBTRACTS },
	M(DEC) = { OP_ADD, 0, ADD_SUBTRACTS }, M(NEG) = { OP_ADD, 0, ADD_SUBTRACTS },
	M(SBB) = { OP_SBB, MODEL_CANCELS },
	M(MUL) = { OP_MUL }, M(IMUL) = { OP_IMUL }, M(MULX) = { OP_MULX },
	M(DIV) = { OP_DIV }, M(IDIV) = { OP_IDIV },

	M(AND) = { OP_LOGIC, 0, LOGIC_AND }, M(TEST) = { OP_LOGIC, 0, LOGIC_AND },
	M(OR) = { OP_LOGIC, 0, LOGIC_OR }, M(XOR) = { OP_LOGIC, MODEL_CANCELS, LOGIC_XOR },
	M(NOT) = { OP_NOT }, M(ANDN) = { OP_ANDN },
	M(SHL) = { OP_SHL }, M(SHR) = { OP_SHR }, M(SAR) = { OP_SAR },
	M(SHLX) = { OP_SHL }, M(SHRX) = { OP_SHR }, M(SARX) = { OP_SAR },
	M(ROL) = { OP_ROL }, M(ROR) = { OP_ROR }, M(RORX) = { OP_ROR },
	M(SHLD) = { OP_SHLD }, M(SHRD) = { OP_SHRD },
	M(BT) = { OP_BT }, M(BTS) = { OP_BTS }, M(BTR) = { OP_BTR }, M(BTC) = { OP_BTC },
	M(BSF) = { OP_BSF }, M(BSR) = { OP_BSR }, M(TZCNT) = { OP_TZCNT }, M(LZCNT) = { OP_LZCNT },
	M(POPCNT) = { OP_POPCNT }, M(BSWAP) = { OP_BSWAP }, M(MOVBE) = { OP_BSWAP },
	M(BLSI) = { OP_BLSI }, M(BLSR) = { OP_BLSR }, M(BLSMSK) = { OP_BLSMSK },
	M(BZHI) = { OP_BZHI }, M(BEXTR) = { OP_BEXTR },
	M(PDEP) = { OP_PDEP }, M(PEXT) = { OP_PEXT }, M(CRC32) = { OP_CRC32 },

	MASKS(KMOV, OP_MOVE), MASKS(KORTEST, OP_KORTEST), MASKS(KTEST, OP_KTEST),
	MASKS(KOR, OP_KOR), M(KUNPCKDQ) = { OP_KUNPCK, 0, 64 },
};
/* clang-format on */

/* For each combination of the flags, whether condition code `code` holds. */
static __u16 truth_table(unsigned int code)
{
	__u16 table = 0;

	for (unsigned int flags = 0; flags <= FLAGS_ALL; flags++) {
		int o = !!(flags & FLAG_O), c = !!(flags & FLAG_C), s = !!(flags & FLAG_S);
		int z = !!(flags & FLAG_Z);
		const int holds[] = { o, c, z, c | z, s, c & z, s ^ o, (s ^ o) | z };

		table |= (holds[code / 2] ^ (code & 1)) << flags;
	}
	return table;
}

struct model model_of(const ZydisDecodedInstruction *insn)
{
	unsigned int row = insn->opcode & 0xf0;

	switch (insn->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		if (row != 0x70 && row != 0x80)
			break;
		return (struct model){ OP_BRANCH, 0, truth_table(insn->opcode & 15) };
	case ZYDIS_CATEGORY_CMOV:
	case ZYDIS_CATEGORY_SETCC:
		return (struct model){ OP_SELECT, 0, truth_table(insn->opcode & 15) };
	case ZYDIS_CATEGORY_STRINGOP:
		if ((insn->opcode & 0xfe) == 0xa4)
			return (struct model){ .op = OP_MOVS };
		if ((insn->opcode & 0xfe) == 0xaa)
			return (struct model){ .op = OP_STOS };
		break;
	default:
		return models[insn->mnemonic].op ? models[insn->mnemonic]
						 : vector_models[insn->mnemonic];
	}
	return (struct model){ .op = OP_UNDECODED };
}
