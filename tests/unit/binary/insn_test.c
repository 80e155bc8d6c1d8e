#include "binary/insn.h"

#include "binary/arm64.h"
#include "support/unit.h"

#define BASE 0x1000

struct example {
	const char *code;
	size_t length;
	enum insn_flow flow;
	uint64_t target;
	const char *text;
};

static void check(enum arch arch, const struct example *example)
{
	struct function function = { .address = BASE,
				     .size = example->length,
				     .code = (const uint8_t *)example->code };
	g_autoptr(GArray) insns = insn_decode_function(arch, &function);
	const struct insn *insn = &g_array_index(insns, struct insn, 0);
	char text[64];

	assert_int_equal(insns->len, 1);
	insn_format(arch, &function, insn, text, sizeof(text));
	assert_string_equal(text, example->text);
	assert_int_equal(insn->length, example->length);
	assert_int_equal(insn->flow, example->flow);
	assert_int_equal(insn->target, example->target);
}

static void decodes_x86(void **state G_GNUC_UNUSED)
{
	static const struct example examples[] = {
		{ "\x48\x89\xe5", 3, FLOW_NEXT, 0, "mov %rsp, %rbp" },
		{ "\x0f\x05", 2, FLOW_NEXT, 0, "syscall" },
		{ "\x7c\xee", 2, FLOW_CONDITIONAL, 0xff0, "jl 0xff0" },
		{ "\xe2\xfe", 2, FLOW_CONDITIONAL, BASE, "loop 0x1000" },
		{ "\xe9\x00\x01\x00\x00", 5, FLOW_JUMP, 0x1105, "jmp 0x1105" },
		{ "\xff\xe0", 2, FLOW_INDIRECT_JUMP, 0, "jmp %rax" },
		{ "\xe8\xfb\xfe\xff\xff", 5, FLOW_CALL, 0xf00, "call 0xf00" },
		{ "\xff\x15\x10\x00\x00\x00", 6, FLOW_CALL, 0, "call *0x1016" },
		{ "\xf3\xc3", 2, FLOW_RETURN, 0, "ret" },
		{ "\x0f\x0b", 2, FLOW_STOP, 0, "ud2" },
		{ "\xe9", 1, FLOW_STOP, 0, "(bad)" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
		check(ARCH_X86_64, &examples[i]);
	check(ARCH_X86_32, &(struct example){ "\x40", 1, FLOW_NEXT, 0, "inc %eax" });
}

/* The encodings are llvm-mc's. */
static void decodes_arm64(void **state G_GNUC_UNUSED)
{
	static const struct example examples[] = {
		{ "\x20\x00\x02\x8b", 4, FLOW_NEXT, 0, ".inst 0x8b020020" },
		{ "\xfc\xff\xff\x17", 4, FLOW_JUMP, 0xff0, "b 0xff0" },
		{ "\x40\x00\x00\x94", 4, FLOW_CALL, 0x1100, "bl 0x1100" },
		{ "\x81\xff\xff\x54", 4, FLOW_CONDITIONAL, 0xff0, "b.ne 0xff0" },
		{ "\x43\x00\x00\xb5", 4, FLOW_CONDITIONAL, 0x1008, "cbnz 0x1008" },
		{ "\xc1\xff\x47\xb6", 4, FLOW_CONDITIONAL, 0xff8, "tbz 0xff8" },
		{ "\x20\x02\x1f\xd6", 4, FLOW_INDIRECT_JUMP, 0, "br" },
		{ "\x22\x08\x3f\xd7", 4, FLOW_CALL, 0, "blr" },
		{ "\xc0\x03\x5f\xd6", 4, FLOW_RETURN, 0, "ret" },
		{ "\xff\x0b\x5f\xd6", 4, FLOW_RETURN, 0, "ret" },
		{ "\x20\x00\x20\xd4", 4, FLOW_STOP, 0, "brk" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
		check(ARCH_ARM64, &examples[i]);
	/* adrp x16, 0x21000 pages on; ldr x17, [x16, #24] */
	assert_int_equal(
		arm64_loaded_slot(0x1234, (const uint8_t *)"\x10\x01\x00\xb0\x11\x0e\x40\xf9"),
		0x22018);
}

static void no_code_gives_no_instructions(void **state G_GNUC_UNUSED)
{
	g_autoptr(GArray) insns =
		insn_decode_function(ARCH_X86_64, &(struct function){ .size = 9 });

	assert_int_equal(insns->len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(decodes_x86),
		cmocka_unit_test(decodes_arm64),
		cmocka_unit_test(no_code_gives_no_instructions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
