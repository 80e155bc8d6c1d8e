/*
 * lookahead_steps [-b] [-s SEED] [-v] WINDOWS COMMAND...
 *
 * Stops the command at random moments, predicts a window, and then single-steps through it,
 * comparing the address and every known bit of the registers and flags after each instruction.
 * The command is started again whenever it ends.
 *
 * With -b a breakpoint also runs the BPF program there, whose window must be the same.
 * With -v the last instructions of each short window are shown.
 */
#include <fcntl.h>
#include <glib.h>
#include <linux/hw_breakpoint.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/lookahead/ends.h"
#include "capture/lookahead/forms.h"
#include "support/lookahead_live.h"
#include "support/lookahead_vm.h"

#define MAX_PAUSE_US 1000
#define SHOWN_INSTRUCTIONS 12

struct totals {
	uint64_t windows, branches, instructions, wrong;
	uint64_t in_bpf;     /* windows that the BPF program made too */
	uint64_t unanswered; /* breakpoints that gave none, as when a signal came first */
	uint64_t ends[NR_WINDOW_ENDS];
};

struct forms forms;
static struct vm vm;
static pid_t target;
static struct vm_registers predicted[LOOKAHEAD_INSTRUCTIONS];

long read_target(struct mappings *mappings, void *to, __u32 size, __u64 runtime_addr)
{
	(void)mappings;
	struct iovec here = { to, size }, there = { (void *)runtime_addr, size };

	return process_vm_readv(target, &here, 1, &there, 1, 0) != size;
}

/* Returns the signal that stopped the target, or 0 if it has ended. */
static int wait_for_target(void)
{
	int status;

	if (waitpid(target, &status, 0) == target && WIFSTOPPED(status))
		return WSTOPSIG(status);
	target = 0;
	return 0;
}

static void find_vdso(void)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/maps", target);
	g_autofree char *maps = NULL;
	char *line = g_file_get_contents(path, &maps, NULL, NULL) ? strstr(maps, "[vdso]") : NULL;

	if (!line)
		return;
	while (line > maps && line[-1] != '\n')
		line--;
	vm.vdso_start = strtoull(line, &line, 16);
	vm.vdso_size = strtoull(line + 1, NULL, 16) - vm.vdso_start;
}

static bool start_target(char **command)
{
	target = fork();
	if (!target) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execvp(command[0], command);
		_exit(127);
	}
	if (target < 0 || !wait_for_target())
		return false;
	ptrace(PTRACE_SETOPTIONS, target, 0, PTRACE_O_EXITKILL);
	find_vdso();
	return true;
}

/* Lets the target run for a while. Its own signals are passed on. */
static bool advance_target(GRand *random)
{
	long signal;

	ptrace(PTRACE_CONT, target, 0, 0);
	g_usleep(g_rand_int_range(random, 1, MAX_PAUSE_US));
	tgkill(target, target, SIGSTOP);
	while ((signal = wait_for_target()) && signal != SIGSTOP)
		ptrace(PTRACE_CONT, target, 0, signal);
	return signal;
}

/* Stops the target's other threads, whose stores would change its course. */
static GArray *hold_others(void)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", target);
	g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
	GArray *held = g_array_new(false, false, sizeof(pid_t));

	for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
		pid_t tid = (pid_t)strtol(name, NULL, 10);

		if (tid == target || ptrace(PTRACE_SEIZE, tid, 0, 0))
			continue;
		ptrace(PTRACE_INTERRUPT, tid, 0, 0);
		waitpid(tid, NULL, __WALL);
		g_array_append_val(held, tid);
	}
	return held;
}

static void release_others(GArray *held)
{
	for (unsigned int i = 0; i < held->len; i++)
		ptrace(PTRACE_DETACH, g_array_index(held, pid_t, i), 0, 0);
	g_array_unref(held);
}

static struct user_regs_struct read_registers(struct vm_registers *to)
{
	struct user_regs_struct r;

	ptrace(PTRACE_GETREGS, target, 0, &r);
	*to = (struct vm_registers){
		.value = { r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.r8, r.r9,
			   r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
		.ip = r.rip,
		.rflags = r.eflags,
	};
	return r;
}

static void predict(void)
{
	vm.max_branches = LOOKAHEAD_BRANCHES;
	while (!vm.end && vm.nr_instructions < LOOKAHEAD_INSTRUCTIONS) {
		__u32 index = vm.nr_instructions;

		vm_step(&vm);
		vm_save_registers(&vm, &predicted[index]);
	}
	if (!vm.end)
		vm.end = END_BUDGET;
}

static void describe(const char *what, uint64_t runtime_addr)
{
	uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH] = {};

	read_target(NULL, code, sizeof(code), runtime_addr);
	printf("%s at %lx: %s\n", what, runtime_addr, instruction_text(code, sizeof(code)));
}

/* A signal changes the course, so the rest of such a window is not judged. */
static bool single_stepping_agrees(uint64_t start_ip, __u32 first, __u32 end)
{
	for (__u32 i = first; i < end; i++) {
		uint64_t ip = i ? predicted[i - 1].ip : start_ip;
		struct vm_registers real;

		/* A repeated string instruction takes a step for each element. */
		do {
			ptrace(PTRACE_SINGLESTEP, target, 0, 0);
			if (wait_for_target() != SIGTRAP)
				return target;
		} while (read_registers(&real).rip == ip && predicted[i].ip != ip);
		if (!registers_agree(&predicted[i], &real)) {
			describe("wrong", ip);
			return false;
		}
	}
	return true;
}

static void show_end(void)
{
	__u32 nr = vm.nr_instructions;

	for (__u32 i = nr - MIN(nr, SHOWN_INSTRUCTIONS); i + 1 < nr; i++)
		describe("   ", predicted[i].ip);
	describe(window_end_name(vm.end), vm_ip(&vm));
}

static void compare_bpf_window(const struct record_header *record, size_t size, void *data)
{
	const struct sample *sample = (const void *)record;
	const struct sample_entry *entries = (const void *)(sample + 1);
	struct totals *totals = data;

	if (record->kind != RECORD_SAMPLE || size < sizeof(*sample))
		return;

	/* BPF counts instructions only now and then. */
	bool agree = vm.end == END_BUDGET ? sample->nr_entries >= vm.nr_branches
					  : sample->detail == DETAIL(vm.end, vm.nr_instructions) &&
						    sample->nr_entries == vm.nr_branches;

	for (__u32 i = 0; agree && i < vm.nr_branches; i++)
		agree = entries[i].from == vm.branches[i].from &&
			entries[i].to == vm.branches[i].to;
	if (!agree)
		printf("from %llx, BPF ends with %s after %u instructions, not %s after %u\n",
		       sample->ip, window_end_name(DETAIL_END(sample->detail)),
		       DETAIL_INSTRUCTIONS(sample->detail), window_end_name(vm.end),
		       vm.nr_instructions);
	totals->in_bpf++;
	totals->wrong += !agree;
}

static int set_breakpoint(const struct live *live, uint64_t runtime_addr)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT,
					.bp_type = HW_BREAKPOINT_X,
					.bp_addr = runtime_addr,
					.bp_len = sizeof(long),
					.sample_period = 1 };

	return live_attach(live, attr, target);
}

static void check_window(struct totals *totals, const struct live *live, bool verbose)
{
	struct vm_registers start;
	struct user_regs_struct regs = read_registers(&start);
	__u32 done = 0;

	/* An interrupted system call may be restarted, and a breakpoint is passed over at RF. */
	if ((int64_t)regs.orig_rax >= 0 || regs.eflags & ZYDIS_CPUFLAG_RF)
		return;
	vm.value[SLOT_FS] = regs.fs_base;
	vm_begin_with(&vm, &start);
	predict();
	totals->windows++;
	totals->branches += vm.nr_branches;
	totals->instructions += vm.nr_instructions;
	totals->ends[vm.end]++;
	if (verbose && vm.end != END_FULL)
		show_end();

	bool agree = true;

	if (live && vm.nr_instructions) {
		int fd = set_breakpoint(live, start.ip);
		uint64_t before = totals->in_bpf;

		agree = single_stepping_agrees(start.ip, 0, ++done);
		close(fd);
		live_read(live, compare_bpf_window, totals);
		totals->unanswered += fd >= 0 && totals->in_bpf == before;
	}
	totals->wrong += !agree || !single_stepping_agrees(start.ip, done, vm.nr_instructions);
}

static void print_totals(const struct totals *totals)
{
	printf("{\"windows\": %lu, \"wrong\": %lu, \"instructions\": %lu, \"mean_branches\": %.2f",
	       totals->windows, totals->wrong, totals->instructions,
	       (double)totals->branches / totals->windows);
	printf(", \"in_bpf\": %lu", totals->in_bpf);
	for (enum window_end end = END_FULL; end < NR_WINDOW_ENDS; end++)
		if (totals->ends[end])
			printf(", \"%s\": %lu", window_end_name(end), totals->ends[end]);
	printf("}\n");
}

int main(int argc, char **argv)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct totals totals = {};
	bool verbose = false, in_bpf = false;
	static struct live live; /* loaded until the process ends */
	int option;

	while ((option = getopt(argc, argv, "+bs:v")) > 0 && option != '?') {
		if (option == 's')
			g_rand_set_seed(random, strtoul(optarg, NULL, 10));
		in_bpf |= option == 'b';
		verbose |= option == 'v';
	}
	if (option != -1 || argc < optind + 2) {
		fprintf(stderr, "usage: lookahead_steps [-b] [-s SEED] [-v] WINDOWS COMMAND...\n");
		return 2;
	}
	if (in_bpf && live_load(&live)) {
		fprintf(stderr, "cannot load the BPF program\n");
		return 1;
	}
	forms_fill(&forms, true);
	for (uint64_t wanted = strtoull(argv[optind], NULL, 10); totals.windows < wanted;) {
		if (!target && !start_target(argv + optind + 1)) {
			fprintf(stderr, "cannot run and trace %s\n", argv[optind + 1]);
			return 1;
		}
		if (!advance_target(random))
			continue;

		GArray *held = hold_others();

		check_window(&totals, in_bpf ? &live : NULL, verbose);
		release_others(held);
	}
	print_totals(&totals);
	return totals.wrong || totals.unanswered > totals.in_bpf;
}
