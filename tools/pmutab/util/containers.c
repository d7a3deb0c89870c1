// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/containers.h"

int out_of_memory_status = EXIT_FAILURE;

#define FIRST_CAPACITY 4

void *must(void *allocation)
{
	if (allocation)
		return allocation;
	fputs("pmutab: out of memory\n", stderr);
	exit(out_of_memory_status);
}

void *zalloc(size_t count, size_t size)
{
	return must(calloc(count ? count : 1, size));
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	return must(text);
}

/* qsort() may not be given the NULL of an empty array. */
void sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count)
		qsort(array, count, size, compare);
}

void *array_grow(void *array, size_t count, size_t size)
{
	if (!count)
		array = must(reallocarray(array, FIRST_CAPACITY, size));
	else if (count >= FIRST_CAPACITY && !(count & (count - 1)))
		array = must(reallocarray(array, count, 2 * size));
	memset((char *)array + count * size, 0, size);
	return array;
}

const void *pool_add(struct pt_pool *pool, const void *bytes, size_t size)
{
	int number = pt_pool_add(pool, bytes, size);

	return number < 0 ? must(NULL) : pt_pool_at(pool, number);
}
