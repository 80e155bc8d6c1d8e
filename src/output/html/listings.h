/* The disassembly and source of the hottest functions. */
#pragma once

#include "analysis/analysis.h"
#include "output/html/pack.h"

void listings_pack(struct packer *packer, const struct analysis *analysis);
