#include "input/perf_features.h"

static char *take_string(struct cursor *cursor)
{
	return cursor_text(cursor_take(cursor, cursor_u32(cursor)));
}

/* Before 5.10 perf stored no size, and padded the 8- and 16-byte kinds of ID with zeros. */
static uint8_t unpadded_size(const uint8_t *bytes)
{
	static const uint8_t zeros[BUILD_ID_MAX], sizes[] = { 0, 8, 16 };

	for (size_t i = 0; i < sizeof(sizes); i++)
		if (!memcmp(bytes + sizes[i], zeros, BUILD_ID_MAX - sizes[i]))
			return sizes[i];
	return BUILD_ID_MAX;
}

void perf_build_id_read(struct recording *recording, uint16_t misc, struct cursor body)
{
	struct perf_build_id record;
	struct build_id id = { 0 };

	cursor_copy(&body, &record, sizeof(record));
	id.size = misc & MISC_BUILD_ID_SIZE ? MIN(record.size, BUILD_ID_MAX)
					    : unpadded_size(record.bytes);
	memcpy(id.bytes, record.bytes, id.size);

	g_autofree char *path = cursor_text(body);

	recording_set_build_id(recording, path, &id);
}

static void read_build_ids(struct recording *recording, struct cursor *body)
{
	while (body->left) {
		struct perf_event_header header;

		cursor_copy(body, &header, sizeof(header));
		perf_build_id_read(recording, header.misc,
				   cursor_take(body, header.size - sizeof(header)));
	}
}

static void read_arch(struct recording *recording, struct perf_events *events, struct cursor *body)
{
	g_autofree char *arch = take_string(body);

	if (!strcmp(arch, "x86_64")) {
		recording->arch = ARCH_X86_64;
	} else if (arch[0] == 'i' && g_str_has_suffix(arch, "86")) {
		recording->arch = ARCH_X86_32;
	} else if (!strcmp(arch, "aarch64")) {
		recording->arch = ARCH_ARM64;
		events->vendor = VENDOR_ARM;
	}
}

static void read_cpuid(struct perf_events *events, struct cursor *body)
{
	g_autofree char *cpuid = take_string(body);

	if (g_str_has_prefix(cpuid, "GenuineIntel"))
		events->vendor = VENDOR_INTEL;
	else if (g_str_has_prefix(cpuid, "AuthenticAMD") || g_str_has_prefix(cpuid, "Hygon"))
		events->vendor = VENDOR_AMD;
}

static void read_event_names(struct perf_events *events, struct cursor *body)
{
	uint32_t nr = cursor_u32(body), attr_size = cursor_u32(body);

	for (uint32_t i = 0; i < nr && !body->overrun; i++) {
		cursor_take(body, attr_size);

		uint64_t nr_ids = cursor_u32(body);
		g_autofree char *name = take_string(body);
		struct cursor ids = cursor_take(body, nr_ids * sizeof(uint64_t));
		struct perf_event *event = perf_events_find(events, cursor_u64(&ids));

		if (!event && i < events->all->len)
			event = events->all->pdata[i];
		if (event && !event->name)
			event->name = g_steal_pointer(&name);
	}
}

static void read_pmus(struct perf_events *events, struct cursor *body)
{
	for (uint32_t nr = cursor_u32(body); nr && !body->overrun; nr--) {
		uint32_t type = cursor_u32(body);
		g_autofree char *name = take_string(body);

		g_hash_table_insert(events->core_types, GUINT_TO_POINTER(type),
				    (char *)core_type_in(name));
	}
}

static void read_clock(struct recording *recording, struct cursor *body)
{
	cursor_take(body, 2 * sizeof(uint32_t)); /* a version, and which clock */

	uint64_t time_of_day_ns = cursor_u64(body);

	recording->epoch_offset_ns = time_of_day_ns - cursor_u64(body);
}

bool perf_feature_wanted(uint64_t feature)
{
	return feature == FEATURE_BUILD_ID || feature == FEATURE_ARCH || feature == FEATURE_CPUID ||
	       feature == FEATURE_EVENT_DESC || feature == FEATURE_PMU_MAPPINGS ||
	       feature == FEATURE_CLOCK_DATA;
}

bool perf_feature_read(struct recording *recording, struct perf_events *events, uint64_t feature,
		       struct cursor body)
{
	if (!body.left)
		return true;
	if (feature == FEATURE_BUILD_ID)
		read_build_ids(recording, &body);
	else if (feature == FEATURE_ARCH)
		read_arch(recording, events, &body);
	else if (feature == FEATURE_CPUID)
		read_cpuid(events, &body);
	else if (feature == FEATURE_EVENT_DESC)
		read_event_names(events, &body);
	else if (feature == FEATURE_PMU_MAPPINGS)
		read_pmus(events, &body);
	else if (feature == FEATURE_CLOCK_DATA)
		read_clock(recording, &body);
	return !body.overrun;
}
