/* The header, checksum and compression around a saved profile. */
#include "profile/store.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "base/log.h"
#include "profile/store_message.h"

/* As in PNG, the odd bytes show up a transfer in text mode. */
#define MAGIC "\211CYC\r\n\032\n"
#define MAGIC_SIZE (sizeof(MAGIC) - 1)
#define RECOGNISED_SIZE 4
#define VERSION 1
#define MAX_MESSAGE_MIB 1024U

/* Little-endian. */
struct header {
	char magic[MAGIC_SIZE];
	uint32_t version;
	uint32_t checksum; /* CRC-32 of the zstd frame that follows */
	uint64_t size;	   /* of that frame */
};
_Static_assert(sizeof(struct header) == 24, "saved in .cyc files");

int store_save(const struct profile *profile, const char *path, bool with_code)
{
	g_autoptr(GBytes) message = profile_pack(profile, with_code);
	size_t message_size = g_bytes_get_size(message), room = ZSTD_compressBound(message_size);

	if (message_size > MAX_MESSAGE_MIB << 20)
		return log_error(-EFBIG, "cannot write %s: the profile is over the limit of %u MiB",
				 path, MAX_MESSAGE_MIB);

	g_autofree struct header *header = g_malloc(sizeof(*header) + room);
	uint8_t *frame = (uint8_t *)(header + 1);
	size_t size = ZSTD_compress(frame, room, g_bytes_get_data(message, NULL), message_size,
				    ZSTD_CLEVEL_DEFAULT);

	if (ZSTD_isError(size))
		return log_error(-ENOMEM, "cannot write %s: %s", path, ZSTD_getErrorName(size));
	memcpy(header->magic, MAGIC, MAGIC_SIZE);
	header->version = GUINT32_TO_LE(VERSION);
	header->checksum = GUINT32_TO_LE(crc32_z(0, frame, size));
	header->size = GUINT64_TO_LE(size);
	return file_replace(path, header, sizeof(*header) + size);
}

bool store_recognises(const uint8_t *data, size_t size)
{
	return size >= RECOGNISED_SIZE && !memcmp(data, MAGIC, RECOGNISED_SIZE);
}

static int refuse(const char *name, const char *fault)
{
	return log_error(-EINVAL, "%s is corrupt: %s", name, fault);
}

static int check_header(const char *name, const uint8_t *data, size_t size)
{
	struct header header;

	if (size < sizeof(header))
		return log_error(-EINVAL, "%s is cut short", name);
	memcpy(&header, data, sizeof(header));
	size -= sizeof(header);
	if (memcmp(header.magic, MAGIC, MAGIC_SIZE) != 0)
		return refuse(name, "its header is damaged; was it copied as text?");
	if (GUINT32_FROM_LE(header.version) > VERSION)
		return log_error(
			-ENOTSUP,
			"%s is from a newer version of cycbpf (format %u; this one reads %d)", name,
			GUINT32_FROM_LE(header.version), VERSION);
	if (!header.version)
		return refuse(name, "it has no version");
	if (GUINT64_FROM_LE(header.size) > size)
		return log_error(-EINVAL, "%s is cut short", name);
	if (GUINT64_FROM_LE(header.size) < size)
		return refuse(name, "more data follows its end; to merge files, name each of them");
	if (GUINT32_FROM_LE(header.checksum) != crc32_z(0, data + sizeof(header), size))
		return refuse(name, "its checksum is wrong");
	return 0;
}

int store_load(const char *name, const uint8_t *data, size_t size, struct profile **out)
{
	int err = check_header(name, data, size);

	if (err)
		return err;
	data += sizeof(struct header);
	size -= sizeof(struct header);

	uint64_t message_size = ZSTD_getFrameContentSize(data, size);

	if (message_size >= ZSTD_CONTENTSIZE_ERROR)
		return refuse(name, "it does not decompress");
	if (message_size > MAX_MESSAGE_MIB << 20)
		return log_error(-EFBIG, "%s holds more than the limit of %u MiB", name,
				 MAX_MESSAGE_MIB);

	g_autofree uint8_t *message = g_try_malloc(message_size + 1);
	g_autofree char *fault = NULL;

	if (!message)
		return log_error(-ENOMEM, "cannot read %s: %s", name, strerror(ENOMEM));
	if (ZSTD_decompress(message, message_size, data, size) != message_size)
		return refuse(name, "it does not decompress");

	struct profile *profile = profile_unpack(message, message_size, &fault);

	if (!profile)
		return log_error(-EINVAL, "%s %s", name, fault);
	*out = profile;
	return 0;
}
