/*
 * Makes recordings from scripts. A statement ends at a newline or ';', and '#' starts a comment.
 *
 *   event NAME [period=N] [type=N] [config=N] [filter=any|call|stack|none]
 *       Declares an event, or returns to one. Names: cycles, cpu-clock, branches, instructions,
 *       and anything else for taken branches; "cpu_core/NAME/" and "cpu_atom/NAME/" are hybrid.
 *       Without any, there is one taken-branch event of period 1.
 *   cpuid TEXT
 *   process PID [NAME]   The process of what follows. At first it is 100, named "test".
 *   fork PID | exec NAME | exit | lost N | round | time NS
 *   map ELF [at=ADDRESS] [as=PATH] [id=HEX|none]
 *       Maps its code as the loader would, and makes its symbols known. `map self` is this very
 *       program, in which f, g and h are functions of 64 one-byte instructions (on x86-64).
 *   map PATH START SIZE [OFFSET] [id=HEX]
 *   sample [x=TIMES] [ip=A] [period=N] [calls=A,A...] ENTRY...    newest first
 *   block [x=TIMES] START..END:CYCLES
 *       Two entries: one of 0 cycles from h to START, then one from END to its function's entry.
 *       With "?" as START, only the second.
 *   trace [every=N] [depth=N] [calls=A,A...] ITEM...    oldest first
 *       Runs ENTRYs and groups "TIMES*( ITEM... )", and samples every 37th, 32 deep.
 *
 * An address A is a number, SYMBOL, SYMBOL+N, or @N for address N of the last ELF as objdump
 * shows it. Numbers are as in C. An ENTRY is FROM>TO[:CYCLES][/FLAGS]. It is predicted unless a
 * flag says: M mispredicted, U neither; also N not taken, W wrong path, A abort.
 */
#pragma once

#include "input/input.h"
#include "support/perf_writer.h"

/* form is an enum writer_form. A mistake in the script ends the program. */
void script_write(const char *script, FILE *out, unsigned int form);

/* The recording in a file that has no name, with its descriptor at the start. The caller closes it.
 */
FILE *script_recording(const char *script, unsigned int form);
/* Its profile with every table, resolved with lines and code. The caller frees it. */
struct profile *script_profile(const char *script);

/* The ELF address of a symbol of this program, such as "f". */
uint64_t script_address(const char *symbol);
