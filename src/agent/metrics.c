#include "agent/metrics.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/exposition.h"
#include "agent/hottest.h"
#include "base/clock.h"

#define MAX_SILENCE_NS (30 * NS_PER_S)

struct metrics {
	_Atomic uint64_t events[NR_EVENTS];
	_Atomic uint64_t beat_ns;

	GMutex lock;		/* of the rest */
	struct profile *totals; /* has only samples, entries and tallies */
	uint64_t saved, unsaved, unsaved_samples, last_saved_ns;
	struct archive_usage usage;
	GString *last_interval;
};

struct metrics *metrics_new(void)
{
	struct metrics *metrics = g_new0(struct metrics, 1);

	g_mutex_init(&metrics->lock);
	metrics->totals = profile_new();
	metrics->last_interval = g_string_new(NULL);
	metrics_beat(metrics);
	return metrics;
}

void metrics_free(struct metrics *metrics)
{
	if (!metrics)
		return;
	g_string_free(metrics->last_interval, true);
	profile_free(metrics->totals);
	g_mutex_clear(&metrics->lock);
	g_free(metrics);
}

void metrics_count(struct metrics *metrics, enum event event)
{
	metrics->events[event]++;
}

void metrics_beat(struct metrics *metrics)
{
	metrics->beat_ns = clock_ns(CLOCK_MONOTONIC);
}

bool metrics_healthy(const struct metrics *metrics)
{
	return clock_ns(CLOCK_MONOTONIC) < metrics->beat_ns + MAX_SILENCE_NS;
}

static double seconds(const struct profile *profile, const char *name)
{
	return (double)profile_tallied(profile, TALLY_TIME, name) / NS_PER_S;
}

static GString *describe_interval(const struct profile *profile)
{
	const struct filter everything = { 0 };
	struct analysis *analysis = analysis_new(profile, &everything, HOTTEST_VIEWS);
	double target = seconds(profile, TIME_USER) + seconds(profile, TIME_KERNEL);
	double overhead = seconds(profile, TIME_OVERHEAD);
	GString *text = g_string_new(NULL);

	if (target > 0 && overhead > 0)
		exposition_single(
			text, "cycbpf_overhead_ratio",
			"Sampling's cost in the last interval, over the target's CPU time.",
			overhead / target);
	hottest_write(text, analysis);
	analysis_free(analysis);
	return text;
}

void metrics_add_interval(struct metrics *metrics, const struct profile *profile, bool saved,
			  const struct archive_usage *usage)
{
	GString *text = describe_interval(profile);

	g_mutex_lock(&metrics->lock);
	metrics->totals->samples += profile->samples;
	metrics->totals->entries += profile->entries;
	for (int group = 0; group < NR_TALLY_GROUPS; group++)
		for (GTreeNode *node = g_tree_node_first(profile->tallies[group]); node;
		     node = g_tree_node_next(node))
			profile_tally(metrics->totals, group, g_tree_node_key(node),
				      *(uint64_t *)g_tree_node_value(node));
	if (saved) {
		metrics->saved++;
		metrics->last_saved_ns = profile->end_ns;
	} else {
		metrics->unsaved++;
		metrics->unsaved_samples += profile->samples;
	}
	metrics->usage = *usage;
	g_string_free(metrics->last_interval, true);
	metrics->last_interval = text;
	g_mutex_unlock(&metrics->lock);
}

static void write_tallies(GString *text, GTree *tallies, const char *name, const char *help)
{
	exposition_describe(text, name, help);
	for (GTreeNode *node = g_tree_node_first(tallies); node; node = g_tree_node_next(node)) {
		g_autoptr(GString) labels = g_string_new(NULL);

		exposition_label(labels, "reason", g_tree_node_key(node));
		exposition_series(text, name, labels->str,
				  (double)*(uint64_t *)g_tree_node_value(node));
	}
}

static void write_sampling(GString *text, const struct profile *totals)
{
	exposition_single(text, "cycbpf_samples_total", "Samples in finished intervals.",
			  (double)totals->samples);
	exposition_single(text, "cycbpf_branches_total", "Branch entries in those samples.",
			  (double)totals->entries);
	exposition_single(text, "cycbpf_lost_samples_total", "Samples that never arrived.",
			  (double)profile_tallied(totals, TALLY_LOST, NULL));
	write_tallies(text, totals->tallies[TALLY_LOST], "cycbpf_losses_total",
		      "Samples that never arrived, by reason.");
	write_tallies(text, totals->tallies[TALLY_DROPPED], "cycbpf_dropped_total",
		      "What a capped table had no room for, by table.");
	write_tallies(text, totals->tallies[TALLY_WINDOW_END], "cycbpf_window_ends_total",
		      "Look-ahead windows, by why they ended.");
	exposition_single(text, "cycbpf_target_cpu_seconds_total", "The target's CPU time.",
			  seconds(totals, TIME_USER) + seconds(totals, TIME_KERNEL));
	exposition_single(text, "cycbpf_unsampled_cpu_seconds_total",
			  "The part of the target's CPU time that sampling leaves out.",
			  seconds(totals, TIME_UNSAMPLED));
	exposition_single(text, "cycbpf_overhead_seconds_total", "What sampling cost the target.",
			  seconds(totals, TIME_OVERHEAD));
}

static void write_storage(GString *text, const struct metrics *metrics)
{
	exposition_single(text, "cycbpf_saved_intervals_total", "Intervals written to a file.",
			  (double)metrics->saved);
	exposition_single(text, "cycbpf_unsaved_intervals_total",
			  "Intervals whose file could not be written.", (double)metrics->unsaved);
	exposition_single(text, "cycbpf_unsaved_samples_total", "Samples in those intervals.",
			  (double)metrics->unsaved_samples);
	exposition_single(text, "cycbpf_deleted_files_total", "Files deleted to keep to the caps.",
			  (double)metrics->usage.deleted);
	if (!metrics->saved)
		return;
	exposition_single(text, "cycbpf_last_saved_timestamp_seconds",
			  "The end of the latest interval that was written.",
			  (double)metrics->last_saved_ns / NS_PER_S);
	exposition_single(text, "cycbpf_directory_files", "The agent's files in its directory.",
			  (double)metrics->usage.files);
	exposition_single(text, "cycbpf_directory_bytes", "The size of those files.",
			  (double)metrics->usage.bytes);
}

static void write_events(GString *text, const struct metrics *metrics)
{
	static const char *const events[NR_EVENTS][2] = {
		[EVENT_INTERVAL_LATE] = { "cycbpf_late_intervals_total",
					  "Intervals that ran on because writing was behind." },
		[EVENT_HTTP_SERVED] = { "cycbpf_http_served_total", "Requests granted." },
		[EVENT_HTTP_REFUSED] = { "cycbpf_http_refused_total", "Requests refused." },
		[EVENT_HTTP_ABANDONED] = { "cycbpf_http_abandoned_total",
					   "Connections that stalled or ended before an answer." },
	};

	for (int event = 0; event < NR_EVENTS; event++)
		exposition_single(text, events[event][0], events[event][1],
				  (double)metrics->events[event]);
}

static double cpu_seconds(int who)
{
	struct rusage usage = { 0 };

	getrusage(who, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / G_USEC_PER_SEC;
}

static void write_process(GString *text)
{
	g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
	g_autofree char *statm = NULL;
	char *resident;

	exposition_single(
		text, "process_cpu_seconds_total",
		"CPU time of the agent and of the children that have read binaries for it.",
		cpu_seconds(RUSAGE_SELF) + cpu_seconds(RUSAGE_CHILDREN));
	if (g_file_get_contents("/proc/self/statm", &statm, NULL, NULL) &&
	    g_ascii_strtoull(statm, &resident, 10))
		exposition_single(text, "process_resident_memory_bytes",
				  "The agent's resident memory.",
				  g_ascii_strtod(resident, NULL) * getpagesize());
	if (descriptors) {
		int nr = 0;

		while (g_dir_read_name(descriptors))
			nr++;
		exposition_single(text, "process_open_fds", "The agent's open descriptors.", nr);
	}
}

GBytes *metrics_text(struct metrics *metrics)
{
	GString *text = g_string_new(NULL);

	exposition_describe(text, "cycbpf_build_info", "The agent's version.");
	exposition_series(text, "cycbpf_build_info", "version=\"" CYCBPF_VERSION "\"", 1);
	exposition_single(text, "cycbpf_healthy", "1 while samples are being collected.",
			  metrics_healthy(metrics));
	write_events(text, metrics);
	write_process(text);
	g_mutex_lock(&metrics->lock);
	write_sampling(text, metrics->totals);
	write_storage(text, metrics);
	g_string_append(text, metrics->last_interval->str);
	g_mutex_unlock(&metrics->lock);
	return g_string_free_to_bytes(text);
}
