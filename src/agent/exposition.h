/* Prometheus's text format. */
#pragma once

#include <glib.h>

#define MAX_LABEL_CHARS 160

/* Begins a metric. Its series must follow before the next one begins. */
void exposition_describe(GString *text, const char *name, const char *help);
/* labels, which may be NULL, comes from exposition_label(). */
void exposition_series(GString *text, const char *name, const char *labels, double value);
/* A metric with one series and no labels. */
void exposition_single(GString *text, const char *name, const char *help, double value);

/* Appends name="value", made printable, cut to MAX_LABEL_CHARS and escaped. NULL is empty. */
void exposition_label(GString *labels, const char *name, const char *value);
