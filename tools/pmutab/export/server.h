/* SPDX-License-Identifier: GPL-2.0-only */
/* The HTTP side of the exporter. */
#ifndef PMUTAB_EXPORT_SERVER_H
#define PMUTAB_EXPORT_SERVER_H

#include <event2/event.h>

#include "base/strbuf.h"

#define SERVER_MAX_CONNECTIONS 128
/* Connections are accepted in bursts, before the oldest are closed. */
#define SERVER_DESCRIPTORS (2 * SERVER_MAX_CONNECTIONS)

struct server;

/*
 * @address is PORT, :PORT, HOST:PORT or [IPV6]:PORT; one that is malformed gives -EINVAL. @source
 * gives the page of metrics, which lasts until its next call, or NULL with a message.
 */
int server_open(struct event_base *base, const char *address,
		const struct pt_strbuf *(*source)(void), struct server **server);
/* With the port that the kernel chose for port 0. */
const char *server_url(const struct server *server);
void server_close(struct server *server);

#endif /* PMUTAB_EXPORT_SERVER_H */
