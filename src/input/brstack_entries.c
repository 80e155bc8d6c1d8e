/* Entries are FROM/TO/PREDICTION/TRANSACTION/ABORT/CYCLES/TYPE/SPECULATION, or the first few. */
#include <string.h>

#include "input/brstack_fields.h"

/* A digit's value + 1. */
static const uint8_t hex_digits[256] = {
	['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['a'] = 11,
	12,	   13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
};

static inline bool ends_entry(char c)
{
	return (uint8_t)c <= ' ';
}

/* With `-F dso` each address is followed by "(PATH)". Returns NULL if there is no address. */
static inline const char *parse_address(const char *at, uint64_t *address)
{
	uint64_t value = 0;

	if (at[0] != '0' || (at[1] | 0x20) != 'x')
		return NULL;

	const char *digits = at += 2;

	for (uint8_t digit; (digit = hex_digits[(uint8_t)*at]); at++)
		value = value * 16 + digit - 1;
	if (at == digits || at - digits > 16)
		return NULL;
	*address = value;
	if (G_LIKELY(*at != '('))
		return at;
	at = strstr(at, ")/");
	return at ? at + 1 : NULL;
}

static inline const char *parse_letters(const char *at, uint64_t *flags)
{
	if (*at != 'P' && *at != 'M' && *at != '-')
		return NULL;
	*flags = (*at == 'P') * ENTRY_PREDICTED | (*at == 'M') * ENTRY_MISPREDICTED;
	if (*++at == 'N') {
		*flags |= ENTRY_NOT_TAKEN;
		at++;
	}
	if (at[0] != '/' || (at[1] != '-' && at[1] != 'X'))
		return at;
	at += 2;
	if (at[0] != '/' || (at[1] != '-' && at[1] != 'A'))
		return at;
	*flags |= (at[1] == 'A') * ENTRY_ABORT;
	return at + 2;
}

static inline const char *parse_flags(const char *at, uint64_t *flags)
{
	uint64_t cycles = 0;

	*flags = 0;
	if (*at != '/' || ends_entry(*++at))
		return at;
	at = parse_letters(at, flags);
	if (!at || *at != '/')
		return at;
	while ((uint8_t)(*++at - '0') < 10)
		cycles = MIN(cycles * 10 + *at - '0', ENTRY_MAX_CYCLES);
	*flags |= cycles << ENTRY_CYCLES_SHIFT;
	if (*at != '/')
		return at;
	for (at++; !ends_entry(*at); at++)
		if (*at == 'W' && g_str_has_prefix(at, "WRONG_PATH"))
			*flags |= ENTRY_WRONG_PATH;
	return at;
}

static inline const char *parse_entry(const char *at, struct branch_entry *entry)
{
	at = parse_address(at, &entry->from);
	if (!at || *at != '/')
		return NULL;
	at = parse_address(at + 1, &entry->to);
	if (at)
		at = parse_flags(at, &entry->flags);
	return at && ends_entry(*at) ? at : NULL;
}

uint32_t brstack_parse_entries(const char **text, struct branch_entry *entries, uint32_t room)
{
	const char *at = *text, *next;
	uint32_t nr = 0;

	while (nr < room && (next = parse_entry(at, &entries[nr]))) {
		nr++;
		for (at = next; *at && ends_entry(*at); at++)
			;
	}
	*text = at;
	return nr;
}

char *brstack_find_entries(char *line)
{
	for (char *at = line; (at = strpbrk(at, "xX")); at++) {
		if (at == line || (at > line + 1 && !ends_entry(at[-2])))
			continue;

		uint64_t address;
		const char *after = parse_address(at - 1, &address);

		if (after && *after == '/')
			return at - 1;
		/* A later search for the end of a path would fail too, and take as long. */
		if (!after && at[strspn(at + 1, "0123456789abcdef") + 1] == '(')
			break;
	}
	return NULL;
}
