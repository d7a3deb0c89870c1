// SPDX-License-Identifier: LGPL-2.1-only
#include <limits.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

#define CHUNK_SIZE 4000
#define FIRST_CAPACITY 4

struct pt_chunk {
	struct pt_chunk *next;
	size_t size;
	max_align_t data[];
};

static void *no_memory(void)
{
	pt_set_error("out of memory");
	return NULL;
}

void *pt_alloc(struct pt_arena *arena, size_t nr, size_t size)
{
	struct pt_chunk *chunk = arena->chunks;
	size_t bytes;

	if (__builtin_mul_overflow(nr, size, &bytes) || bytes > SIZE_MAX / 2)
		return no_memory();
	bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	if (!chunk || bytes > chunk->size - arena->used) {
		size_t room = bytes > CHUNK_SIZE ? bytes : CHUNK_SIZE;

		chunk = calloc(1, sizeof(*chunk) + room);
		if (!chunk)
			return no_memory();
		chunk->next = arena->chunks;
		chunk->size = room;
		arena->chunks = chunk;
		arena->used = 0;
	}
	arena->used += bytes;
	return (char *)chunk->data + arena->used - bytes;
}

char *pt_strndup(struct pt_arena *arena, const char *text, size_t len)
{
	char *copy = pt_alloc(arena, len + 1, 1);

	return copy ? memcpy(copy, text, len) : NULL;
}

char *pt_strdup(struct pt_arena *arena, const char *text)
{
	return pt_strndup(arena, text, strlen(text));
}

char *pt_sprintf(struct pt_arena *arena, const char *fmt, ...)
{
	char *text, *copy;
	va_list args;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	if (len < 0)
		return no_memory();
	copy = pt_strndup(arena, text, len);
	free(text);
	return copy;
}

void pt_arena_free(struct pt_arena *arena)
{
	while (arena->chunks) {
		struct pt_chunk *chunk = arena->chunks;

		arena->chunks = chunk->next;
		free(chunk);
	}
}

/* The capacity is implied: the array is full whenever its length is a power of two. */
void *pt_append_item(void *array, int *nr, size_t size)
{
	int used = *nr;
	char *items;

	memcpy(&items, array, sizeof(items));
	if (!used || (used >= FIRST_CAPACITY && !(used & (used - 1)))) {
		if (used > INT_MAX / 2)
			return no_memory();
		items = reallocarray(items, used ? 2 * used : FIRST_CAPACITY, size);
		if (!items)
			return no_memory();
		memcpy(array, &items, sizeof(items));
	}
	*nr = used + 1;
	return memset(items + used * size, 0, size);
}
