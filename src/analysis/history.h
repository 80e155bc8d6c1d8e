/* The common paths through each hot spot, with their loops folded. */
#pragma once

#include "analysis/analysis.h"

/*
 * Unsorted; the array's clear function frees what its rows own. It reads the analysis's blocks and
 * loops, so those come first.
 */
GArray *history_rows(const struct analysis *analysis);
