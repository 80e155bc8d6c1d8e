/* The table that tells the interpreter what each opcode does. */
#pragma once

#include <stdbool.h>

#include "lookahead.h"

/* Fills a zeroed table. Leaving out AVX-512 halves the time, on a CPU that would reject it. */
void forms_fill(struct forms *forms, bool avx512);
