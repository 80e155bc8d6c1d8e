#include "binary/insn.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <stdio.h>

#include "binary/arm64.h"

static bool is_x86(enum arch arch)
{
	return arch == ARCH_X86_64 || arch == ARCH_X86_32;
}

static void init_decoder(ZydisDecoder *decoder, enum arch arch)
{
	if (arch == ARCH_X86_64)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
}

static enum insn_flow x86_flow(const ZydisDecodedInstruction *decoded, bool direct)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_SYSRET:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
		return FLOW_STOP;
	default:
		return direct ? FLOW_CONDITIONAL : FLOW_NEXT;
	}
}

static struct insn decode_x86(const ZydisDecoder *decoder, uint64_t address, const uint8_t *code,
			      size_t size)
{
	struct insn insn = { .address = address, .length = 1, .flow = FLOW_STOP };
	ZydisDecodedInstruction decoded;

	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(decoder, NULL, code, size, &decoded)))
		return insn;
	insn.length = decoded.length;
	insn.flow = x86_flow(&decoded, decoded.raw.imm[0].is_relative);
	if (decoded.raw.imm[0].is_relative)
		insn.target = address + decoded.length + decoded.raw.imm[0].value.u;
	return insn;
}

GArray *insn_decode_function(enum arch arch, const struct function *function)
{
	GArray *insns = g_array_new(false, false, sizeof(struct insn));
	size_t least = is_x86(arch) ? 1 : ARM64_INSN_SIZE;
	ZydisDecoder decoder;

	if (!function->code || arch == ARCH_UNKNOWN)
		return insns;
	init_decoder(&decoder, arch);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, true);
	for (size_t at = 0; at + least <= function->size;) {
		uint64_t address = function->address + at;
		const uint8_t *code = function->code + at;
		struct insn insn =
			is_x86(arch) ? decode_x86(&decoder, address, code, function->size - at)
				     : arm64_decode(address, code);

		g_array_append_val(insns, insn);
		at += insn.length;
	}
	return insns;
}

/* AT&T syntax with lower-case numbers, as objdump and perf print it. */
static bool format_x86(enum arch arch, const uint8_t *code, const struct insn *insn, char *text,
		       size_t size)
{
	static const ZydisFormatterProperty unpadded[] = {
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING,
	};
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisFormatter formatter;
	ZydisDecoder decoder;

	init_decoder(&decoder, arch);
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
	for (size_t i = 0; i < G_N_ELEMENTS(unpadded); i++)
		ZydisFormatterSetProperty(&formatter, unpadded[i], ZYDIS_PADDING_DISABLED);
	return ZYAN_SUCCESS(
		       ZydisDecoderDecodeFull(&decoder, code, insn->length, &decoded, operands)) &&
	       ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
							    decoded.operand_count_visible, text,
							    size, insn->address, NULL));
}

void insn_format(enum arch arch, const struct function *function, const struct insn *insn,
		 char *text, size_t size)
{
	const uint8_t *code = function->code + (insn->address - function->address);

	if (!is_x86(arch))
		arm64_format(insn->address, code, text, size);
	else if (!format_x86(arch, code, insn, text, size))
		snprintf(text, size, "(bad)");
}
