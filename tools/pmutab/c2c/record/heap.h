/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorder's side of the allocator shim. */
#ifndef C2C_RECORD_HEAP_H
#define C2C_RECORD_HEAP_H

#include "base/strbuf.h"
#include "c2c/record/preload/log.h"

struct heap_watch {
	struct allocation_log *log; /* NULL if nothing is watched */
	int fd;
	uint64_t started;
	struct pt_strbuf feature;
};

/* Sets this process's environment so that the commands it starts load the shim. */
int heap_watch_start(struct heap_watch *w);
/* Lets busy call sites log some more, as time has passed. */
void heap_watch_tick(struct heap_watch *w);
/* The log so far, as the recording's feature section. */
const struct pt_strbuf *heap_watch_feature(struct heap_watch *w);
void heap_watch_free(struct heap_watch *w);

#endif
