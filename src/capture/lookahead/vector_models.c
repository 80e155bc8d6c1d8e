/* The vector instructions that are modelled. Floating-point values are never computed. */
#include "capture/lookahead/models.h"

/* Element sizes, as in VECTOR_ELEMENT. */
enum {
	B,
	W,
	D,
	Q,
	X,
	Y
};

#define MODEL(name, op, detail, quirks) [ZYDIS_MNEMONIC_##name] = { OP_VECTOR_##op, quirks, detail }
/* One with both an SSE and an AVX form. */
#define BOTH(name, ...) MODEL(name, __VA_ARGS__), MODEL(V##name, __VA_ARGS__)
/* One for each size of element. */
#define SIZES(family, name, op, detail, quirks)                                                    \
	family(name##B, op, B | (detail), quirks), family(name##W, op, W | (detail), quirks),      \
		family(name##D, op, D | (detail), quirks),                                         \
		family(name##Q, op, Q | (detail), quirks)
#define EXTREMES(name, op, detail)                                                                 \
	BOTH(name##B, op, B | (detail), 0), BOTH(name##W, op, W | (detail), 0),                    \
		BOTH(name##D, op, D | (detail), 0), MODEL(V##name##Q, op, Q | (detail), 0)
#define LOGIC(name, table, quirks)                                                                 \
	BOTH(P##name, LOGIC, FIXED(table), quirks), BOTH(name##PS, LOGIC, FIXED(table), quirks),   \
		BOTH(name##PD, LOGIC, FIXED(table), quirks),                                       \
		MODEL(VP##name##D, LOGIC, FIXED(table), quirks),                                   \
		MODEL(VP##name##Q, LOGIC, FIXED(table), quirks)
#define WIDEN(from, to)                                                                            \
	BOTH(PMOVZX##from##to, WIDEN, (from) | FIXED(to), 0),                                      \
		BOTH(PMOVSX##from##to, WIDEN, (from) | FIXED(to) | VECTOR_SIGNED, 0)
#define UNPACK(half, detail)                                                                       \
	BOTH(PUNPCK##half##BW, UNPACK, B | (detail), 0),                                           \
		BOTH(PUNPCK##half##WD, UNPACK, W | (detail), 0),                                   \
		BOTH(PUNPCK##half##DQ, UNPACK, D | (detail), 0),                                   \
		BOTH(PUNPCK##half##QDQ, UNPACK, Q | (detail), 0),                                  \
		BOTH(UNPCK##half##PS, UNPACK, D | (detail), 0),                                    \
		BOTH(UNPCK##half##PD, UNPACK, Q | (detail), 0)

#define FIXED(selector) (VECTOR_FIXED | (selector) << 8)
#define IMMEDIATE MODEL_NEEDS_IMMEDIATE
/* The truth tables of a and b, and two of vpcmp's predicates. */
#define TABLE_A 0xf0
#define TABLE_B 0xcc
#define EQUAL 0
#define GREATER 6

/* clang-format off */
const struct model vector_models[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	BOTH(MOVDQA, MOVE, 0, 0), BOTH(MOVDQU, MOVE, 0, 0), BOTH(LDDQU, MOVE, 0, 0),
	BOTH(MOVAPS, MOVE, 0, 0), BOTH(MOVUPS, MOVE, 0, 0),
	BOTH(MOVAPD, MOVE, 0, 0), BOTH(MOVUPD, MOVE, 0, 0),
	BOTH(MOVNTDQ, MOVE, 0, 0), BOTH(MOVNTDQA, MOVE, 0, 0),
	BOTH(MOVNTPS, MOVE, 0, 0), BOTH(MOVNTPD, MOVE, 0, 0),
	MODEL(VMOVDQA32, MOVE, 0, 0), MODEL(VMOVDQA64, MOVE, 0, 0),
	MODEL(VMOVDQU8, MOVE, 0, 0), MODEL(VMOVDQU16, MOVE, 0, 0),
	MODEL(VMOVDQU32, MOVE, 0, 0), MODEL(VMOVDQU64, MOVE, 0, 0),
	BOTH(PMOVMSKB, MOVE, B, 0), BOTH(MOVMSKPS, MOVE, D, 0), BOTH(MOVMSKPD, MOVE, Q, 0),
	MODEL(VPMOVB2M, MOVE, B, 0),
	MODEL(VZEROUPPER, ZERO_UPPER, 0, 0),

	BOTH(MOVD, EXTRACT, D | FIXED(0), 0), BOTH(MOVQ, EXTRACT, Q | FIXED(0), 0),
	BOTH(MOVSS, INSERT, D | FIXED(0), MODEL_MERGES | MODEL_LOAD_CLEARS),
	BOTH(MOVSD, INSERT, Q | FIXED(0), MODEL_MERGES | MODEL_LOAD_CLEARS),
	BOTH(MOVLPS, INSERT, Q | FIXED(0), MODEL_MERGES),
	BOTH(MOVLPD, INSERT, Q | FIXED(0), MODEL_MERGES),
	BOTH(MOVHPS, INSERT, Q | FIXED(1), MODEL_MERGES),
	BOTH(MOVHPD, INSERT, Q | FIXED(1), MODEL_MERGES),
	BOTH(MOVLHPS, UNPACK, Q, MODEL_MERGES),
	BOTH(MOVHLPS, UNPACK, Q | VECTOR_HIGH, MODEL_MERGES | MODEL_SWAPS),
	BOTH(MOVDDUP, UNPACK, Q, 0),
	SIZES(BOTH, PINSR, INSERT, 0, MODEL_MERGES), SIZES(BOTH, PEXTR, EXTRACT, 0, 0),
	MODEL(VINSERTI128, INSERT, X, 0), MODEL(VINSERTF128, INSERT, X, 0),
	MODEL(VINSERTI32X4, INSERT, X, 0), MODEL(VINSERTI64X2, INSERT, X, 0),
	MODEL(VINSERTI64X4, INSERT, Y, 0),
	MODEL(VEXTRACTI128, EXTRACT, X, 0), MODEL(VEXTRACTF128, EXTRACT, X, 0),
	MODEL(VEXTRACTI32X4, EXTRACT, X, 0), MODEL(VEXTRACTI64X2, EXTRACT, X, 0),
	MODEL(VEXTRACTI64X4, EXTRACT, Y, 0),
	SIZES(MODEL, VPBROADCAST, BROADCAST, 0, 0),
	MODEL(VBROADCASTSS, BROADCAST, D, 0), MODEL(VBROADCASTSD, BROADCAST, Q, 0),
	MODEL(VBROADCASTI128, BROADCAST, X, 0), MODEL(VBROADCASTF128, BROADCAST, X, 0),

	UNPACK(L, 0), UNPACK(H, VECTOR_HIGH),
	WIDEN(B, W), WIDEN(B, D), WIDEN(B, Q), WIDEN(W, D), WIDEN(W, Q), WIDEN(D, Q),
	BOTH(PSHUFB, SHUFFLE_BYTES, B, 0),
	BOTH(PSHUFD, SHUFFLE_4, D, 0), BOTH(SHUFPS, SHUFFLE_4, D, 0),
	MODEL(VPERMILPS, SHUFFLE_4, D, IMMEDIATE), MODEL(VPERMQ, SHUFFLE_4, Q, IMMEDIATE),
	BOTH(PSHUFLW, SHUFFLE_HALF, W, 0), BOTH(PSHUFHW, SHUFFLE_HALF, W | VECTOR_HIGH, 0),
	BOTH(SHUFPD, SHUFFLE_2, Q, 0),
	MODEL(VPERM2I128, SHUFFLE_LANES, X, 0), MODEL(VPERM2F128, SHUFFLE_LANES, X, 0),
	BOTH(PBLENDW, BLEND, W, 0), MODEL(VPBLENDD, BLEND, D, 0),
	BOTH(BLENDPS, BLEND, D, 0), BOTH(BLENDPD, BLEND, Q, 0),
	BOTH(PBLENDVB, CHOOSE, B, 0),
	BOTH(PALIGNR, ALIGN, B, 0), BOTH(PSRLDQ, BYTES_RIGHT, B, 0), BOTH(PSLLDQ, BYTES_LEFT, B, 0),

	LOGIC(AND, TABLE_A & TABLE_B, 0), LOGIC(ANDN, ~TABLE_A & TABLE_B, 0),
	LOGIC(OR, TABLE_A | TABLE_B, 0), LOGIC(XOR, TABLE_A ^ TABLE_B, MODEL_CANCELS),
	MODEL(VPTERNLOGD, LOGIC, 0, 0), MODEL(VPTERNLOGQ, LOGIC, 0, 0),
	BOTH(PTEST, TEST_BITS, 0, 0),
	SIZES(MODEL, VPTESTM, TEST, FIXED(0), 0), SIZES(MODEL, VPTESTNM, TEST, FIXED(1), 0),
	SIZES(BOTH, PCMPEQ, COMPARE, FIXED(EQUAL), MODEL_CANCELS),
	SIZES(BOTH, PCMPGT, COMPARE, FIXED(GREATER) | VECTOR_SIGNED, MODEL_CANCELS),
	SIZES(MODEL, VPCMP, COMPARE, VECTOR_SIGNED, 0), SIZES(MODEL, VPCMPU, COMPARE, 0, 0),
	EXTREMES(PMINU, MIN, 0), EXTREMES(PMINS, MIN, VECTOR_SIGNED),
	EXTREMES(PMAXU, MAX, 0), EXTREMES(PMAXS, MAX, VECTOR_SIGNED),
	SIZES(BOTH, PADD, ADD, 0, 0), SIZES(BOTH, PSUB, SUB, 0, MODEL_CANCELS),
	BOTH(PSUBUSB, SUB_TO_ZERO, B, 0), BOTH(PSUBUSW, SUB_TO_ZERO, W, 0),
	BOTH(PSLLW, SHL, W, IMMEDIATE), BOTH(PSLLD, SHL, D, IMMEDIATE),
	BOTH(PSLLQ, SHL, Q, IMMEDIATE),
	BOTH(PSRLW, SHR, W, IMMEDIATE), BOTH(PSRLD, SHR, D, IMMEDIATE),
	BOTH(PSRLQ, SHR, Q, IMMEDIATE),
	BOTH(PSRAW, SHR, W | VECTOR_SIGNED, IMMEDIATE),
	BOTH(PSRAD, SHR, D | VECTOR_SIGNED, IMMEDIATE),
	BOTH(COMISS, ORDER, D, 0), BOTH(UCOMISS, ORDER, D, 0),
	BOTH(COMISD, ORDER, Q, 0), BOTH(UCOMISD, ORDER, Q, 0),
	BOTH(PCMPISTRI, STRINGS, B, 0),
	BOTH(AESENC, AES, 0, 0),
};
/* clang-format on */
