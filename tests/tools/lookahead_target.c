/*
 * lookahead_target CASE MILLISECONDS
 *
 * Spends so much CPU time on something that look-ahead could get wrong or do harm with. Exits with
 * 77 if this machine cannot, and with 1 if it was harmed.
 */
#include <fcntl.h>
#include <glib.h>
#include <linux/userfaultfd.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

#define PAGE_BYTES 4096UL
#define CANNOT 77

static uint64_t deadline_ns;
static sigjmp_buf after_fault;

static bool busy(void)
{
	return clock_ns(CLOCK_PROCESS_CPUTIME_ID) < deadline_ns;
}

/* Nothing can be read after it. */
static uint8_t *lone_page(int protection)
{
	uint8_t *page = mmap(NULL, 2 * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED || mprotect(page, PAGE_BYTES, protection))
		exit(CANNOT);
	return page;
}

static void call(const uint8_t *code, long laps)
{
	((void (*)(long))code)(laps);
}

/* Two loops take turns at one address, which ends with its mapping. */
static int replace_code(void)
{
	/* "1: nop; nop; nop; dec %rdi; jnz 1b; ret", and "1: inc %rax; dec %rdi; jg 1b; ret" */
	static const char loops[2][10] = { "\x90\x90\x90\x48\xff\xcf\x75\xf8\xc3",
					   "\x48\xff\xc0\x48\xff\xcf\x7f\xf8\xc3" };
	const size_t size = sizeof(loops[0]) - 1;
	uint8_t *code = lone_page(PROT_READ | PROT_WRITE | PROT_EXEC) + PAGE_BYTES - size;

	for (int turn = 0; busy(); turn++) {
		memcpy(code, loops[turn % 2], size);
		call(code, 100000);
	}
	return 0;
}

/* Each lap turns the next instruction from "jmp +1" to "jmp +0", or back. */
static int patch_code(void)
{
	/* "1: xorb $1, 1(%rip); jmp; nop; dec %rdi; jnz 1b; ret" */
	static const char loop[] =
		"\x80\x35\x01\x00\x00\x00\x01\xeb\x01\x90\x48\xff\xcf\x75\xf1\xc3";
	uint8_t *code = lone_page(PROT_READ | PROT_WRITE | PROT_EXEC);

	memcpy(code, loop, sizeof(loop));
	while (busy())
		call(code, 10000);
	return 0;
}

/* Dawdles, and then branches on a word. */
static void poll_word(const volatile uint32_t *word, int laps)
{
	while (laps--)
		asm volatile(".rept 40; pause; .endr; cmpl $1, %0; je 1f; nop; 1:" : : "m"(*word));
}

static int poll_until_done(const uint32_t *word)
{
	while (busy())
		poll_word(word, 1000);
	return 0;
}

static int poll_memory(void)
{
	static uint32_t word;

	word = 2;
	return poll_until_done(&word);
}

/* The kernel maps the vDSO's data as it would a device's registers. */
static int poll_device(void)
{
	g_autofree char *maps = NULL;
	const char *line = g_file_get_contents("/proc/self/maps", &maps, NULL, NULL)
				   ? strstr(maps, "[vvar]")
				   : NULL;

	if (!line)
		return CANNOT;
	while (line[-1] != '\n')
		line--;
	return poll_until_done((const uint32_t *)strtoull(line, NULL, 16));
}

static void on_fault(int signal)
{
	siglongjmp(after_fault, signal);
}

/* Each read of the page must raise one signal, and nothing else may touch it. */
static int poll_userfault(void)
{
	uint8_t *page = lone_page(PROT_READ | PROT_WRITE), is_present;
	struct uffdio_api api = { .api = UFFD_API, .features = UFFD_FEATURE_SIGBUS };
	struct uffdio_register range = { .range = { (uintptr_t)page, PAGE_BYTES },
					 .mode = UFFDIO_REGISTER_MODE_MISSING };
	int fd = (int)syscall(SYS_userfaultfd, O_CLOEXEC);
	static volatile long reads, faults;

	if (fd < 0 || ioctl(fd, UFFDIO_API, &api) || ioctl(fd, UFFDIO_REGISTER, &range))
		return CANNOT;
	signal(SIGBUS, on_fault);
	if (sigsetjmp(after_fault, true))
		faults++;
	while (busy()) {
		reads++;
		poll_word((const uint32_t *)page, 1);
	}
	return reads != faults || mincore(page, PAGE_BYTES, &is_present) || is_present;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(void);
	} cases[] = { { "replace", replace_code },
		      { "patch", patch_code },
		      { "memory", poll_memory },
		      { "device", poll_device },
		      { "userfault", poll_userfault } };

	for (size_t i = 0; argc == 3 && i < G_N_ELEMENTS(cases); i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			deadline_ns = strtoull(argv[2], NULL, 10) * NS_PER_MS;
			return cases[i].run();
		}
	}
	fprintf(stderr, "usage: lookahead_target CASE MILLISECONDS\n");
	return 2;
}
