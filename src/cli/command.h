/* The commands of the command line, and what they share in reading their options. */
#pragma once

#include <argp.h>
#include <stdint.h>

#define EXIT_USAGE 2

struct command {
	const char *name; /* NULL for profiling, which has none */
	const char *summary;
	/* argv[0] is "cycbpf NAME". Returns 0, or a negative errno that has been reported. */
	int (*run)(int argc, char **argv);
};

/* Makes a command known to main() and to --help. */
#define COMMAND(id, ...)                                                                           \
	static const struct command id##_command = { __VA_ARGS__ };                                \
	static const struct command *const id##_entry __attribute__((used, section("commands"))) = \
		&id##_command

/* The command with this name, or NULL. */
const struct command *command_find(const char *name);
/* The name that word is most likely a mistyping of, or NULL. */
const char *command_nearest(const char *word);

/*
 * argp_parse(), with options and arguments taken in order, --verbose added, and a suggestion for a
 * mistyped option. On wrong usage it exits with EXIT_USAGE, as do the functions below.
 */
void command_parse(const struct argp *argp, int argc, char **argv, void *input);

void usage_error(const struct argp_state *state, const char *format, ...)
	__attribute__((noreturn, format(printf, 2, 3)));

/* The value of an option, which is named in the message if the value is wrong. */
uint64_t option_number(const struct argp_state *state, const char *option, const char *value,
		       uint64_t min, uint64_t max);
uint64_t option_duration_ns(const struct argp_state *state, const char *option, const char *value);
uint64_t option_size(const struct argp_state *state, const char *option, const char *value);
/* 0 to 100, with or without the sign. */
double option_percent(const struct argp_state *state, const char *option, const char *value);
/* The index of the value in choices, which ends with NULL. */
int option_choice(const struct argp_state *state, const char *option, const char *value,
		  const char *const *choices);
