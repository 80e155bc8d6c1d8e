/* Profiles loops whose trips are known, to check a source from end to end. */
#pragma once

#include "output/terminal.h"
#include "profile/profile.h"

/* Prints the figures on stdout, and returns whether they are right. */
bool self_test_source(const struct terminal *terminal, enum source source);
