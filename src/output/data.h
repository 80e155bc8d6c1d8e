/* Sheets as JSON and CSV, written a row at a time. */
#pragma once

#include <json.h>

#include "output/sheet.h"

/* One object: the members of `head`, which this frees, then an array for each sheet. */
void json_write(FILE *out, struct json_object *head, const struct sheet *sheets, size_t nr);

/* One table: a column that names each row's sheet, then the fields of all the sheets. */
void csv_write(FILE *out, const struct sheet *sheets, size_t nr);
