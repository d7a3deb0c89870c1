// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/base.h"
#include "perfdata/stream.h"
#include "util/containers.h"

/* Holds the largest record, and stays in the second-level cache. */
#define WINDOW_SIZE ((size_t)128 << 10)
/* Four thousand times the largest compressed record. */
#define MAX_INFLATED_SIZE (256 << 20)

void stream_start(struct stream *s, int fd, uint64_t start, uint64_t end, bool swap)
{
	stream_free(s);
	*s = (struct stream){ .fd = fd, .swap = swap, .next = start, .end = end };
	s->plain.bytes = must(malloc(WINDOW_SIZE));
}

void stream_free(struct stream *s)
{
	free(s->plain.bytes);
	free(s->inflated.bytes);
	ZSTD_freeDStream(s->zstd);
	memset(s, 0, sizeof(*s));
}

uint64_t stream_position(const struct stream *s)
{
	return s->next - (s->plain.end - s->plain.start);
}

static int bad_record(const struct stream *s, const char *what)
{
	return pt_fail(-EBADMSG, "corrupt near byte %" PRIu64 ": %s", stream_position(s), what);
}

/* Returns 1 if the window held a whole record. */
static inline int pop_record(struct stream *s, struct window *w, struct record *record)
{
	struct cursor c = { w->bytes + w->start, w->end - w->start, s->swap, false };
	const size_t header_size = sizeof(struct perf_event_header);
	size_t size;

	if (c.left < header_size)
		return 0;
	record->type = take_u32(&c);
	record->misc = take_u16(&c);
	size = take_u16(&c);
	if (size < header_size)
		return bad_record(s, "a record is smaller than its header");
	if (size - header_size > c.left)
		return 0;
	record->body = (struct cursor){ c.at, size - header_size, s->swap, false };
	w->start += size;
	return 1;
}

void stream_skip_samples(struct stream *s)
{
	struct window *w = &s->plain;
	struct cursor c = { w->bytes + w->start, w->end - w->start, s->swap, false };
	const size_t header_size = sizeof(struct perf_event_header);

	/* Decompressed records may come before these. */
	while (!s->zstd && take_u32(&c) == PERF_RECORD_SAMPLE) {
		size_t size;

		take_u16(&c);
		size = take_u16(&c);
		if (size < header_size || !take(&c, size - header_size))
			break;
		w->start += size;
	}
}

static void compact(struct window *w)
{
	memmove(w->bytes, w->bytes + w->start, w->end - w->start);
	w->end -= w->start;
	w->start = 0;
}

/* Returns 1 if there was more to read. */
static int refill(struct stream *s)
{
	struct window *w = &s->plain;
	ssize_t got;

	compact(w);
	got = pread(s->fd, w->bytes + w->end, MIN(WINDOW_SIZE - w->end, s->end - s->next),
		    (off_t)s->next);
	if (got < 0)
		return pt_fail_errno("cannot read");
	if (!got && (w->end || s->inflated.end > s->inflated.start))
		s->truncated = true;
	w->end += got;
	s->next += got;
	return got > 0;
}

static int inflate_some(struct stream *s)
{
	struct window *w = &s->inflated;
	ZSTD_outBuffer out = { w->bytes, WINDOW_SIZE, w->end - w->start };
	size_t result;

	compact(w);
	result = ZSTD_decompressStream(s->zstd, &out, &s->deflated);
	if (ZSTD_isError(result))
		return bad_record(s, ZSTD_getErrorName(result));
	s->inflated_size += out.pos - w->end;
	if (s->inflated_size > MAX_INFLATED_SIZE)
		return bad_record(s, "a compressed record expands to more than 256 MiB");
	w->end = out.pos;
	s->inflating = s->deflated.pos < s->deflated.size || (result && out.pos == out.size);
	return 0;
}

/* All compressed records form one zstd stream, and a record inside may span two of them. */
static int start_inflating(struct stream *s, struct record *record)
{
	struct cursor data = record->body;

	if (record->type == RECORD_COMPRESSED2)
		data = take_cursor(&record->body, take_u64(&record->body));
	if (data.overrun || record->body.overrun)
		return bad_record(s, "compressed data is larger than its record");
	if (!s->zstd) {
		s->zstd = must(ZSTD_createDStream());
		s->inflated.bytes = must(malloc(WINDOW_SIZE));
	}
	s->deflated.src = data.at;
	s->deflated.size = data.left;
	s->deflated.pos = 0;
	s->inflating = data.left > 0;
	s->inflated_size = 0;
	return 0;
}

/* Passes over data that follows a record and is not counted in its size. */
static void skip_payload(struct stream *s, uint64_t size)
{
	uint64_t buffered = MIN(size, s->plain.end - s->plain.start);

	s->plain.start += buffered;
	size -= buffered;
	if (size > s->end - s->next) {
		size = s->end - s->next;
		s->truncated = true;
	}
	s->next += size;
}

static int next_inflated(struct stream *s, struct record *record)
{
	for (;;) {
		int ret = pop_record(s, &s->inflated, record);

		if (ret || !s->inflating)
			return ret;
		ret = inflate_some(s);
		if (ret)
			return ret;
	}
}

int stream_next(struct stream *s, struct record *record)
{
	for (;;) {
		int ret = s->zstd ? next_inflated(s, record) : 0;

		if (ret)
			return ret;
		while (!(ret = pop_record(s, &s->plain, record))) {
			ret = refill(s);
			if (ret <= 0)
				return ret;
		}
		if (ret < 0 || record->type < RECORD_ATTR)
			return ret;

		if (record->type == RECORD_AUXTRACE) {
			struct cursor body = record->body;

			s->payload.offset = stream_position(s);
			skip_payload(s, take_u64(&body));
			s->payload.size = stream_position(s) - s->payload.offset;
			return 1;
		}
		if (record->type == RECORD_TRACING_DATA)
			skip_payload(s, roundup((uint64_t)take_u32(&record->body), 8));
		else if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
			ret = start_inflating(s, record);
		else
			return 1;
		if (ret < 0)
			return ret;
	}
}
