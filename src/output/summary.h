/* What a report says of the run as a whole. Texts are fit for the terminal. */
#pragma once

#include <json.h>

#include "analysis/analysis.h"
#include "output/terminal.h"

#define SCHEMA_VERSION 1

/* The target, duration, samples, source, losses and overhead, in one line. The caller frees. */
char *summary_headline(const struct profile *profile, const struct terminal *terminal);
/* Sentences on what was lost, discarded or left out; "" if nothing was. The caller frees. */
char *summary_essentials(const struct analysis *analysis, const struct terminal *terminal);
/* Those, and sentences on how far the figures can be trusted. The caller frees. */
char *summary_caveats(const struct analysis *analysis, const struct terminal *terminal);

/* The keys of a JSON report that are not views: schema, source, totals and so on. */
struct json_object *summary_json(const struct analysis *analysis);
