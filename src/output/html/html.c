#include "output/html/html.h"

#include <string.h>

#include "output/html/data.h"

/* The assembler finds these files by the paths in mk/html.mk. */
#define EMBED(name, file)                                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection");    \
	extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_html, "page.html");
EMBED(page_css, "page.css");
EMBED(page_js, "page.js");

/* The page's security policy admits only the style and the script that have these hashes. */
static void write_hash(FILE *out, const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[32];
	size_t size = sizeof(digest);

	g_checksum_update(checksum, (const uint8_t *)text, -1);
	g_checksum_get_digest(checksum, digest, &size);

	g_autofree char *base64 = g_base64_encode(digest, size);

	fprintf(out, "sha256-%s", base64);
}

void html_write(FILE *out, const struct analysis *analysis, const struct report_style *style)
{
	g_auto(GStrv) parts = g_strsplit(page_html, "@@", -1);

	for (char **part = parts; *part; part++) {
		if (!strcmp(*part, "style-hash"))
			write_hash(out, page_css);
		else if (!strcmp(*part, "script-hash"))
			write_hash(out, page_js);
		else if (!strcmp(*part, "style"))
			fputs(page_css, out);
		else if (!strcmp(*part, "script"))
			fputs(page_js, out);
		else if (!strcmp(*part, "data"))
			html_write_data(out, analysis, style);
		else
			fputs(*part, out);
	}
}
