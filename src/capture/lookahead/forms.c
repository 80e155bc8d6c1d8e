/* Writes one instruction of every form, and has Zydis say what it is. */
#include "capture/lookahead/forms.h"

#include <string.h>

#include "base/table.h"
#include "capture/lookahead/translate.h"

#define GROUP_WORDS (GROUP_FORMS * sizeof(__u16) / sizeof(uint64_t))

struct encoding {
	ZydisInstructionEncoding kind;
	unsigned int map, length; /* the vector length, as encoded */
	unsigned int prefix, opcode, wide, is_register;
};

struct builder {
	ZydisDecoder decoder;
	struct table forms, groups; /* each distinct one; a group is the indices of its forms */
};

/* Whether the reg field is part of the opcode. */
static bool is_group(const struct encoding *e)
{
	static const char *const opcodes[] = {
		("\x80\x81\x83\x8c\x8e\x8f\xc0\xc1\xc6\xc7\xd0\xd1\xd2\xd3"
		 "\xd8\xd9\xda\xdb\xdc\xdd\xde\xdf\xf6\xf7\xfe\xff"),
		"\x1e\x71\x72\x73\xae\xba\xc7",
		"\xf3",
		"",
	};

	return memchr(opcodes[e->map], (int)e->opcode, strlen(opcodes[e->map]));
}

static size_t write_prefixes(const struct encoding *e, uint8_t *bytes)
{
	static const uint8_t legacy[] = { 0, 0x66, 0xf3, 0xf2 }, escapes[] = { 0, 0, 0x38, 0x3a };
	uint8_t shared = e->wide << 7 | 0x78 | e->prefix;
	uint8_t *at = bytes;

	if (e->kind == ZYDIS_INSTRUCTION_ENCODING_VEX) {
		*at++ = 0xc4;
		*at++ = 0xe0 | e->map;
		*at++ = shared | e->length << 2;
	} else if (e->kind == ZYDIS_INSTRUCTION_ENCODING_EVEX) {
		*at++ = 0x62;
		*at++ = 0xf0 | e->map;
		*at++ = shared | 4;
		*at++ = e->length << 5 | 8;
	} else {
		if (e->prefix)
			*at++ = legacy[e->prefix];
		if (e->wide)
			*at++ = 0x48;
		if (e->map)
			*at++ = 0x0f;
		if (escapes[e->map])
			*at++ = escapes[e->map];
	}
	return at - bytes;
}

/* Whether Zydis took the byte that was meant as the opcode for one. */
static bool is_as_meant(const struct encoding *e, const ZydisDecodedInstruction *insn, size_t at)
{
	size_t fields = (insn->raw.disp.size + insn->raw.imm[0].size + insn->raw.imm[1].size) / 8 +
			!!(insn->attributes & ZYDIS_ATTRIB_HAS_MODRM);

	return insn->encoding == e->kind && insn->opcode == e->opcode &&
	       insn->length == at + 1 + fields;
}

static __u16 add_form(struct builder *builder, const struct encoding *e, unsigned int reg)
{
	uint8_t bytes[2 * ZYDIS_MAX_INSTRUCTION_LENGTH] = {};
	size_t at = write_prefixes(e, bytes);
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction insn;
	ZydisDecoderContext context;
	struct form form;
	uint64_t key[TABLE_WORDS(form)];

	/* 1(%rax) shows how a short displacement is scaled. */
	bytes[at] = e->opcode;
	bytes[at + 1] = (e->is_register ? 0xc0 : 0x40) | reg << 3;
	bytes[at + 2] = 1;
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&builder->decoder, &context, bytes,
						      sizeof(bytes), &insn)) ||
	    !is_as_meant(e, &insn, at) ||
	    ZYAN_FAILED(ZydisDecoderDecodeOperands(&builder->decoder, &context, &insn, operands,
						   insn.operand_count)) ||
	    !form_translate(&insn, operands, &form))
		return 0;
	memcpy(key, &form, sizeof(form));

	const void *row = table_get(&builder->forms, key, TABLE_WORDS(form));

	return row ? table_index(&builder->forms, row) : 0;
}

static __u16 add_opcode(struct builder *builder, const struct encoding *e)
{
	union {
		__u16 forms[GROUP_FORMS];
		uint64_t key[GROUP_WORDS];
	} group;

	/* In these two, the rm field is part of the opcode as well. */
	if (e->map == 1 && e->opcode <= 1)
		return 0;
	if (!is_group(e))
		return add_form(builder, e, 1);
	for (unsigned int reg = 0; reg < GROUP_FORMS; reg++)
		group.forms[reg] = add_form(builder, e, reg);

	const void *row = table_get(&builder->groups, group.key, GROUP_WORDS);

	return row ? FIRST_GROUP + GROUP_FORMS * table_index(&builder->groups, row) : 0;
}

static void add_space(struct builder *builder, struct forms *forms, unsigned int space,
		      struct encoding e)
{
	for (unsigned int key = 0; key < FORM_KEY(1, 0, 0, 0, 0); key++) {
		e.is_register = key & 1;
		e.wide = key >> 1 & 1;
		e.opcode = key >> 2 & 0xff;
		e.prefix = key >> 10;
		forms->by_key[FORM_KEY(space, e.prefix, e.opcode, e.wide, e.is_register)] =
			add_opcode(builder, &e);
	}
}

static void add_spaces(struct builder *builder, struct forms *forms, bool avx512)
{
	for (unsigned int map = 0; map <= 3; map++) {
		struct encoding e = { .kind = ZYDIS_INSTRUCTION_ENCODING_LEGACY, .map = map };

		add_space(builder, forms, SPACE_LEGACY(map), e);
		e.kind = ZYDIS_INSTRUCTION_ENCODING_VEX;
		for (e.length = 0; map && e.length <= 1; e.length++)
			add_space(builder, forms, SPACE_VEX(map, e.length), e);
		e.kind = ZYDIS_INSTRUCTION_ENCODING_EVEX;
		for (e.length = 0; map && e.length <= 2 && avx512; e.length++)
			add_space(builder, forms, SPACE_EVEX(map, e.length), e);
	}
}

static void fill_crc32c(__u32 *table)
{
	const __u32 polynomial = 0x82f63b78;

	for (__u32 byte = 0; byte < 256; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1) * polynomial;
	}
}

/* In the field of AES. */
static __u8 times_two(__u8 x)
{
	return x << 1 ^ (x >> 7) * 0x1b;
}

/* SubBytes, then the first column of MixColumns (FIPS 197, sections 5.1.1 and 5.1.3). */
static void fill_aes_round(__u32 *table)
{
	__u8 powers[256] = { 1 }, inverses[256] = {};

	for (int i = 1; i < 256; i++)
		powers[i] = powers[i - 1] ^ times_two(powers[i - 1]);
	for (int i = 0; i < 255; i++)
		inverses[powers[i]] = powers[255 - i];
	for (int byte = 0; byte < 256; byte++) {
		__u32 x = inverses[byte], spread = x ^ x << 1 ^ x << 2 ^ x << 3 ^ x << 4;
		__u8 once = spread ^ spread >> 8 ^ 0x63, twice = times_two(once);

		table[byte] = twice | once << 8 | once << 16 | (__u32)(twice ^ once) << 24;
	}
}

void forms_fill(struct forms *forms, bool avx512)
{
	struct form stop = form_stop(END_INSTRUCTION);
	uint64_t key[TABLE_WORDS(stop)];
	struct builder builder;

	ZydisDecoderInit(&builder.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	/* Linux no longer has MPX, whose instructions are therefore no-ops. */
	ZydisDecoderEnableMode(&builder.decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
	table_init(&builder.forms, TABLE_WORDS(stop), TABLE_WORDS(stop), FIRST_GROUP);
	table_init(&builder.groups, GROUP_WORDS, GROUP_WORDS,
		   (MAX_FORMS - FIRST_GROUP) / GROUP_FORMS);
	memcpy(key, &stop, sizeof(stop));
	table_get(&builder.forms, key, TABLE_WORDS(stop));

	add_spaces(&builder, forms, avx512);
	fill_crc32c(forms->crc32c);
	fill_aes_round(forms->aes_round);

	memcpy(forms->forms, builder.forms.rows, builder.forms.nr * sizeof(forms->forms[0]));
	for (size_t i = 0; i < (size_t)builder.groups.nr * GROUP_FORMS; i++) {
		__u16 member;

		memcpy(&member, (const __u16 *)builder.groups.rows + i, sizeof(member));
		forms->forms[FIRST_GROUP + i] = forms->forms[member];
	}
	table_deinit(&builder.forms);
	table_deinit(&builder.groups);
}
