#include "cli/doctor_machine.h"

#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "capture/cpus.h"
#include "capture/pmu.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

static G_GNUC_PRINTF(3, 4) void show(const struct terminal *terminal, const char *label,
				     const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *raw = g_strdup_vprintf(format, args);
	va_end(args);

	g_autofree char *lead = g_strdup_printf("  %-11s", label);
	g_autofree char *text = terminal_text(terminal, raw);

	terminal_paragraph(stdout, terminal, INK_PLAIN, lead, text);
}

/* What the first CPU has for a key, or NULL. The caller frees it. */
static char *cpu_fact(const char *cpuinfo, const char *key)
{
	g_autofree char *pattern = g_strdup_printf("^%s\\s*: (.*)", key);
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(regex, cpuinfo ?: "", 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static void show_cpu(const struct terminal *terminal, const char *architecture)
{
	g_autofree char *cpuinfo = read_setting("/proc", "cpuinfo");
	g_autofree char *name = cpu_fact(cpuinfo, "model name");
	g_autofree char *flags = cpu_fact(cpuinfo, "flags");

	show(terminal, "CPU", "%s%s", name ?: architecture,
	     flags && strstr(flags, " hypervisor") ? ", in a virtual machine" : "");
}

static const char *has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability) ? "" : "no ";
}

static void show_privileges(const struct terminal *terminal)
{
	g_autofree char *paranoid = read_setting("/proc/sys/kernel", "perf_event_paranoid");

	show(terminal, "privileges",
	     "%sroot, %sCAP_BPF, %sCAP_PERFMON, %sCAP_SYS_ADMIN; perf_event_paranoid is %s",
	     geteuid() ? "not " : "", has_capability(CAP_BPF), has_capability(CAP_PERFMON),
	     has_capability(CAP_SYS_ADMIN), paranoid ?: "missing");
}

static void show_pmus(const struct terminal *terminal)
{
	struct machine machine;

	machine_init(&machine, "/");
	if (!machine.pmus->len) {
		show(terminal, "PMU", "none");
		show(terminal, "recorder", "none");
	}
	for (uint32_t i = 0; i < machine.pmus->len; i++) {
		const struct pmu *pmu = machine.pmus->pdata[i];
		g_autofree char *model = read_setting(pmu->directory, "caps/pmu_name");

		show(terminal, "PMU", "%s%s%s", pmu->name, model ? ", " : "", model ?: "");
		if (pmu->depth)
			show(terminal, "recorder", "%u entries", pmu->depth);
		else
			show(terminal, "recorder", "none");
	}
	machine_deinit(&machine);
}

void doctor_describe_machine(const struct terminal *terminal)
{
	struct utsname system;

	uname(&system);
	show(terminal, "kernel", "%s %s on %s", system.sysname, system.release, system.machine);
	show_cpu(terminal, system.machine);
	show(terminal, "BTF", "%s", access(KERNEL_BTF, R_OK) ? "none" : KERNEL_BTF);
	show_privileges(terminal);
	show_pmus(terminal);
}
