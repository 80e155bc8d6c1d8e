/*
 * Returning from a signal loads every register at once. One handler swaps in the wanted state with
 * the trap flag set; the next reads the outcome and swaps the caller back in.
 */
#include "support/lookahead_cpu.h"

#include <cpuid.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#define TRAP_FLAG 0x100
#define SIGNAL_STACK_BYTES (1 << 17)

/* Parts of the XSAVE area. */
enum component {
	XMM = 1,
	YMM_HIGH = 2,
	MASKS = 5,
	ZMM_HIGH = 6,
	ZMM_UPPER_16 = 7,
};
#define XMM_OFFSET 160
#define IN_USE_OFFSET 512

static const int register_names[16] = { REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
					REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
					REG_R12, REG_R13, REG_R14, REG_R15 };

static struct cpu_shape shape;
static unsigned int offsets[ZMM_UPPER_16 + 1] = { [XMM] = XMM_OFFSET };
static struct cpu_state *volatile current;
static volatile sig_atomic_t stepping, faulted;
static gregset_t caller;
static struct _libc_fpstate caller_fpu;

/* Copies between a component and `nr` rows of the state. A component not in use is all zeros. */
static void copy_component(uint8_t *area, enum component which, bool load, uint64_t *rows,
			   unsigned int nr, size_t bytes)
{
	uint8_t *in_use = area + IN_USE_OFFSET, *at = area + offsets[which];

	for (unsigned int i = 0; i < nr; i++, at += bytes, rows += 8) {
		if (load)
			memcpy(at, rows, bytes);
		else if (*in_use >> which & 1)
			memcpy(rows, at, bytes);
		else
			memset(rows, 0, bytes);
	}
	*in_use |= load << which;
}

static void copy_vectors(uint8_t *area, bool load)
{
	copy_component(area, XMM, load, &current->vectors[0][0], 16, 16);
	if (shape.vector_words >= 4)
		copy_component(area, YMM_HIGH, load, &current->vectors[0][2], 16, 16);
	if (shape.vector_words == 8) {
		copy_component(area, ZMM_HIGH, load, &current->vectors[0][4], 16, 32);
		copy_component(area, ZMM_UPPER_16, load, current->vectors[16], 16, 64);
		copy_component(area, MASKS, load, current->masks, 1, sizeof(current->masks));
	}
}

static void on_signal(int signal, siginfo_t *info, void *data)
{
	mcontext_t *context = &((ucontext_t *)data)->uc_mcontext;

	(void)info;
	if (signal == SIGUSR1) {
		memcpy(caller, context->gregs, sizeof(caller));
		caller_fpu = *context->fpregs;
		for (int i = 0; i < 16; i++)
			context->gregs[register_names[i]] = current->registers[i];
		context->gregs[REG_RIP] = current->ip;
		context->gregs[REG_EFL] = current->rflags | TRAP_FLAG;
	} else if (stepping) {
		faulted = signal != SIGTRAP;
		for (int i = 0; i < 16; i++)
			current->registers[i] = context->gregs[register_names[i]];
		current->ip = context->gregs[REG_RIP];
		current->rflags = context->gregs[REG_EFL];
	} else {
		abort();
	}
	stepping = signal == SIGUSR1;
	copy_vectors((uint8_t *)context->fpregs, stepping);
	if (!stepping) {
		memcpy(context->gregs, caller, sizeof(caller));
		*context->fpregs = caller_fpu;
	}
}

struct cpu_shape cpu_init(void)
{
	static const int signals[] = { SIGUSR1, SIGTRAP, SIGSEGV, SIGBUS, SIGILL, SIGFPE };
	static uint8_t memory[SIGNAL_STACK_BYTES];
	stack_t stack = { .ss_sp = memory, .ss_size = sizeof(memory) };
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };
	unsigned int size, unused;

	sigaltstack(&stack, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		sigaction(signals[i], &action, NULL);
	for (unsigned int which = YMM_HIGH; which <= ZMM_UPPER_16; which++)
		__cpuid_count(0xd, which, size, offsets[which], unused, unused);
	if (__builtin_cpu_supports("avx512bw"))
		shape = (struct cpu_shape){ 32, 8, 8 };
	else
		shape = (struct cpu_shape){ 16, __builtin_cpu_supports("avx") ? 4 : 2, 0 };
	return shape;
}

bool cpu_step(struct cpu_state *state)
{
	current = state;
	raise(SIGUSR1);
	return !faulted;
}
