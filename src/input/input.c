/* Tells what kind of recording a file is, and hands it to its reader. */
#include "input/input.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "input/brstack.h"
#include "input/perf_data.h"
#include "profile/store.h"

#define SNIFF_BYTES 64
#define MAX_SAVED_BYTES (1 << 30)

static int read_saved(struct feed *feed, const char *name, struct profile **out)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	for (; feed_need(feed, 1); feed->at = feed->end) {
		if (feed->end_offset > MAX_SAVED_BYTES)
			return log_error(-EFBIG, "%s is over the limit of %d MiB for a profile",
					 name, MAX_SAVED_BYTES >> 20);
		g_byte_array_append(bytes, feed->at, feed_left(feed));
	}
	return store_load(name, bytes->data, bytes->len, out);
}

/* What to do about a file that may hold a recording, but in a form that is not read. Or NULL. */
static const char *remedy_for(const struct feed *feed)
{
	static const struct {
		const char *magic, *remedy;
	} forms[] = {
		{ "\x1f\x8b", "is compressed; use `zcat FILE | cycbpf report -`" },
		{ "\xfd\x37zXZ", "is compressed; use `xzcat FILE | cycbpf report -`" },
		{ "\x28\xb5\x2f\xfd", "is compressed; use `zstdcat FILE | cycbpf report -`" },
		{ "\xff\xfe", "is UTF-16; save it as UTF-8" },
		{ "\xfe\xff", "is UTF-16; save it as UTF-8" },
		{ "2ELIFREP", "comes from a big-endian machine; convert it with "
			      "`perf script " PERF_SCRIPT_FIELDS "`" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
		if (feed_starts_with(feed, forms[i].magic))
			return forms[i].remedy;
	return NULL;
}

int input_read(int fd, const char *name, const struct input_opts *opts, struct profile **out)
{
	struct profile *profile = NULL;
	struct feed feed;
	int err;

	feed_init(&feed, fd);
	feed_need(&feed, SNIFF_BYTES);
	if (!feed_left(&feed))
		err = feed.error ? 0 : log_error(-ENODATA, "%s is empty", name);
	else if (store_recognises(feed.at, feed_left(&feed)))
		err = read_saved(&feed, name, &profile);
	else if (feed_starts_with(&feed, PERF_MAGIC))
		err = perf_data_read(&feed, name, opts, &profile);
	else if (remedy_for(&feed))
		err = log_error(-ENOTSUP, "%s %s", name, remedy_for(&feed));
	else
		err = brstack_read(&feed, name, opts, &profile);
	if (feed.error) {
		err = log_error(-feed.error, "cannot read %s: %s", name, strerror(feed.error));
		profile_free(profile);
	}
	feed_deinit(&feed);
	if (!err)
		*out = profile;
	return err;
}
