/* Demangled C++ and Rust names, made short enough to read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Without anonymous namespaces, ABI tags and inner parameter lists. The caller frees. */
char *name_plain(const char *name);
/*
 * The same with empty template arguments, without a suffix such as .constprop.0, and with Rust's
 * <Type as Trait>::method as Type::method.
 */
char *name_bare(const char *name);

/*
 * At most `width` columns of a printable name: its plain form, then without template arguments,
 * then without its outer scopes, and only then cut. The caller frees.
 */
char *name_shorten(const char *name, size_t width);

/* The columns that printable text takes in a terminal. */
size_t name_width(const char *text);
/* Printable text cut to `width` columns, ending with ".." if it was. The caller frees. */
char *name_cut(const char *text, size_t width);
