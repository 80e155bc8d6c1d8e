#include "output/scalar.h"

#include <math.h>

#define SIGNIFICANT 1e5 /* six digits */
#define MAX_DECIMALS 12
#define SMALLEST_PLAIN 1e-7

/* printf() would take most of the time of a large report. */
static inline void append_digits(GString *out, uint64_t number, unsigned int base, int decimals)
{
	char digits[32], *end = digits + sizeof(digits), *at = end;

	do {
		*--at = "0123456789abcdef"[number % base];
		number /= base;
		if (!--decimals)
			*--at = '.';
	} while (number || decimals >= 0);
	g_string_append_len(out, at, end - at);
}

static void append_real(GString *out, double value)
{
	int decimals = 0;

	if (!(fabs(value) < 0x1p63) || (value && fabs(value) < SMALLEST_PLAIN)) {
		g_string_append_printf(out, "%g", value);
		return;
	}
	if (value < 0)
		g_string_append_c(out, '-');
	for (value = fabs(value); value < SIGNIFICANT && decimals < MAX_DECIMALS; decimals++)
		value *= 10;

	uint64_t number = llround(value);

	for (; decimals && number % 10 == 0; decimals--)
		number /= 10;
	append_digits(out, number, 10, decimals);
}

void scalar_append(GString *out, enum field_kind kind, const struct value *value, char separator)
{
	switch (kind) {
	case FIELD_ADDRESS:
		g_string_append_len(out, "0x", 2);
		append_digits(out, value->number, 16, 0);
		break;
	case FIELD_COUNT:
		append_digits(out, value->number, 10, 0);
		break;
	case FIELD_FLAG:
		g_string_append(out, value->number ? "true" : "false");
		break;
	case FIELD_COUNTS:
	case FIELD_SHARES:
		for (uint32_t i = 0; i < value->list.nr; i++) {
			if (i)
				g_string_append_c(out, separator);
			if (kind == FIELD_COUNTS)
				append_digits(out, ((const uint64_t *)value->list.items)[i], 10, 0);
			else
				append_real(out, ((const double *)value->list.items)[i]);
		}
		break;
	default:
		append_real(out, value->figure.value);
	}
}
