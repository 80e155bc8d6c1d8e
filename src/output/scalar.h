/* Values for programs to read: what JSON and CSV write alike. */
#pragma once

#include "output/field.h"

/* A known address, count, flag, figure or list, without quotes or brackets. */
void scalar_append(GString *out, enum field_kind kind, const struct value *value, char separator);
