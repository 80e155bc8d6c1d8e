#include "output/report.h"

#include "output/data.h"
#include "output/findings.h"
#include "output/html/html.h"
#include "output/summary.h"
#include "output/text.h"

unsigned int report_needs(const struct report_style *style)
{
	if (style->format == FORMAT_HTML)
		return HTML_VIEWS;
	return style->views |
	       (style->format == FORMAT_TEXT && style->overview ? FINDINGS_VIEWS : 0);
}

int report_write(FILE *out, struct analysis *analysis, const struct report_style *style)
{
	struct sheet sheets[NR_VIEWS];
	size_t nr = 0;

	if (style->format == FORMAT_HTML) {
		html_write(out, analysis, style);
		return 0;
	}
	for (int view = 0; view < NR_VIEWS; view++)
		if (style->views & VIEW_BIT(view))
			sheet_init(&sheets[nr++], view_layout(view), analysis->rows[view], style);
	if (style->format == FORMAT_JSON)
		json_write(out, summary_json(analysis), sheets, nr);
	else if (style->format == FORMAT_CSV)
		csv_write(out, sheets, nr);
	else
		text_write_report(out, analysis, sheets, nr, style);
	while (nr)
		sheet_deinit(&sheets[--nr]);
	return 0;
}
