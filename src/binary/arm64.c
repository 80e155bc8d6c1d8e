#include "binary/arm64.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* An encoding, with the position and width of its distance in instructions if it has one. */
static const struct form {
	uint32_t mask, value;
	const char *mnemonic;
	enum insn_flow flow;
	uint8_t shift, bits;
} forms[] = {
	{ 0xfc000000, 0x14000000, "b", FLOW_JUMP, 0, 26 },
	{ 0xfc000000, 0x94000000, "bl", FLOW_CALL, 0, 26 },
	{ 0xff00000e, 0x5400000e, "b.al", FLOW_JUMP, 5, 19 },
	{ 0xff000000, 0x54000000, "b.", FLOW_CONDITIONAL, 5, 19 },
	{ 0x7f000000, 0x34000000, "cbz", FLOW_CONDITIONAL, 5, 19 },
	{ 0x7f000000, 0x35000000, "cbnz", FLOW_CONDITIONAL, 5, 19 },
	{ 0x7f000000, 0x36000000, "tbz", FLOW_CONDITIONAL, 5, 14 },
	{ 0x7f000000, 0x37000000, "tbnz", FLOW_CONDITIONAL, 5, 14 },
	/* These three include the forms that authenticate the pointer. */
	{ 0xfefff000, 0xd61f0000, "br", FLOW_INDIRECT_JUMP, 0, 0 },
	{ 0xfefff000, 0xd63f0000, "blr", FLOW_CALL, 0, 0 },
	{ 0xfffff000, 0xd65f0000, "ret", FLOW_RETURN, 0, 0 },
	{ 0xfffff000, 0xd69f0000, "eret", FLOW_RETURN, 0, 0 },
	{ 0xffe0001f, 0xd4200000, "brk", FLOW_STOP, 0, 0 },
	{ 0xffe0001f, 0xd4400000, "hlt", FLOW_STOP, 0, 0 },
	{ 0xffff0000, 0x00000000, "udf", FLOW_STOP, 0, 0 },
	{ 0, 0, NULL, FLOW_NEXT, 0, 0 },
};

static uint32_t word_at(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return GUINT32_FROM_LE(word);
}

static uint64_t signed_field(uint32_t word, unsigned int shift, unsigned int bits)
{
	uint64_t sign = 1ULL << (bits - 1);

	return ((word >> shift & (2 * sign - 1)) ^ sign) - sign;
}

static const struct form *form_of(uint32_t word)
{
	const struct form *form = forms;

	while ((word & form->mask) != form->value)
		form++;
	return form;
}

struct insn arm64_decode(uint64_t address, const uint8_t *code)
{
	uint32_t word = word_at(code);
	const struct form *form = form_of(word);
	struct insn insn = { .address = address, .length = ARM64_INSN_SIZE, .flow = form->flow };

	if (form->bits)
		insn.target =
			address + signed_field(word, form->shift, form->bits) * ARM64_INSN_SIZE;
	return insn;
}

void arm64_format(uint64_t address, const uint8_t *code, char *text, size_t size)
{
	static const char conditions[16][3] = { "eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc",
						"hi", "ls", "ge", "lt", "gt", "le", "al", "nv" };
	uint32_t word = word_at(code);
	const struct form *form = form_of(word);

	if (!form->mnemonic)
		snprintf(text, size, ".inst 0x%08x", word);
	else if (!form->bits)
		snprintf(text, size, "%s", form->mnemonic);
	else
		snprintf(text, size, "%s%s 0x%" PRIx64, form->mnemonic,
			 g_str_has_suffix(form->mnemonic, ".") ? conditions[word & 15] : "",
			 arm64_decode(address, code).target);
}

uint64_t arm64_loaded_slot(uint64_t address, const uint8_t *code)
{
	uint32_t adrp = word_at(code), ldr = word_at(code + ARM64_INSN_SIZE);
	uint64_t pages = signed_field(adrp, 5, 19) << 2 | (adrp >> 29 & 3);

	if ((adrp & 0x9f000000) != 0x90000000 || (ldr & 0xffc00000) != 0xf9400000)
		return 0;
	return (((address >> 12) + pages) << 12) + (ldr >> 10 & 0xfff) * 8;
}
