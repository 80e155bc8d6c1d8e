/* The facts about this machine that decide which sources work. */
#pragma once

#include "output/terminal.h"

/* Prints a line each on stdout for the kernel, CPU, BTF, privileges, PMU and branch recorder. */
void doctor_describe_machine(const struct terminal *terminal);
