#include "output/sheet.h"

#include <string.h>

void sheet_init(struct sheet *sheet, const struct layout *layout, const GArray *rows,
		const struct report_style *style)
{
	const struct field *key =
		style->sort ? field_to_sort_by(layout->fields, style->sort) : NULL;

	*sheet = (struct sheet){ layout, g_ptr_array_sized_new(rows->len), rows->len };
	for (uint32_t i = 0; i < rows->len; i++) {
		struct row *row = row_at(rows, i);

		if (!style->percent_limit ||
		    (row->share.kind != FIGURE_MISSING && row->share.value >= style->percent_limit))
			g_ptr_array_add(sheet->rows, row);
	}
	if (key)
		field_sort(key, sheet->rows);
	if (style->top && style->top < sheet->rows->len)
		g_ptr_array_set_size(sheet->rows, (int)style->top);
}

void sheet_deinit(struct sheet *sheet)
{
	g_clear_pointer(&sheet->rows, g_ptr_array_unref);
}

const char *sheet_heading(const struct field *field, bool share_of_time)
{
	return !share_of_time && !strcmp(field->heading, "time") ? "execs" : field->heading;
}
