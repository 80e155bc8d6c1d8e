/* Where the agent listens, and whom it answers. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

union endpoint {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* Parses PORT (on loopback), ADDRESS:PORT, [ADDRESS]:PORT, localhost:PORT or :PORT (everywhere). */
int endpoint_parse(const char *text, union endpoint *out);
bool endpoint_is_loopback(const union endpoint *endpoint);
/* ADDRESS:PORT. The caller frees it. */
char *endpoint_text(const union endpoint *endpoint);
/* Returns a listening socket, and puts the chosen port in place of 0. */
int endpoint_listen(union endpoint *endpoint);

/* Reads a bearer token, which the caller frees. */
int token_read(const char *path, char **out);
/* Whether an Authorization header, which may be NULL, presents the token. */
bool token_presented(const char *token, const char *authorization);

/*
 * Whether a Host header, which may be NULL, is an address or "localhost". A web page can reach
 * loopback by pointing a name of its own there, and its requests then carry that name.
 */
bool host_is_direct(const char *host);
