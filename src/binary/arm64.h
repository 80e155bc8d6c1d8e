/* The little of A64 that cycbpf decodes: branches, traps and PLT stubs. */
#pragma once

#include "binary/insn.h"

#define ARM64_INSN_SIZE 4

struct insn arm64_decode(uint64_t address, const uint8_t *code);
/* Names a branch or trap, and shows any other instruction as its word. */
void arm64_format(uint64_t address, const uint8_t *code, char *text, size_t size);

/* The address that an ADRP and the LDR after it load from, or 0 if the code is anything else. */
uint64_t arm64_loaded_slot(uint64_t address, const uint8_t *code);
