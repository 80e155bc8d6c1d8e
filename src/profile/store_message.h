/* A profile to and from the protobuf message inside a .cyc file. */
#pragma once

#include "profile/profile.h"

GBytes *profile_pack(const struct profile *profile, bool with_code);

/*
 * Trusts nothing. Returns NULL and sets *fault, which the caller frees, to what is wrong, in words
 * that follow the file's name.
 */
struct profile *profile_unpack(const uint8_t *data, size_t size, char **fault);
