/* The .cyc file. docs/formats.md describes it. */
#pragma once

#include "profile/profile.h"

/* Saves a resolved profile through file_replace(). with_code adds the sampled functions' bytes. */
int store_save(const struct profile *profile, const char *path, bool with_code);

/* Whether a file that begins with these bytes is a .cyc. */
bool store_recognises(const uint8_t *data, size_t size);
/* name is for messages. The caller frees the profile. */
int store_load(const char *name, const uint8_t *data, size_t size, struct profile **out);
