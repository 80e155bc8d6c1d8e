#include "input/trigger.h"

#include <string.h>

/* An event's number and unit mask, with the bits that invert or threshold its count. */
#define X86_CODE_MASK 0xfff84ffffULL

static enum trigger trigger_of_code(uint64_t config, enum vendor vendor)
{
	static const struct {
		enum vendor vendor;
		uint16_t code;
		enum trigger trigger;
	} codes[] = {
		{ VENDOR_INTEL, 0x20c4, TRIGGER_TAKEN_BRANCHES },
		{ VENDOR_INTEL, 0x80c4, TRIGGER_TAKEN_BRANCHES },
		{ VENDOR_INTEL, 0xc0c4, TRIGGER_TAKEN_BRANCHES },
		{ VENDOR_INTEL, 0xfbc4, TRIGGER_TAKEN_BRANCHES },
		{ VENDOR_INTEL, 0x4088, TRIGGER_TAKEN_BRANCHES },
		{ VENDOR_INTEL, 0x20cc, TRIGGER_TAKEN_BRANCHES },
		{ VENDOR_INTEL, 0x00c4, TRIGGER_BRANCHES },
		{ VENDOR_INTEL, 0x04c4, TRIGGER_BRANCHES },
		{ VENDOR_INTEL, 0x003c, TRIGGER_CYCLES },
		{ VENDOR_INTEL, 0x0200, TRIGGER_CYCLES },
		{ VENDOR_INTEL, 0x0300, TRIGGER_CYCLES },
		{ VENDOR_INTEL, 0x00c0, TRIGGER_INSTRUCTIONS },
		{ VENDOR_INTEL, 0x01c0, TRIGGER_INSTRUCTIONS },
		{ VENDOR_INTEL, 0x0100, TRIGGER_INSTRUCTIONS },
		{ VENDOR_AMD, 0x00c4, TRIGGER_TAKEN_BRANCHES },
		{ VENDOR_AMD, 0x00c2, TRIGGER_BRANCHES },
		{ VENDOR_AMD, 0x0076, TRIGGER_CYCLES },
		{ VENDOR_AMD, 0x00c0, TRIGGER_INSTRUCTIONS },
		{ VENDOR_ARM, 0x000c, TRIGGER_TAKEN_BRANCHES },
		{ VENDOR_ARM, 0x0021, TRIGGER_BRANCHES },
		{ VENDOR_ARM, 0x0011, TRIGGER_CYCLES },
		{ VENDOR_ARM, 0x0008, TRIGGER_INSTRUCTIONS },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
		if (codes[i].code == (config & X86_CODE_MASK) &&
		    (vendor == codes[i].vendor || !vendor))
			return codes[i].trigger;
	return TRIGGER_OTHER;
}

/* The first pattern that matches decides. */
static enum trigger trigger_of_words(const char *name)
{
	static const struct {
		const char *pattern;
		enum trigger trigger;
	} words[] = {
		{ "mis[ps]|stall|cond|idle", TRIGGER_OTHER },
		{ "taken|brn_tkn|branch-brs|lbr_inserts|pc_write_retired", TRIGGER_TAKEN_BRANCHES },
		{ "branches|branch-instructions|ex_ret_brn\\b|\\bbr_retired", TRIGGER_BRANCHES },
		{ "(cpu|task)-clock", TRIGGER_CLOCK },
		{ "(^|/|cpu[-_]|ref-)cycles\\b|cpu_clk_unhalted|ls_not_halted", TRIGGER_CYCLES },
		{ "\\binstructions\\b|\\binst_retired|ex_ret_instr", TRIGGER_INSTRUCTIONS },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (g_regex_match_simple(words[i].pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
			return words[i].trigger;
	return TRIGGER_UNKNOWN;
}

static uint64_t term_in(const char *name, const char *term)
{
	const char *found = strstr(name, term);

	return found ? g_ascii_strtoull(found + strlen(term), NULL, 0) : 0;
}

enum trigger trigger_of_name(const char *name)
{
	enum trigger trigger = trigger_of_words(name);
	uint64_t code = term_in(name, "event=") | term_in(name, "umask=") << 8;

	if (trigger)
		return trigger;
	if (name[0] == 'r')
		code |= g_ascii_strtoull(name + 1, NULL, 16);
	return trigger_of_code(code, VENDOR_UNKNOWN);
}

static enum trigger trigger_of_generic(uint32_t config)
{
	switch (config) {
	case PERF_COUNT_HW_CPU_CYCLES:
	case PERF_COUNT_HW_REF_CPU_CYCLES:
	case PERF_COUNT_HW_BUS_CYCLES:
		return TRIGGER_CYCLES;
	case PERF_COUNT_HW_INSTRUCTIONS:
		return TRIGGER_INSTRUCTIONS;
	case PERF_COUNT_HW_BRANCH_INSTRUCTIONS:
		return TRIGGER_BRANCHES;
	default:
		return TRIGGER_OTHER;
	}
}

enum trigger trigger_of_event(const struct perf_event_attr *attr, const char *name,
			      enum vendor vendor)
{
	if (attr->type == PERF_TYPE_HARDWARE)
		return trigger_of_generic(attr->config);
	if (attr->type == PERF_TYPE_SOFTWARE)
		return attr->config <= PERF_COUNT_SW_TASK_CLOCK ? TRIGGER_CLOCK : TRIGGER_OTHER;
	if (attr->type < PERF_TYPE_MAX && attr->type != PERF_TYPE_RAW)
		return TRIGGER_OTHER;

	enum trigger trigger = name ? trigger_of_words(name) : TRIGGER_UNKNOWN;

	return trigger ? trigger : trigger_of_code(attr->config, vendor);
}

const char *core_type_in(const char *text)
{
	static const char *const types[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };

	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (g_str_has_prefix(text, types[i]))
			return types[i];
	return NULL;
}
