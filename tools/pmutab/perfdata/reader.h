/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a perf.data file, pipe or directory, any number of times, in bounded memory. */
#ifndef PMUTAB_PERFDATA_READER_H
#define PMUTAB_PERFDATA_READER_H

#include <time.h>

#include "perfdata/machine.h"
#include "perfdata/sample.h"

/* A stretch of records. "perf record --threads" writes one for each of its threads. */
struct part {
	int fd;
	uint64_t start, end;
};

/* What an event's attr says about what it samples. */
struct recorded_event {
	uint32_t type;
	uint64_t config;
	uint64_t period; /* or frequency */
	uint64_t user_regs; /* a bit for each that a sample holds */
	bool by_frequency, user_only, kernel_only, precise, inherits;
};

struct reader {
	struct machine machine;
	struct timespec written;
	bool truncated;
	bool has_spe_trace;
	bool timer; /* addresses were decoded from timer samples */

	bool swap;
	bool described; /* a whole pass has been made, so every event and feature is known */
	struct layout *layouts;
	struct recorded_event *events; /* one for each layout */
	size_t nr_layouts;
	bool layouts_differ;
	struct pt_hash ids;
	struct part *parts;
	size_t nr_parts, next_part;
	struct stream stream;
};

/* "-" is standard input. Call reader_close() whatever the result. */
int reader_open(struct reader *r, const char *path);
/* The same, for a file that is open. The descriptor remains the caller's. */
int reader_open_fd(struct reader *r, int fd);
void reader_close(struct reader *r);

void reader_rewind(struct reader *r);
/* These return 1 for a record or sample, 0 at the end, or a negative errno. */
int reader_next(struct reader *r, struct record *record);
int reader_next_sample(struct reader *r, struct sample *sample);

/* The index of the event with this id. Records that perf made up itself belong to the first. */
size_t reader_event_index(const struct reader *r, uint64_t id);
int reader_parse_sample(struct reader *r, const struct record *record, struct sample *sample);
/* Takes the trailer off a record that is not a sample, and returns its time. */
uint64_t reader_record_time(const struct reader *r, struct record *record);

/* Opens a nameless file in $TMPDIR. */
int open_scratch_file(void);
int write_fully(int fd, const void *bytes, size_t size);

#endif
