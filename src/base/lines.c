#include "base/lines.h"

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define UTF8_MARK "\xef\xbb\xbf"

/* g_file_get_contents() has no limit, and a name such as /dev/zero has no end. */
static int read_bounded(const char *path, size_t max_bytes, GString *text)
{
	FILE *file = fopen(path, "re");
	char buffer[BUFSIZ];
	size_t size;

	if (!file)
		return -errno;
	while (text->len <= max_bytes && (size = fread(buffer, 1, sizeof(buffer), file)))
		g_string_append_len(text, buffer, (gssize)size);

	int err = ferror(file) ? -errno : text->len > max_bytes ? -EFBIG : 0;

	fclose(file);
	return err;
}

int lines_read(const char *path, size_t max_bytes, char ***out)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	int err = read_bounded(path, max_bytes, bytes);

	if (err)
		return err;

	const char *at = bytes->str;

	if (strlen(at) != bytes->len)
		return -EILSEQ;

	GPtrArray *lines = g_ptr_array_new();

	for (at += g_str_has_prefix(at, UTF8_MARK) ? strlen(UTF8_MARK) : 0; *at;) {
		size_t length = strcspn(at, "\r\n");

		g_ptr_array_add(lines, g_strndup(at, length));
		at += length;
		at += *at == '\r';
		at += *at == '\n';
	}
	g_ptr_array_add(lines, NULL);
	*out = (char **)g_ptr_array_free(lines, false);
	return 0;
}

const char *lines_strerror(int err)
{
	return err == -EILSEQ ? "it has NUL bytes, as UTF-16 does; save it as UTF-8"
			      : g_strerror(-err);
}
