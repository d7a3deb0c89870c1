/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads untrusted bytes of either order. Past the end, reads give zero and set overrun. */
#ifndef PMUTAB_PERFDATA_CURSOR_H
#define PMUTAB_PERFDATA_CURSOR_H

#include <byteswap.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at;
	size_t left;
	bool swap;
	bool overrun;
};

static inline const uint8_t *take(struct cursor *c, uint64_t size)
{
	const uint8_t *start = c->at;

	if (__builtin_expect(size > c->left, 0)) {
		c->overrun = true;
		c->left = 0;
		return NULL;
	}
	c->at += size;
	c->left -= size;
	return start;
}

static inline const uint8_t *take_array(struct cursor *c, uint64_t count, uint64_t size)
{
	uint64_t total;

	return take(c, __builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
}

static inline void take_into(struct cursor *c, void *value, size_t size)
{
	if (__builtin_expect(size <= c->left, 1))
		memcpy(value, c->at, size);
	take(c, size);
}

static inline uint16_t take_u16(struct cursor *c)
{
	uint16_t value = 0;

	take_into(c, &value, sizeof(value));
	return c->swap ? bswap_16(value) : value;
}

static inline uint32_t take_u32(struct cursor *c)
{
	uint32_t value = 0;

	take_into(c, &value, sizeof(value));
	return c->swap ? bswap_32(value) : value;
}

static inline uint64_t take_u64(struct cursor *c)
{
	uint64_t value = 0;

	take_into(c, &value, sizeof(value));
	return c->swap ? bswap_64(value) : value;
}

/* Splits off the next bytes as a cursor of their own. */
static inline struct cursor take_cursor(struct cursor *c, uint64_t size)
{
	const uint8_t *start = take(c, size);

	return (struct cursor){ start, start ? size : 0, c->swap, !start };
}

/* The length of the text at the cursor, which need not end in a NUL. */
static inline size_t text_length(const struct cursor *c)
{
	return c->left ? strnlen((const char *)c->at, c->left) : 0;
}

#endif
