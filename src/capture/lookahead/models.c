#include "capture/lookahead/models.h"

#define MODEL(name, op, quirks, detail) [ZYDIS_MNEMONIC_##name] = { OP_##op, quirks, detail }
#define M(name, op) [ZYDIS_MNEMONIC_##name] = { OP_##op, 0, 0 }
#define MASKS(name, op)                                                                            \
	MODEL(name##B, op, 0, 8), MODEL(name##W, op, 0, 16), MODEL(name##D, op, 0, 32),            \
		MODEL(name##Q, op, 0, 64)

/* clang-format off */
static const struct model models[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	M(MOV, MOVE), M(MOVZX, MOVE), M(MOVNTI, MOVE), M(LEA, MOVE),
	M(MOVSX, EXTEND), M(MOVSXD, EXTEND),
	M(CBW, EXTEND), M(CWDE, EXTEND), M(CDQE, EXTEND),
	M(CWD, SIGN), M(CDQ, SIGN), M(CQO, SIGN),
	M(PUSH, PUSH), M(POP, POP), M(LEAVE, LEAVE),
	M(JMP, JUMP), M(CALL, CALL), M(RET, RETURN),
	M(XCHG, XCHG), M(XADD, XADD), M(CMPXCHG, CMPXCHG),

	M(ADD, ADD), M(INC, ADD), M(ADC, ADC),
	MODEL(SUB, ADD, MODEL_CANCELS, ADD_SUBTRACTS),
	MODEL(CMP, ADD, MODEL_CANCELS, ADD_SUBTRACTS),
	MODEL(DEC, ADD, 0, ADD_SUBTRACTS), MODEL(NEG, ADD, 0, ADD_SUBTRACTS),
	MODEL(SBB, SBB, MODEL_CANCELS, 0),
	M(MUL, MUL), M(IMUL, IMUL), M(MULX, MULX),
	M(DIV, DIV), M(IDIV, IDIV),

	MODEL(AND, LOGIC, 0, LOGIC_AND), MODEL(TEST, LOGIC, 0, LOGIC_AND),
	MODEL(OR, LOGIC, 0, LOGIC_OR), MODEL(XOR, LOGIC, MODEL_CANCELS, LOGIC_XOR),
	M(NOT, NOT), M(ANDN, ANDN),
	M(SHL, SHL), M(SHR, SHR), M(SAR, SAR),
	M(SHLX, SHL), M(SHRX, SHR), M(SARX, SAR),
	M(ROL, ROL), M(ROR, ROR), M(RORX, ROR),
	M(SHLD, SHLD), M(SHRD, SHRD),
	M(BT, BT), M(BTS, BTS), M(BTR, BTR), M(BTC, BTC),
	M(BSF, BSF), M(BSR, BSR), M(TZCNT, TZCNT), M(LZCNT, LZCNT),
	M(POPCNT, POPCNT), M(BSWAP, BSWAP), M(MOVBE, BSWAP),
	M(BLSI, BLSI), M(BLSR, BLSR), M(BLSMSK, BLSMSK),
	M(BZHI, BZHI), M(BEXTR, BEXTR),
	M(PDEP, PDEP), M(PEXT, PEXT), M(CRC32, CRC32),

	MASKS(KMOV, MOVE), MASKS(KORTEST, KORTEST), MASKS(KTEST, KTEST),
	MASKS(KOR, KOR), MODEL(KUNPCKDQ, KUNPCK, 0, 64),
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
