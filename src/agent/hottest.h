/* The top functions and loops of each container, as Prometheus series of a bounded number. */
#pragma once

#include "analysis/analysis.h"

#define HOTTEST_VIEWS (VIEW_BIT(VIEW_FUNCTIONS) | VIEW_BIT(VIEW_LOOPS))
#define HOTTEST_CONTAINERS 50
#define HOTTEST_PER_CONTAINER 5

/* The analysis holds HOTTEST_VIEWS. */
void hottest_write(GString *text, const struct analysis *analysis);
