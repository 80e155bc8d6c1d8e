#include "agent/access.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"

#define MAX_TOKEN_BYTES 4096
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SCHEME "Bearer "

/* Parses the part before the port. IPv4 may have brackets too, so one template serves both. */
static bool parse_address(const char *text, union endpoint *endpoint)
{
	bool bracketed = text[0] == '[' && g_str_has_suffix(text, "]");
	g_autofree char *inner = bracketed ? g_strndup(text + 1, strlen(text) - 2) : NULL;

	*endpoint = (union endpoint){ .v6 = { .sin6_family = AF_INET6 } };
	if (inner && inet_pton(AF_INET6, inner, &endpoint->v6.sin6_addr) == 1)
		return true;
	if (!g_ascii_strcasecmp(text, "localhost"))
		text = "127.0.0.1";
	endpoint->any.sa_family = AF_INET;
	return !*text || inet_pton(AF_INET, inner ? inner : text, &endpoint->v4.sin_addr) == 1;
}

int endpoint_parse(const char *text, union endpoint *out)
{
	const char *colon = strrchr(text, ':');
	g_autofree char *address = colon ? g_strndup(text, colon - text) : g_strdup("localhost");
	union endpoint endpoint;
	guint64 port;

	if (!parse_address(address, &endpoint) ||
	    !g_ascii_string_to_unsigned(colon ? colon + 1 : text, 10, 0, G_MAXUINT16, &port, NULL))
		return -EINVAL;
	/* Both families keep the port in the same place. */
	endpoint.v4.sin_port = htons(port);
	*out = endpoint;
	return 0;
}

bool endpoint_is_loopback(const union endpoint *endpoint)
{
	if (endpoint->any.sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&endpoint->v6.sin6_addr);
	return ntohl(endpoint->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

char *endpoint_text(const union endpoint *endpoint)
{
	char address[INET6_ADDRSTRLEN];
	unsigned int port = ntohs(endpoint->v4.sin_port);

	if (endpoint->any.sa_family == AF_INET6)
		return g_strdup_printf(
			"[%s]:%u",
			inet_ntop(AF_INET6, &endpoint->v6.sin6_addr, address, sizeof(address)),
			port);
	return g_strdup_printf("%s:%u",
			       inet_ntop(AF_INET, &endpoint->v4.sin_addr, address, sizeof(address)),
			       port);
}

int endpoint_listen(union endpoint *endpoint)
{
	int fd = socket(endpoint->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	g_autofree char *text = endpoint_text(endpoint);
	socklen_t size = sizeof(*endpoint);

	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
	    !bind(fd, &endpoint->any, size) && !listen(fd, SOMAXCONN) &&
	    !getsockname(fd, &endpoint->any, &size))
		return fd;

	int err = log_error(-errno, "cannot listen on %s: %s", text, strerror(errno));

	if (fd >= 0)
		close(fd);
	return err;
}

int token_read(const char *path, char **out)
{
	char text[MAX_TOKEN_BYTES + 2] = "";
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, MAX_TOKEN_BYTES + 1, file) : 0;
	int err = !file || ferror(file) ? -errno : 0;

	if (file)
		fclose(file);
	if (err)
		return log_error(err, "cannot read the token in %s: %s", path, strerror(-err));
	if (size > MAX_TOKEN_BYTES)
		return log_error(-EFBIG, "the token in %s is longer than %d bytes", path,
				 MAX_TOKEN_BYTES);

	bool plain = strlen(text) == size;
	char *token =
		text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);

	for (const char *c = g_strstrip(token); *c; c++)
		plain &= g_ascii_isgraph(*c);
	if (!plain || !*token)
		return log_error(-EINVAL,
				 "%s must hold the token alone: one word of ASCII, saved as UTF-8",
				 path);
	*out = g_strdup(token);
	return 0;
}

bool token_presented(const char *token, const char *authorization)
{
	if (!authorization || g_ascii_strncasecmp(authorization, SCHEME, strlen(SCHEME)))
		return false;

	/* The time taken to compare digests says nothing about the token. */
	g_autofree char *given = g_strstrip(g_strdup(authorization + strlen(SCHEME)));
	g_autofree char *theirs = g_compute_checksum_for_string(G_CHECKSUM_SHA256, given, -1);
	g_autofree char *ours = g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);

	return !strcmp(ours, theirs);
}

bool host_is_direct(const char *host)
{
	union endpoint endpoint;

	return !host || parse_address(host, &endpoint) || !endpoint_parse(host, &endpoint);
}
