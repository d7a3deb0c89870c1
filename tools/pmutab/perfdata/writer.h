/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes a perf.data file that describes this machine. */
#ifndef PMUTAB_PERFDATA_WRITER_H
#define PMUTAB_PERFDATA_WRITER_H

#include "base/strbuf.h"
#include "perfdata/format.h"

struct written_event {
	struct perf_event_attr attr;
	const char *name;
	uint64_t *ids;
	size_t nr_ids;
};

struct writer {
	int fd;
	int err; /* the first failure, which writer_finish() reports */
	struct pt_strbuf pending;
	struct file_header header;
	const struct written_event *events;
	size_t nr_events;
	const struct pt_strbuf *allocations; /* the bytes of that feature, or NULL */
};

/* The descriptor remains the caller's, and the events must outlive the writer. */
void writer_start(struct writer *w, int fd, const struct written_event *events, size_t nr_events);
/* Whole records, or their parts in order. */
void writer_add(struct writer *w, const void *bytes, size_t size);
void writer_add_record(struct writer *w, uint32_t type, uint16_t misc, const void *body,
		       size_t size);
int writer_finish(struct writer *w);

static inline void put_u32(struct pt_strbuf *buf, uint32_t value)
{
	pt_buf_add(buf, (const char *)&value, sizeof(value));
}

static inline void put_u64(struct pt_strbuf *buf, uint64_t value)
{
	pt_buf_add(buf, (const char *)&value, sizeof(value));
}

/* Text, ended and padded with NULs to whole words. */
void put_padded(struct pt_strbuf *buf, const char *text);

#endif
