/* SPDX-License-Identifier: LGPL-2.1-only */
/* Memory that is freed all at once, and growing arrays. */
#ifndef PT_ARENA_H
#define PT_ARENA_H

#include "base/base.h"

/* A zeroed arena is empty. Allocations are zeroed; a failed one gives NULL and the message. */
struct pt_arena {
	struct pt_chunk *chunks;
	size_t used;
};

void *pt_alloc(struct pt_arena *arena, size_t nr, size_t size);
char *pt_strndup(struct pt_arena *arena, const char *text, size_t len);
char *pt_strdup(struct pt_arena *arena, const char *text);
__printf(2, 3) char *pt_sprintf(struct pt_arena *arena, const char *fmt, ...);
void pt_arena_free(struct pt_arena *arena);

/*
 * Appends a zeroed item to a malloc()ed array that only this has grown, and gives its address or
 * NULL. Earlier items may move. @nr is an int.
 */
#define pt_append(array, nr) ((typeof(*(array)))pt_append_item((array), (nr), sizeof(**(array))))
void *pt_append_item(void *array, int *nr, size_t size);

#endif /* PT_ARENA_H */
