/*
 * lookahead_random SEED CASES
 *
 * Makes up instructions and operands, and runs each in the interpreter and on the real CPU. Some
 * inputs are hidden from the interpreter. Whatever it then claims to know must be so, in registers,
 * flags and memory. Lists the modelled instructions that this CPU ran without a known result.
 */
#include <asm/prctl.h>
#include <glib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/lookahead/forms.h"
#include "capture/lookahead/models.h"
#include "support/lookahead_cpu.h"
#include "support/lookahead_vm.h"

/* Low enough for 32-bit addresses to reach. Code has the first page, and data the second. */
#define CODE ((uint8_t *)0x40000000)
#define PAGE_BYTES 4096
#define DATA (CODE + PAGE_BYTES)
#define DATA_BYTES 1024
#define STATUS_FLAGS 0x8d5
#define MAX_REPORTS 20

struct trial {
	uint8_t *code;
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct cpu_state cpu;
	bool hides_inputs;
};

struct forms forms;
static struct vm vm;
static struct cpu_shape shape;
static uint64_t random_state;
static bool ran[ZYDIS_MNEMONIC_MAX_VALUE + 1], gave_result[ZYDIS_MNEMONIC_MAX_VALUE + 1];

long read_target(struct mappings *mappings, void *to, __u32 size, __u64 runtime_addr)
{
	(void)mappings;
	if (runtime_addr - (uintptr_t)CODE > 2 * PAGE_BYTES - size)
		return -1;
	memcpy(to, (void *)runtime_addr, size);
	return 0;
}

/* SplitMix64: GLib's generator would take most of the time. */
static uint64_t random_word(void)
{
	uint64_t x = random_state += 0x9e3779b97f4a7c15ULL;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
	x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
	return x ^ x >> 31;
}

static unsigned int below(unsigned int limit)
{
	return random_word() % limit;
}

/* Often near an edge, and often much like the one before. */
static uint64_t random_operand(void)
{
	static uint64_t last;

	switch (below(8)) {
	case 0:
		return last = below(70);
	case 1:
		return last = (0x80ULL << 8 * below(8) << below(2)) - below(3);
	case 2:
		return last = -(random_word() >> below(64));
	case 3:
		return last = random_word() >> below(64);
	case 4:
		return last;
	case 5:
		return last ^ 0x80ULL << 8 * below(8);
	case 6:
		return (uint64_t)below(2) - 1;
	default:
		return last = random_word();
	}
}

static uint8_t *write_legacy_head(uint8_t *at)
{
	static const uint8_t prefixes[] = { 0x66, 0x66, 0x66, 0xf3, 0xf2 };
	unsigned int map = below(6);

	for (int i = 0; i < 2; i++)
		if (!below(i ? 16 : 2))
			*at++ = prefixes[below(sizeof(prefixes))];
	if (below(2))
		*at++ = 0x40 | below(16);
	if (map >= 2)
		*at++ = 0x0f;
	if (map >= 4)
		*at++ = map == 4 ? 0x38 : 0x3a;
	return at;
}

/* What follows the prefixes and the opcode is left to chance. */
static void write_code(uint8_t *at)
{
	static const uint8_t rare_prefixes[] = { 0x64, 0x65, 0x67, 0x2e, 0x3e, 0xf0 };
	uint8_t unused_vvvv = below(2) ? 0x78 : 0;

	for (int i = 0; i < 2 * ZYDIS_MAX_INSTRUCTION_LENGTH; i++)
		at[i] = below(4) ? random_word() : below(20);
	while (!below(8) && at[0] & 1)
		*at++ = rare_prefixes[below(sizeof(rare_prefixes))];

	unsigned int kind = below(shape.nr_masks ? 12 : 8);

	if (kind < 4) {
		at = write_legacy_head(at);
	} else if (kind == 4) {
		*at++ = 0xc5;
		*at++ = random_word() | unused_vvvv;
	} else {
		*at++ = kind < 8 ? 0xc4 : 0x62;
		*at++ = (random_word() & (kind < 8 ? 0xe0 : 0xf0)) | (1 + below(3));
		*at++ = random_word() | unused_vvvv | (kind < 8 ? 0 : 4);
		if (kind >= 8)
			*at++ = below(2) ? random_word() : below(3) << 5 | 8;
	}
	*at++ = random_word();
	if (below(3) == 0)
		*at |= 0xc0;
}

static uint64_t *register_of(struct trial *trial, ZydisRegister name)
{
	name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	return &trial->cpu.registers[name - ZYDIS_REGISTER_RAX];
}

/* Makes a memory operand point into the data, whatever that takes. */
static bool aim(struct trial *trial, const ZydisDecodedOperandMem *mem)
{
	uint64_t want =
		(uintptr_t)DATA + DATA_BYTES / 4 + (below(DATA_BYTES / 4) & -(1 << below(7)));
	bool is_relative = mem->base == ZYDIS_REGISTER_RIP || mem->base == ZYDIS_REGISTER_EIP;

	if (mem->type != ZYDIS_MEMOP_TYPE_MEM)
		return mem->type == ZYDIS_MEMOP_TYPE_AGEN;
	if (mem->segment == ZYDIS_REGISTER_FS)
		want -= vm.value[SLOT_FS];
	if (mem->index) {
		*register_of(trial, mem->index) = below(1000);
		want -= *register_of(trial, mem->index) * mem->scale;
	}
	if (mem->base && !is_relative) {
		*register_of(trial, mem->base) = want - mem->disp.value;
		return mem->base != mem->index &&
		       (trial->insn.address_width == 64 || mem->segment != ZYDIS_REGISTER_FS);
	}
	if (is_relative)
		want -= trial->cpu.ip + trial->insn.length;
	memcpy(trial->code + trial->insn.raw.disp.offset, &want, 4);
	return trial->insn.raw.disp.size == 32 && mem->segment != ZYDIS_REGISTER_FS;
}

static bool make_operands(struct trial *trial)
{
	struct cpu_state *cpu = &trial->cpu;

	for (int i = 0; i < NR_REGISTERS; i++)
		cpu->registers[i] = random_operand();
	for (unsigned int word = 0; word < shape.vector_words; word++)
		for (unsigned int i = 0; i < shape.nr_vectors; i++)
			cpu->vectors[i][word] = random_operand();
	for (unsigned int i = 0; i < shape.nr_masks; i++)
		cpu->masks[i] = random_operand();
	for (int i = 0; i < DATA_BYTES / 8; i++)
		((uint64_t *)DATA)[i] = random_operand();
	cpu->rflags = random_word() & STATUS_FLAGS;
	if (trial->insn.meta.category == ZYDIS_CATEGORY_STRINGOP)
		cpu->registers[SLOT_RCX] = below(2) ? below(12) : below(DATA_BYTES / 16);
	for (int i = 0; i < trial->insn.operand_count; i++)
		if (trial->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    !aim(trial, &trial->operands[i].mem))
			return false;
	return true;
}

static bool make_trial(struct trial *trial, const ZydisDecoder *decoder)
{
	trial->code = CODE + below(PAGE_BYTES / 2);
	trial->cpu.ip = (uintptr_t)trial->code;
	trial->hides_inputs = below(2);
	write_code(trial->code);
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(decoder, trial->code,
						   ZYDIS_MAX_INSTRUCTION_LENGTH, &trial->insn,
						   trial->operands)) &&
	       make_operands(trial);
}

/* Makes some inputs unknown, and spoils them. */
static void hide_inputs(void)
{
	for (int i = 0; i < SLOT_K0 + 8; i = i == NR_REGISTERS - 1 ? SLOT_K0 : i + 1) {
		vm.unknown[i] |= below(4) ? 0 : random_operand();
		vm.value[i] ^= vm.unknown[i] & random_word();
	}
	for (unsigned int i = 0; i < shape.nr_vectors; i++) {
		unsigned int byte = below(16 * shape.vector_words) % sizeof(vm.vectors[i]);

		vm.vector_unknown[i] |= 1ULL << byte;
		((uint8_t *)vm.vectors[i])[byte] = random_word();
	}
	flags_merge(&vm, random_word() & FLAGS_ALL, random_word(), FLAGS_ALL);
	for (int i = 0; i < 8; i++)
		memory_store(&vm, (uintptr_t)DATA + below(DATA_BYTES - 8), 1 + below(8),
			     random_word(), ~0ULL);
}

static void interpret(const struct trial *trial)
{
	memcpy(vm.value, trial->cpu.registers, sizeof(trial->cpu.registers));
	vm_begin(&vm, trial->cpu.ip, trial->cpu.rflags);
	memcpy(vm.vectors, trial->cpu.vectors, sizeof(trial->cpu.vectors));
	for (unsigned int i = 0; i < shape.nr_vectors; i++)
		vm.vector_unknown[i] = ~width_mask(64 - 8 * shape.vector_words);
	for (unsigned int i = 0; i < shape.nr_masks; i++) {
		vm.value[SLOT_K0 + i] = trial->cpu.masks[i];
		vm.unknown[SLOT_K0 + i] = 0;
	}
	if (trial->hides_inputs)
		hide_inputs();
	/* Parity is known only as a comparison of floats leaves it. */
	else if (!(trial->cpu.rflags & ZYDIS_CPUFLAG_PF) == !!(~flags_get(&vm) & (FLAG_Z | FLAG_C)))
		vm.unknown_flags &= ~FLAG_P;
	vm.max_branches = 1;
	while (!vm.nr_instructions && !vm_step(&vm))
		;
	/* Copy the rest of the data before the CPU changes it. */
	for (int at = 0; at < DATA_BYTES; at += LINE_BYTES)
		memory_line(&vm, (uintptr_t)DATA + at);
}

/* The trap flag stops a repeated instruction after each element. */
static bool execute_on_cpu(struct trial *trial)
{
	do {
		if (!cpu_step(&trial->cpu))
			return false;
	} while (trial->insn.meta.category == ZYDIS_CATEGORY_STRINGOP &&
		 trial->cpu.ip == (uintptr_t)trial->code);
	return true;
}

/* These comparisons also count what is unknown. */
static bool scalars_agree(const struct cpu_state *cpu, unsigned int *unknown)
{
	struct vm_registers predicted, real = { .ip = cpu->ip, .rflags = cpu->rflags };

	vm_save_registers(&vm, &predicted);
	memcpy(real.value, cpu->registers, sizeof(real.value));
	for (int i = 0; i < NR_REGISTERS; i++)
		*unknown += !!vm.unknown[i];
	for (unsigned int i = 0; i < shape.nr_masks; i++) {
		*unknown += !!vm.unknown[SLOT_K0 + i];
		if ((vm.value[SLOT_K0 + i] ^ cpu->masks[i]) & ~vm.unknown[SLOT_K0 + i]) {
			printf("k%u differs\n", i);
			return false;
		}
	}
	return registers_agree(&predicted, &real);
}

static bool vectors_agree(const struct cpu_state *cpu, unsigned int *unknown)
{
	for (unsigned int i = 0; i < shape.nr_vectors; i++) {
		const uint8_t *predicted = (void *)vm.vectors[i], *real = (void *)cpu->vectors[i];

		for (unsigned int at = 0; at < 8 * shape.vector_words; at++) {
			if (vm.vector_unknown[i] >> at & 1) {
				*unknown += at < LANE_BYTES;
			} else if (predicted[at] != real[at]) {
				printf("predicted %x in byte %u of vector %u, but it is %x\n",
				       predicted[at], at, i, real[at]);
				return false;
			}
		}
	}
	return true;
}

static bool memory_agrees(unsigned int *unknown)
{
	for (int at = 0; at < DATA_BYTES; at++) {
		__u64 is_unknown;
		uint8_t byte = memory_load(&vm, (uintptr_t)DATA + at, 1, &is_unknown);

		*unknown += !!is_unknown;
		if (!is_unknown && byte != DATA[at]) {
			printf("predicted %x in byte %d of the data, but it is %x\n", byte, at,
			       DATA[at]);
			return false;
		}
	}
	return true;
}

static bool judge(const struct trial *trial)
{
	unsigned int unknown = 0;

	if (!scalars_agree(&trial->cpu, &unknown) || !vectors_agree(&trial->cpu, &unknown) ||
	    !memory_agrees(&unknown)) {
		printf("wrong: %s (", instruction_text(trial->code, trial->insn.length));
		for (int i = 0; i < trial->insn.length; i++)
			printf("%02x", trial->code[i]);
		printf(")%s\n", trial->hides_inputs ? " with hidden inputs" : "");
		return false;
	}
	if (model_of(&trial->insn).op && !trial->hides_inputs) {
		ran[trial->insn.mnemonic] = true;
		gave_result[trial->insn.mnemonic] |= !unknown;
	}
	return true;
}

static void print_totals(uint64_t cases, unsigned int wrong)
{
	const char *separator = "";
	unsigned int modelled = 0;

	printf("{\"cases\": %lu, \"wrong\": %u, \"never_known\": [", cases, wrong);
	for (int i = 0; i <= ZYDIS_MNEMONIC_MAX_VALUE; i++) {
		modelled += gave_result[i];
		if (ran[i] && !gave_result[i]) {
			printf("%s\"%s\"", separator, ZydisMnemonicGetString(i));
			separator = ", ";
		}
	}
	printf("], \"modelled\": %u}\n", modelled);
}

int main(int argc, char **argv)
{
	static struct trial trial;
	ZydisDecoder decoder;
	unsigned int wrong = 0;
	uint64_t cases = 0;

	if (argc != 3) {
		fprintf(stderr, "usage: lookahead_random SEED CASES\n");
		return 2;
	}
	if (mmap(CODE, 2 * PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != CODE) {
		perror("mmap");
		return 1;
	}
	random_state = strtoull(argv[1], NULL, 10);
	shape = cpu_init();
	forms_fill(&forms, true);
	syscall(SYS_arch_prctl, ARCH_GET_FS, &vm.value[SLOT_FS]);
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (uint64_t wanted = strtoull(argv[2], NULL, 10);
	     cases < wanted && wrong < MAX_REPORTS;) {
		if (!make_trial(&trial, &decoder))
			continue;
		interpret(&trial);
		if (!vm.nr_instructions || !execute_on_cpu(&trial))
			continue;
		cases++;
		wrong += !judge(&trial);
	}
	print_totals(cases, wrong);
	return wrong != 0;
}
