/* SPDX-License-Identifier: LGPL-2.1-only */
/* The quickest snapshot of the counters that a thread has opened on itself. */
#ifndef PT_READER_H
#define PT_READER_H

#include <sys/syscall.h>
#include <unistd.h>

#include "counters/counters.h"
#include "counters/userpage.h"

struct pt_reader_group {
	struct pt_pages *pages; /* NULL if only read() will do */
	size_t size; /* in bytes, of its part of a snapshot */
	int fd;
};

/* A snapshot is what each group's read() gives, one after another. */
struct pt_reader {
	struct pt_reader_group *groups, *end;
	int nr_words; /* at least 1 */
};

/* Marks the plan's events for user-space reads where the kernel wants that. Before scheduling. */
void pt_plan_allow_user_reads(struct pt_plan *plan);

/* With counters that are not open, every read fails. */
int pt_reader_init(struct pt_reader *reader, struct pt_arena *arena,
		   const struct pt_counters *counters);
/* Maps the groups that can be read in user space, and tells whether there is one. */
bool pt_reader_map(struct pt_reader *reader, struct pt_arena *arena,
		   const struct pt_counters *counters);
/* Not in a forked child, which has none of the mappings. */
void pt_reader_unmap(struct pt_reader *reader);

/* Copies a snapshot, or a difference of two, to each group's @now. */
void pt_reader_unpack(struct pt_counters *counters, const uint64_t *words);

/* Gives false if only read() will do this time. */
bool pt_reader_read_pages(struct pt_pages *pages, uint64_t *words);

/* Gives the number of system calls that it took, or -1. */
pt_inline int pt_reader_read(const struct pt_reader *reader, uint64_t *words, bool own_thread)
{
	int calls = 0;

	for (const struct pt_reader_group *group = reader->groups; group != reader->end; group++) {
		if (!own_thread || !group->pages || !pt_reader_read_pages(group->pages, words)) {
			/* Unlike read(), this is no cancellation point. */
			if (syscall(SYS_read, group->fd, words, group->size) != (long)group->size)
				return -1;
			calls++;
		}
		words += group->size / sizeof(*words);
	}
	return calls;
}

#endif /* PT_READER_H */
