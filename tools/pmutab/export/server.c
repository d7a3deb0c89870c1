// SPDX-License-Identifier: GPL-2.0-only
#include <netdb.h>
#include <stdlib.h>
#include <sys/stat.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>

#include "base/syscall.h"
#include "base/text.h"
#include "server.h"

#define MAX_REQUEST_BYTES ((size_t)8192)
#define EXCHANGE_SECONDS 10

/*
 * libevent limits neither the number of connections nor the life of one that keeps trickling, and
 * does not say when one closes. So each is known by its socket's inode, and ended by shutdown().
 */
struct connection {
	int fd;
	ino_t inode;
	uint64_t deadline; /* 0 for a free slot */
};

struct server {
	struct event_base *base;
	struct evhttp *http;
	struct evconnlistener *listener;
	struct event *sweeper;
	const struct pt_strbuf *(*source)(void);
	struct connection connections[SERVER_MAX_CONNECTIONS];
	char url[NI_MAXHOST + NI_MAXSERV + sizeof("http://[]:/metrics")];
};

struct arrival {
	struct server *server;
	struct bufferevent *stream;
};

static uint64_t next_deadline(void)
{
	return pt_now() + EXCHANGE_SECONDS * PT_NSEC_PER_SEC;
}

static bool is_open(const struct connection *connection)
{
	struct stat status;

	return connection->deadline && !fstat(connection->fd, &status) &&
	       S_ISSOCK(status.st_mode) && status.st_ino == connection->inode;
}

static void hang_up(struct connection *connection)
{
	if (is_open(connection))
		shutdown(connection->fd, SHUT_RDWR);
	connection->deadline = 0;
}

static struct connection *connection_of(struct server *server, int fd)
{
	for (int i = 0; i < SERVER_MAX_CONNECTIONS; i++)
		if (server->connections[i].deadline && server->connections[i].fd == fd)
			return &server->connections[i];
	return NULL;
}

/* When all are taken the oldest goes, so that idle clients cannot keep a scraper out. */
static struct connection *free_connection(struct server *server)
{
	struct connection *oldest = server->connections, *connection;

	pt_for_each(connection, server->connections, SERVER_MAX_CONNECTIONS) {
		if (connection->deadline < oldest->deadline)
			oldest = connection;
	}
	if (!oldest->deadline)
		return oldest;
	pt_for_each(connection, server->connections, SERVER_MAX_CONNECTIONS) {
		if (!is_open(connection))
			return connection;
	}
	hang_up(oldest);
	return oldest;
}

static void arrived(evutil_socket_t unused, short what, void *data)
{
	struct arrival *arrival = data;
	struct server *server = arrival->server;
	int fd = bufferevent_getfd(arrival->stream);
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status)) {
		struct connection *slot = connection_of(server, fd) ?: free_connection(server);

		*slot = (struct connection){ fd, status.st_ino, next_deadline() };
	}
	bufferevent_decref(arrival->stream);
	free(arrival);
}

/* The stream gets its socket only after this returns. */
static struct bufferevent *new_stream(struct event_base *base, void *server)
{
	struct bufferevent *stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	struct arrival *arrival = malloc(sizeof(*arrival));

	if (!stream || !arrival || event_base_once(base, -1, EV_TIMEOUT, arrived, arrival, NULL)) {
		free(arrival);
		return stream;
	}
	*arrival = (struct arrival){ server, stream };
	bufferevent_incref(stream);
	/* Or a client could fill our memory with requests while it leaves the reply unread. */
	bufferevent_setwatermark(stream, EV_READ, 0, 2 * MAX_REQUEST_BYTES);
	return stream;
}

static void sweep(evutil_socket_t unused, short what, void *data)
{
	struct server *server = data;
	struct connection *connection;
	uint64_t now = pt_now();

	pt_for_each(connection, server->connections, SERVER_MAX_CONNECTIONS) {
		if (connection->deadline < now)
			hang_up(connection);
	}
	evconnlistener_enable(server->listener);
}

/* Out of descriptors, accept() would fail again at once. The next sweep resumes it. */
static void accept_failed(struct evconnlistener *listener, void *unused)
{
	evconnlistener_disable(listener);
}

static void reply(struct evhttp_request *request, int code, const char *type, const char *body,
		  size_t len)
{
	bool head = evhttp_request_get_command(request) == EVHTTP_REQ_HEAD;

	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", type);
	if (!head && evbuffer_add(evhttp_request_get_output_buffer(request), body, len))
		evhttp_send_error(request, HTTP_INTERNAL, NULL);
	else
		evhttp_send_reply(request, code, NULL, NULL);
}

static void reply_text(struct evhttp_request *request, int code, const char *text)
{
	reply(request, code, "text/plain; charset=utf-8", text, strlen(text));
}

static void serve(struct evhttp_request *request, void *data)
{
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)) ?: "";
	struct bufferevent *stream =
		evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
	struct server *server = data;
	struct connection *connection = connection_of(server, bufferevent_getfd(stream));
	const struct pt_strbuf *page;

	if (connection)
		connection->deadline = next_deadline();
	if (strcmp(path, "/metrics") != 0) {
		reply_text(request, strcmp(path, "/") ? HTTP_NOTFOUND : HTTP_OK,
			   "pmutab export serves /metrics\n");
		return;
	}
	page = server->source();
	if (page)
		reply(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", page->data,
		      page->len);
	else
		reply_text(request, HTTP_INTERNAL, pmutab_error());
}

static int resolve(const char *address, struct addrinfo **found)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	int len = colon ? (int)(colon - address) : 0;
	bool bracketed = len >= 2 && address[0] == '[' && address[len - 1] == ']';
	char host[NI_MAXHOST] = "127.0.0.1";
	uint64_t number;
	int err;

	if (port[strspn(port, "0123456789")] || !pt_parse_u64(port, &number) ||
	    number > UINT16_MAX || (!bracketed && memchr(address, ':', len)))
		return pt_fail(-EINVAL, "--listen takes PORT, HOST:PORT or [IPV6]:PORT, not '%s'",
			       address);
	if (len)
		snprintf(host, sizeof(host), "%.*s", len - 2 * bracketed, address + bracketed);
	err = getaddrinfo(strcmp(host, "localhost") ? host : "127.0.0.1", port, &hints, found);
	return err ? pt_fail(-ENOENT, "cannot listen on %s: %s", address, gai_strerror(err)) : 0;
}

static void find_url(struct server *server)
{
	struct sockaddr_storage address = {};
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
	socklen_t len = sizeof(address);

	getsockname(evconnlistener_get_fd(server->listener), (struct sockaddr *)&address, &len);
	getnameinfo((struct sockaddr *)&address, len, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	snprintf(server->url, sizeof(server->url),
		 address.ss_family == AF_INET6 ? "http://[%s]:%s/metrics" : "http://%s:%s/metrics",
		 host, port);
}

static int start_listening(struct server *server, const char *address)
{
	const unsigned int flags =
		LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE;
	struct addrinfo *found;
	int err = resolve(address, &found);

	if (err)
		return err;
	server->listener =
		evconnlistener_new_bind(server->base, NULL, NULL, flags, SERVER_MAX_CONNECTIONS,
					found->ai_addr, (int)found->ai_addrlen);
	if (!server->listener)
		err = pt_fail_errno("cannot listen on %s", address);
	freeaddrinfo(found);
	if (err)
		return err;
	if (!evhttp_bind_listener(server->http, server->listener)) {
		evconnlistener_free(server->listener);
		return pt_nomem();
	}
	evconnlistener_set_error_cb(server->listener, accept_failed);
	find_url(server);
	return 0;
}

static int start(struct server *server, const char *address)
{
	const struct timeval second = { .tv_sec = 1 };

	server->http = evhttp_new(server->base);
	server->sweeper = event_new(server->base, -1, EV_PERSIST, sweep, server);
	if (!server->http || !server->sweeper || event_add(server->sweeper, &second))
		return pt_nomem();
	evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(server->http, MAX_REQUEST_BYTES);
	evhttp_set_max_body_size(server->http, 0);
	evhttp_set_timeout(server->http, EXCHANGE_SECONDS);
	evhttp_set_bevcb(server->http, new_stream, server);
	evhttp_set_gencb(server->http, serve, server);
	return start_listening(server, address);
}

int server_open(struct event_base *base, const char *address,
		const struct pt_strbuf *(*source)(void), struct server **server)
{
	struct server *fresh = calloc(1, sizeof(*fresh));
	int err;

	if (!fresh)
		return pt_nomem();
	fresh->base = base;
	fresh->source = source;
	err = start(fresh, address);
	if (err)
		server_close(fresh);
	else
		*server = fresh;
	return err;
}

const char *server_url(const struct server *server)
{
	return server->url;
}

void server_close(struct server *server)
{
	if (!server)
		return;
	if (server->sweeper)
		event_free(server->sweeper);
	if (server->http)
		evhttp_free(server->http);
	free(server);
}
