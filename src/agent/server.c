#include "agent/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <string.h>

#include "agent/access.h"
#include "base/clock.h"
#include "base/log.h"

#define MAX_CLIENTS 128U
#define MAX_SOCKETS (2 * MAX_CLIENTS) /* with those that wait for a profile or are closing */
#define MAX_REQUEST_BYTES ((size_t)16384)
#define MAX_IDLE_S 10U
#define DEFAULT_PROFILE_S "30"
#define MAX_PROFILE_S 300
#define FAREWELL_US (2 * G_TIME_SPAN_SECOND)

#define PROFILE_PATH "/debug/pprof/profile"
#define PLAIN_TEXT "text/plain; charset=utf-8"

struct server {
	struct MHD_Daemon *daemon;
	const char *token;
	struct metrics *metrics;
	struct orders *orders;
	GQueue clients; /* those that we are waiting for, oldest first; the daemon's alone */

	GMutex lock;
	GCond sent;
	unsigned int nr_waiting; /* requests for a profile that are not yet complete */
};

/* A connection, which carries one request. */
struct client {
	int fd;
	bool answered; /* in full */
};

/* A request for a profile. Its connection sleeps until the writer has set the bytes. */
struct waiting {
	struct MHD_Connection *connection;
	GBytes *pprof;
};

static struct client *client_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
		->socket_context;
}

/* The oldest makes room, so that clients which trickle bytes for ever cannot lock others out. */
static void await_client(struct server *server, struct client *client)
{
	g_queue_push_tail(&server->clients, client);
	if (server->clients.length > MAX_CLIENTS)
		shutdown(((struct client *)g_queue_pop_head(&server->clients))->fd, SHUT_RDWR);
}

static enum MHD_Result send_bytes(struct server *server, struct MHD_Connection *connection,
				  unsigned int status, const char *type, GBytes *body)
{
	size_t size;
	const void *data = g_bytes_get_data(body, &size);
	struct MHD_Response *response =
		MHD_create_response_from_buffer(size, (void *)data, MHD_RESPMEM_MUST_COPY);

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
	if (status == MHD_HTTP_UNAUTHORIZED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	/* With this, pprof shows the body of an error to its user. */
	if (status != MHD_HTTP_OK)
		MHD_add_response_header(response, "X-Go-Pprof", "1");

	enum MHD_Result result = MHD_queue_response(connection, status, response);

	MHD_destroy_response(response);
	metrics_count(server->metrics,
		      status == MHD_HTTP_OK ? EVENT_HTTP_SERVED : EVENT_HTTP_REFUSED);
	return result;
}

static enum MHD_Result send_text(struct server *server, struct MHD_Connection *connection,
				 unsigned int status, const char *text)
{
	g_autoptr(GBytes) body = g_bytes_new_static(text, strlen(text));

	return send_bytes(server, connection, status, PLAIN_TEXT, body);
}

static void on_order_done(GBytes *pprof, void *data)
{
	struct waiting *waiting = data;

	waiting->pprof = g_bytes_ref(pprof);
	MHD_resume_connection(waiting->connection);
}

static enum MHD_Result order_profile(struct server *server, struct MHD_Connection *connection,
				     void **state)
{
	const char *text =
		MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "seconds");
	guint64 seconds;

	if (!g_ascii_string_to_unsigned(text ? text : DEFAULT_PROFILE_S, 10, 1, MAX_PROFILE_S,
					&seconds, NULL))
		return send_text(
			server, connection, MHD_HTTP_BAD_REQUEST,
			"seconds takes a whole number from 1 to " G_STRINGIFY(MAX_PROFILE_S) "\n");

	struct waiting *waiting = g_new0(struct waiting, 1);

	waiting->connection = connection;
	*state = waiting;
	g_queue_remove(&server->clients, client_of(connection));
	g_mutex_lock(&server->lock);
	server->nr_waiting++;
	g_mutex_unlock(&server->lock);
	/* First, since the order may be answered at once if the agent is stopping. */
	MHD_suspend_connection(connection);
	if (!orders_place(server->orders, seconds * NS_PER_S, on_order_done, waiting))
		MHD_resume_connection(connection);
	return MHD_YES;
}

static enum MHD_Result send_profile(struct server *server, const struct waiting *waiting)
{
	await_client(server, client_of(waiting->connection));
	if (!waiting->pprof)
		return send_text(server, waiting->connection, MHD_HTTP_SERVICE_UNAVAILABLE,
				 "the agent is stopping, or is taking " G_STRINGIFY(
					 MAX_ORDERS) " profiles already\n");
	return send_bytes(server, waiting->connection, MHD_HTTP_OK, "application/octet-stream",
			  waiting->pprof);
}

static enum MHD_Result send_metrics(struct server *server, struct MHD_Connection *connection)
{
	g_autoptr(GBytes) text = metrics_text(server->metrics);

	return send_bytes(server, connection, MHD_HTTP_OK, PLAIN_TEXT "; version=0.0.4", text);
}

static enum MHD_Result send_health(struct server *server, struct MHD_Connection *connection)
{
	if (metrics_healthy(server->metrics))
		return send_text(server, connection, MHD_HTTP_OK, "ok\n");
	return send_text(server, connection, MHD_HTTP_SERVICE_UNAVAILABLE, "sampling is stuck\n");
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version G_GNUC_UNUSED,
				  const char *body G_GNUC_UNUSED, size_t *body_size G_GNUC_UNUSED,
				  void **state)
{
	struct server *server = data;

	if (*state)
		return send_profile(server, *state);
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return send_text(server, connection, MHD_HTTP_METHOD_NOT_ALLOWED, "use GET\n");
	/* A kubelet's probe has no token, and this answer tells nothing of the tenants. */
	if (!strcmp(path, "/healthz"))
		return send_health(server, connection);
	if (server->token &&
	    !token_presented(server->token, header(connection, MHD_HTTP_HEADER_AUTHORIZATION)))
		return send_text(server, connection, MHD_HTTP_UNAUTHORIZED,
				 "a valid bearer token is needed\n");
	if (!server->token && !host_is_direct(header(connection, MHD_HTTP_HEADER_HOST)))
		return send_text(server, connection, MHD_HTTP_FORBIDDEN,
				 "without a token, the host must be localhost or an address\n");
	if (!strcmp(path, "/metrics"))
		return send_metrics(server, connection);
	if (!strcmp(path, PROFILE_PATH))
		return order_profile(server, connection, state);
	return send_text(server, connection, MHD_HTTP_NOT_FOUND,
			 "there are /metrics, /healthz and " PROFILE_PATH "?seconds=N\n");
}

static void on_completed(void *data, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode how)
{
	struct server *server = data;
	struct waiting *waiting = g_steal_pointer(state);

	client_of(connection)->answered = how == MHD_REQUEST_TERMINATED_COMPLETED_OK;
	if (!waiting)
		return;
	g_bytes_unref(waiting->pprof);
	g_free(waiting);
	g_mutex_lock(&server->lock);
	server->nr_waiting--;
	g_cond_signal(&server->sent);
	g_mutex_unlock(&server->lock);
}

static void on_connection(void *data, struct MHD_Connection *connection, void **context,
			  enum MHD_ConnectionNotificationCode what)
{
	struct server *server = data;
	struct client *client = *context;

	if (what == MHD_CONNECTION_NOTIFY_STARTED) {
		*context = client = g_new0(struct client, 1);
		client->fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
				     ->connect_fd;
		await_client(server, client);
		return;
	}
	if (!client->answered)
		metrics_count(server->metrics, EVENT_HTTP_ABANDONED);
	g_queue_remove(&server->clients, client);
	g_free(client);
}

int server_start(int listen_fd, const char *token, struct metrics *metrics, struct orders *orders,
		 struct server **out)
{
	struct server *server = g_new0(struct server, 1);
	struct MHD_OptionItem options[] = {
		{ MHD_OPTION_LISTEN_SOCKET, listen_fd, NULL },
		{ MHD_OPTION_CONNECTION_LIMIT, MAX_SOCKETS, NULL },
		{ MHD_OPTION_CONNECTION_MEMORY_LIMIT, MAX_REQUEST_BYTES, NULL },
		{ MHD_OPTION_CONNECTION_TIMEOUT, MAX_IDLE_S, NULL },
		{ MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, server },
		{ MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server },
		{ MHD_OPTION_END, 0, NULL },
	};

	server->token = token;
	server->metrics = metrics;
	server->orders = orders;
	g_mutex_init(&server->lock);
	g_cond_init(&server->sent);
	server->daemon = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME,
					  0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY,
					  options, MHD_OPTION_END);
	if (!server->daemon) {
		server_free(server);
		return log_error(-EIO, "cannot start the HTTP server");
	}
	*out = server;
	return 0;
}

void server_free(struct server *server)
{
	if (!server)
		return;

	gint64 deadline_us = g_get_monotonic_time() + FAREWELL_US;

	g_mutex_lock(&server->lock);
	while (server->nr_waiting && g_cond_wait_until(&server->sent, &server->lock, deadline_us))
		continue;
	g_mutex_unlock(&server->lock);
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	g_cond_clear(&server->sent);
	g_mutex_clear(&server->lock);
	g_free(server);
}
