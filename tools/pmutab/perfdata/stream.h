/* SPDX-License-Identifier: GPL-2.0-only */
/* The records in one stretch of a file, decompressed, through buffers of fixed size. */
#ifndef PMUTAB_PERFDATA_STREAM_H
#define PMUTAB_PERFDATA_STREAM_H

#include <zstd.h>

#include "perfdata/cursor.h"
#include "perfdata/format.h"

/* Its body is valid until the next record is read. */
struct record {
	uint32_t type;
	uint16_t misc;
	struct cursor body;
};

struct window {
	uint8_t *bytes;
	size_t start, end;
};

struct stream {
	int fd;
	bool swap;
	bool truncated;
	uint64_t next, end; /* what remains to be read from the file */
	struct file_section payload; /* of the latest AUXTRACE record, cut to the stretch */
	struct window plain, inflated;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer deflated;
	bool inflating;
	uint64_t inflated_size; /* so far, of the current compressed record */
};

void stream_start(struct stream *s, int fd, uint64_t start, uint64_t end, bool swap);
/* Returns 1 for a record, 0 at the end, or a negative errno. */
int stream_next(struct stream *s, struct record *record);
/* Passes over the samples that come next, as far as they are buffered. */
void stream_skip_samples(struct stream *s);
/* Where in the file the next record lies, for messages. */
uint64_t stream_position(const struct stream *s);
void stream_free(struct stream *s);

#endif
