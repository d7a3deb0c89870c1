// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples are weighed, not just noted: a main thread that reads two counters once
 * must not turn a million falsely shared updates into true sharing.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/analysis/verdict.h"

#define MAX_OFFSETS (2 * MAX_LINE_SIZE)
/* Under one part in this many is too little to change a verdict. */
#define NEGLIGIBLE 20
/* With fewer samples each, a thread's absence from an offset may be chance. */
#define SAMPLES_TO_SHOW_ABSENCE 4
/* A thread that has fewer timer samples at some bytes may be their only user by chance. */
#define TIMER_SAMPLES_TO_OWN 8
/* Taking a lock fetches its line, so guarded bytes cannot cost this many times the lock. */
#define TIMES_THE_LOCK 4
/* How long after its last sample a thread is taken to go on using a line. */
#define LINGER_NS 100000000ULL

/* One thread's use of the line. */
struct user {
	const struct touch *touches;
	size_t nr_touches;
	uint64_t from, until;
	uint64_t at_lock; /* its samples at a lock that others take too */
};

struct share {
	uint64_t samples, writes;
};

/* The accesses that include one byte. */
struct cell {
	struct share all;
	uint64_t starting; /* the samples that start at this byte, so that each is weighed once */
	uint64_t busiest; /* the samples of the thread that has most */
	const struct user *owner;
	uint32_t size; /* of the widest access that starts here */
	size_t nr_users;
	bool outside_libc, exchanges, in_mutex;
};

struct court {
	const struct judging *how;
	struct verdict verdict;
	uint64_t heaviest_pair, nil_check_weight;
	uint64_t bystanding; /* the samples of threads that use no written byte */
};

static uint64_t writes_of(const struct court *court, const struct touch *touch)
{
	return court->how->infer_writes ? touch->transfers : touch->writes;
}

static bool covers(const struct touch *touch, uint32_t offset)
{
	return !touch->only_nil_checks && offset - touch->key.offset < MAX(touch->key.size, 1);
}

static struct share share_at(const struct court *court, const struct user *user, uint32_t offset)
{
	struct share share = {};

	for (size_t i = 0; i < user->nr_touches; i++) {
		if (covers(&user->touches[i], offset)) {
			share.samples += user->touches[i].samples;
			share.writes += writes_of(court, &user->touches[i]);
		}
	}
	return share;
}

static void survey(const struct court *court, const struct user *users, size_t count,
		   uint32_t offset, struct cell *cell)
{
	for (size_t i = 0; i < count; i++) {
		struct share share = share_at(court, &users[i], offset);

		cell->all.samples += share.samples;
		cell->all.writes += share.writes;
		cell->nr_users += share.samples > 0;
		if (share.samples > cell->busiest) {
			cell->busiest = share.samples;
			cell->owner = &users[i];
		}
	}
}

static bool has_one_owner(const struct cell *cell)
{
	return (cell->all.samples - cell->busiest) * NEGLIGIBLE < cell->all.samples;
}

static bool is_used_without_lock(const struct cell *cell)
{
	return cell->all.writes && has_one_owner(cell) &&
	       cell->busiest > TIMES_THE_LOCK * cell->owner->at_lock;
}

/* Whether this thread's use of other bytes disturbs the cell's users for nothing. */
static bool is_rival(const struct court *court, const struct user *user, const struct cell *cell,
		     uint32_t offset)
{
	/* What the takers of a lock use beside it is what it guards, however seldom it is seen. */
	if (user->at_lock && cell->owner->at_lock && !is_used_without_lock(cell))
		return false;
	if (court->how->timer && cell->all.samples < TIMER_SAMPLES_TO_OWN)
		return false;
	if (has_one_owner(cell))
		return user != cell->owner;
	if (!cell->all.writes)
		return true;
	return cell->all.samples >= SAMPLES_TO_SHOW_ABSENCE * cell->nr_users &&
	       !share_at(court, user, offset).samples;
}

/*
 * A reader waits for what another thread publishes, but the stores do not wait, so the reader has
 * nearly all the samples. If it follows the writer's other bytes too, as under a seqlock, padding
 * would only give it two lines to fetch.
 */
static bool is_published_with(const struct court *court, const struct user *writer,
			      const struct touch *touch, const struct cell *cell, uint32_t offset)
{
	return court->how->timer && has_one_owner(cell) &&
	       !share_at(court, cell->owner, offset).writes &&
	       share_at(court, writer, offset).writes &&
	       share_at(court, cell->owner, touch->key.offset).samples * NEGLIGIBLE >=
		       cell->busiest;
}

static void note_pair(struct court *court, uint64_t weight, uint32_t a, uint32_t b)
{
	if (weight <= court->heaviest_pair)
		return;
	court->heaviest_pair = weight;
	court->verdict.apart[0] = MIN(a, b);
	court->verdict.apart[1] = MAX(a, b);
}

static void weigh_cell(struct court *court, const struct user *users, size_t count,
		       const struct cell *cell, uint32_t offset)
{
	uint64_t rivalry = 0;

	if (cell->all.writes && has_one_owner(cell))
		court->verdict.true_weight += 2 * (cell->all.samples - cell->busiest);
	else if (cell->all.writes)
		court->verdict.true_weight += cell->starting;

	for (const struct user *user = users; user < users + count; user++) {
		if (!is_rival(court, user, cell, offset))
			continue;
		for (size_t i = 0; i < user->nr_touches; i++) {
			const struct touch *touch = &user->touches[i];
			uint64_t weight =
				cell->all.writes ? touch->samples : writes_of(court, touch);

			if (touch->only_nil_checks) {
				rivalry += weight;
				court->nil_check_weight += MIN(weight, cell->starting);
				continue;
			}
			if (covers(touch, offset) || touch->key.offset - offset < cell->size ||
			    is_published_with(court, user, touch, cell, offset))
				continue;
			rivalry += weight;
			note_pair(court, MIN(weight, cell->starting), offset, touch->key.offset);
		}
	}
	court->verdict.false_weight += MIN(cell->starting, rivalry);
}

static bool owns_a_cell(const struct user *user, const struct cell *cells)
{
	for (size_t i = 0; i < user->nr_touches; i++) {
		const struct cell *cell = &cells[user->touches[i].key.offset];

		if (cell->owner == user && cell->all.writes && has_one_owner(cell))
			return true;
	}
	return false;
}

/* A mutex may straddle two lines, and then the second holds only bytes that are read. */
static bool is_shared_mutex(const struct cell *cell)
{
	return cell->in_mutex && cell->nr_users > 1;
}

/* Bytes that several threads write, all from the C library. */
static bool holds_a_lock(const struct cell *cells)
{
	for (const struct cell *cell = cells; cell < cells + MAX_OFFSETS; cell++)
		if (is_shared_mutex(cell) ||
		    (cell->nr_users > 1 && cell->all.writes && !cell->outside_libc))
			return true;
	return false;
}

static void mark_lock_takers(const struct court *court, struct user *users, size_t count,
			     const struct cell *cells)
{
	for (uint32_t offset = 0; offset < MAX_OFFSETS; offset++) {
		const struct cell *cell = &cells[offset];
		bool is_lock_word = cell->all.writes && (!cell->outside_libc || cell->exchanges);

		if (!cell->starting || has_one_owner(cell) || !(is_lock_word || cell->in_mutex))
			continue;
		for (size_t i = 0; i < count; i++)
			users[i].at_lock += share_at(court, &users[i], offset).samples;
	}
}

static uint64_t bystanding_samples(const struct user *user, const struct cell *cells)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < user->nr_touches; i++) {
		if (cells[user->touches[i].key.offset].all.writes)
			return 0;
		samples += user->touches[i].samples;
	}
	return samples;
}

static void lay_out(const struct court *court, const struct user *users, size_t count,
		    struct cell *cells)
{
	for (const struct user *user = users; user < users + count; user++) {
		for (size_t i = 0; i < user->nr_touches; i++) {
			const struct touch *touch = &user->touches[i];
			struct cell *cell = &cells[touch->key.offset];

			if (touch->only_nil_checks)
				continue;
			cell->starting += touch->samples;
			cell->size = MAX(cell->size, touch->key.size);
			cell->outside_libc |= !touch->in_libc;
			cell->in_mutex |= touch->in_mutex;
			cell->exchanges |= touch->exchanges;
		}
	}
	for (uint32_t offset = 0; offset < MAX_OFFSETS; offset++)
		if (cells[offset].starting)
			survey(court, users, count, offset, &cells[offset]);
}

/* Weighs threads that used the line at the same time. */
static void weigh_group(struct court *court, struct user *users, size_t count)
{
	struct cell cells[MAX_OFFSETS] = {};
	size_t nr_owners = 0;
	bool has_lock;

	lay_out(court, users, count, cells);
	has_lock = holds_a_lock(cells);
	if (court->how->timer)
		mark_lock_takers(court, users, count, cells);
	for (uint32_t offset = 0; offset < MAX_OFFSETS; offset++) {
		const struct cell *cell = &cells[offset];

		/* A mutex's kind is only read, but no padding can part it from the rest. */
		if (has_lock && !cell->outside_libc && !cell->all.writes)
			court->verdict.true_weight += cell->starting;
		else if (cell->starting)
			weigh_cell(court, users, count, cell, offset);
	}
	for (size_t i = 0; i < count; i++) {
		nr_owners += owns_a_cell(&users[i], cells);
		court->bystanding += bystanding_samples(&users[i], cells);
	}
	court->verdict.nr_owners = MAX(court->verdict.nr_owners, nr_owners);
	court->verdict.nr_threads += count;
}

static struct user make_user(const struct judging *how, const struct touch *touches, size_t limit)
{
	struct user user = { .touches = touches, .from = UNKNOWN_TIME };
	uint64_t last = 0;

	for (; user.nr_touches < limit; user.nr_touches++) {
		const struct touch *touch = &touches[user.nr_touches];

		if (touch->key.thread != touches->key.thread)
			break;
		user.from = MIN(user.from, touch->first);
		last = MAX(last, touch->last);
	}
	user.until = tasks_thread_end(how->tasks, touches->key.thread, last);
	if (!how->moved && user.until - last > LINGER_NS)
		user.until = last + LINGER_NS;
	return user;
}

static int compare_users(const void *left, const void *right)
{
	const struct user *a = left, *b = right;

	return COMPARE(a->from, b->from) ?: COMPARE(a->touches, b->touches);
}

enum sharing sharing_by_weight(uint64_t false_weight, uint64_t true_weight)
{
	uint64_t weight = false_weight + true_weight;

	if (!weight)
		return SHARING_NONE;
	if (true_weight * NEGLIGIBLE < weight)
		return SHARING_FALSE;
	return false_weight * NEGLIGIBLE < weight ? SHARING_TRUE : SHARING_MIXED;
}

struct verdict judge(const struct touch *touches, size_t count, const struct judging *how)
{
	struct court court = { .how = how, .verdict.writes_inferred = how->infer_writes };
	struct user *users = zalloc(count, sizeof(*users));
	size_t nr_users = 0;

	for (size_t at = 0; at < count; at += users[nr_users++].nr_touches)
		users[nr_users] = make_user(how, touches + at, count - at);

	/* A thread that inherits a finished thread's stack or slot does not share with it. */
	sort(users, nr_users, sizeof(*users), compare_users);
	for (size_t first = 0, end = 0; first < nr_users; first = end) {
		uint64_t until = users[first].until;

		for (end = first + 1; end < nr_users && users[end].from <= until; end++)
			until = MAX(until, users[end].until);
		if (end - first > 1)
			weigh_group(&court, users + first, end - first);
	}
	free(users);
	court.verdict.sharing =
		sharing_by_weight(court.verdict.false_weight, court.verdict.true_weight);
	court.verdict.by_nil_checks =
		court.nil_check_weight * NEGLIGIBLE > court.verdict.false_weight;
	/* Padding frees such readers altogether, whatever the writers do to each other. */
	if (court.verdict.sharing == SHARING_MIXED &&
	    court.bystanding * 2 >= court.verdict.false_weight) {
		court.verdict.sharing = SHARING_FALSE;
		court.verdict.writers_share = true;
	}
	return court.verdict;
}
