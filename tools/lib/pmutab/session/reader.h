/* SPDX-License-Identifier: LGPL-2.1-only */
/* The quickest snapshot of the counters that a thread has opened on itself. */
#ifndef PT_READER_H
#define PT_READER_H

#include <sys/syscall.h>
#include <unistd.h>

#include "session/guard.h"
#include "session/userpage.h"

struct pt_reader_group {
	struct pt_pages *pages; /* NULL if only read() will do */
	size_t size; /* in bytes, of its part of a snapshot */
	const int *fd;
};

/* A snapshot is what each group's read() gives, one after another. */
struct pt_reader {
	struct pt_reader_group *groups, *end;
	struct pt_counters *counters;
	int nr_words; /* at least 1 */
};

/* With counters that are not open, every read fails. */
int pt_reader_init(struct pt_reader *reader, struct pt_arena *arena, struct pt_counters *counters);
/* Maps the groups that can be read in user space, and tells whether there is one. */
bool pt_reader_map(struct pt_reader *reader, struct pt_arena *arena,
		   const struct pt_counters *counters);
/* Not in a forked child, which has none of the mappings. */
void pt_reader_unmap(struct pt_reader *reader);

/* Copies a snapshot, or a difference of two, to each group's @now. */
void pt_reader_unpack(struct pt_counters *counters, const uint64_t *words);

/* Gives false if only read() will do this time. */
bool pt_reader_read_pages(struct pt_pages *pages, uint64_t *words);

pt_inline bool pt_reader_read_group(const struct pt_reader *reader,
				    const struct pt_reader_group *group, uint64_t *words,
				    uint64_t now)
{
	if (!now || now >= reader->counters->trusted_until)
		pt_guard_check(reader->counters, now);
	/* Unlike read(), this is no cancellation point. */
	return syscall(SYS_read, *group->fd, words, group->size) == (long)group->size &&
	       (PT_READ_COUNTS + words[PT_READ_NR]) * sizeof(*words) == group->size;
}

/* Gives the number of groups that took a system call, or -1. @now is pt_now(), or 0 if unknown. */
pt_inline int pt_reader_read(const struct pt_reader *reader, uint64_t *words, bool own_thread,
			     uint64_t now)
{
	int calls = 0;

	for (const struct pt_reader_group *group = reader->groups; group != reader->end; group++) {
		if (!own_thread || !group->pages || !pt_reader_read_pages(group->pages, words)) {
			if (!pt_reader_read_group(reader, group, words, now))
				return -1;
			calls++;
		}
		words += group->size / sizeof(*words);
	}
	return calls;
}

#endif /* PT_READER_H */
