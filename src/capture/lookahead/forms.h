/* The table that tells the interpreter what each opcode does. */
#pragma once

#include "lookahead.h"

/* Fills a zeroed table. Forms that this CPU would reject may be left out. */
void forms_fill(struct forms *forms);
