/* SPDX-License-Identifier: GPL-2.0-only */
/* The HTTP side of the exporter. */
#ifndef PMUTAB_EXPORT_SERVER_H
#define PMUTAB_EXPORT_SERVER_H

#include <event2/event.h>

#include "strbuf.h"

#define SERVER_MAX_CONNECTIONS 128
/* Connections are accepted in bursts, before the oldest are closed. */
#define SERVER_DESCRIPTORS (2 * SERVER_MAX_CONNECTIONS)

/* Gives the page of metrics, which lasts until the next call, or NULL with a message. */
typedef const struct pt_strbuf *page_source(void *context);

struct server;

/* @address is PORT, :PORT, HOST:PORT or [IPV6]:PORT. One that is malformed gives -EINVAL. */
int server_open(struct event_base *base, const char *address, page_source *source, void *context,
		struct server **server);
/* With the port that the kernel chose for port 0. */
const char *server_url(const struct server *server);
void server_close(struct server *server);

#endif /* PMUTAB_EXPORT_SERVER_H */
