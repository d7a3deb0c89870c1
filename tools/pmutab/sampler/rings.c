// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/syscall.h"
#include "base/sysroot.h"
#include "base/tasks.h"
#include "sampler/sampler.h"
#include "util/containers.h"

/* What perf_event_mlock_kb allows anyone by default, for each CPU. */
#define RING_SIZE (512 << 10)
/* Copies of the stack fill that in 60 ms, so more is tried first. */
#define LARGE_RING_SIZE (4 << 20)
#define MAX_RING_MEMORY (256 << 20)

struct threads {
	pid_t *ids;
	size_t count;
};

static int add_threads_of(struct rings *s, pid_t pid, struct threads *threads)
{
	pid_t *tids;
	int count = pt_list_threads(&s->arena, pid, &tids);

	for (int i = 0; i < count; i++)
		*APPEND(threads->ids, threads->count) = tids[i];
	return MIN(count, 0);
}

static int open_best_effort(struct perf_event_attr *attr, pid_t tid, int cpu, int group,
			    bool settled)
{
	for (;;) {
		int fd = pt_perf_open(attr, tid, cpu, group, 0);

		if (settled || (fd != -EINVAL && fd != -EOPNOTSUPP))
			return fd;
		if (attr->read_format & PERF_FORMAT_LOST) /* before Linux 6.0 */
			attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
		else if (attr->build_id) /* before Linux 5.12 */
			attr->build_id = 0;
		else if (attr->precise_ip > 1)
			attr->precise_ip--;
		else
			return fd;
	}
}

static int explain(int err, const struct written_event *event, pid_t tid)
{
	if (err == -EACCES || err == -EPERM || err == -ENOSYS)
		return pt_fail(err, "cannot open %s: %s", event->name, pt_perf_denial(err, tid));
	return pt_fail(err, "cannot open %s: %s", event->name, strerror(-err));
}

/* All the events on one CPU write to one ring. */
static int attach_to_ring(struct rings *s, int fd, int cpu_index)
{
	struct pollfd *owner = &s->polled[cpu_index + 1];
	void *ring;
	int err;

	if (s->rings[cpu_index]) {
		err = pt_perf_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner->fd);
		return err ? pt_fail(err, "cannot share a sample buffer: %s", strerror(-err)) : 0;
	}
	ring = mmap(NULL, s->ring_size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED) {
		pt_set_errno_error(
			"cannot map a sample buffer (see kernel.perf_event_mlock_kb and 'ulimit -l')");
		return -ENOMEM;
	}
	s->rings[cpu_index] = ring;
	*owner = (struct pollfd){ .fd = fd, .events = POLLIN };
	return 0;
}

static int open_on(struct rings *s, pid_t tid, int cpu_index)
{
	int cpu = s->cpus.cpus[cpu_index], leader = -1;

	for (size_t i = 0; i < s->sampling->count; i++) {
		const struct sampler *sampler = &s->sampling->samplers[i];
		struct written_event *event = &s->sampling->events[i];
		struct perf_event_attr asked = event->attr;
		int group = sampler->follows_leader ? leader : -1, fd;
		uint64_t *id;
		int err;

		if (sampler->cpus && !pt_cpulist_has(sampler->cpus, cpu))
			continue;
		fd = open_best_effort(&event->attr, tid, cpu, group, event->nr_ids);
		if (fd < 0 && fd != -ESRCH && sampler->may_be_imprecise && !event->nr_ids) {
			event->attr = asked;
			event->attr.precise_ip = 0;
			fd = open_best_effort(&event->attr, tid, cpu, group, false);
		}
		if (fd == -ESRCH) /* the thread has just ended */
			return 0;
		if (fd < 0)
			return explain(fd, event, tid);
		leader = sampler->follows_leader ? leader : fd;
		*APPEND(s->fds, s->nr_fds) = (struct descriptor){ fd, (int)i, cpu_index };
		id = APPEND(event->ids, event->nr_ids);
		pt_perf_ioctl(fd, PERF_EVENT_IOC_ID, (unsigned long)id);
		err = attach_to_ring(s, fd, cpu_index);
		if (err)
			return err;
	}
	return 0;
}

static int open_all(struct rings *s, const struct threads *threads)
{
	int err = workload_reserve_descriptors(
		(int)MIN(threads->count * s->cpus.nr * s->sampling->count, INT32_MAX));

	s->rings = zalloc(s->cpus.nr, sizeof(void *));
	s->polled = zalloc(s->cpus.nr + 1, sizeof(*s->polled));
	for (int i = 0; i <= s->cpus.nr; i++)
		s->polled[i].fd = -1;
	for (size_t i = 0; i < threads->count && !err; i++)
		for (int cpu = 0; cpu < s->cpus.nr && !err; cpu++)
			err = open_on(s, threads->ids[i], cpu);
	return err ?: s->nr_fds ? 0 : pt_fail(-ESRCH, "the process has ended");
}

static int open_sized(struct rings *s, struct sampling *sampling, const struct record_options *o,
		      pid_t child, size_t ring_size)
{
	struct threads threads = {};
	int err;

	*s = (struct rings){ .sampling = sampling,
			     .ring_size = MAX(ring_size, (size_t)getpagesize()) };
	err = pt_cpulist_online(&s->arena, NULL, &s->cpus);
	for (size_t i = 0; i < o->nr_pids && !err; i++)
		err = add_threads_of(s, o->pids[i], &threads);
	if (!o->nr_pids)
		*APPEND(threads.ids, threads.count) = o->system_wide ? -1 : child;
	for (size_t i = 0; i < sampling->count; i++) {
		struct perf_event_attr *attr = &sampling->events[i].attr;

		attr->read_format |= PERF_FORMAT_LOST;
		attr->inherit = !o->system_wide;
		/* A group runs when its leader does. */
		attr->disabled = !sampling->samplers[i].follows_leader;
		attr->enable_on_exec = attr->disabled && !o->system_wide && !o->nr_pids;
	}
	if (!err)
		err = open_all(s, &threads);
	/* The attrs go into the file, and an older perf refuses a format that it does not know. */
	for (size_t i = 0; i < sampling->count; i++)
		sampling->events[i].attr.read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	free(threads.ids);
	return err;
}

int rings_open(struct rings *s, struct sampling *sampling, const struct record_options *o,
	       pid_t child)
{
	size_t size = o->stack_size ? LARGE_RING_SIZE : RING_SIZE;

	while (size > RING_SIZE && size * sysconf(_SC_NPROCESSORS_ONLN) > MAX_RING_MEMORY)
		size /= 2;
	for (;; size /= 2) {
		int err = open_sized(s, sampling, o, child, size);

		if (err != -ENOMEM || size == RING_SIZE)
			return err;
		rings_close(s);
		for (size_t i = 0; i < sampling->count; i++)
			sampling->events[i].nr_ids = 0;
	}
}

static void control_all(struct rings *s, unsigned long request)
{
	for (size_t i = 0; i < s->nr_fds; i++)
		pt_perf_ioctl(s->fds[i].fd, request, 0);
}

void rings_enable(struct rings *s)
{
	control_all(s, PERF_EVENT_IOC_ENABLE);
}

void rings_switch(struct rings *s, int event, bool on)
{
	for (size_t i = 0; i < s->nr_fds; i++)
		if (s->fds[i].event == event)
			pt_perf_ioctl(s->fds[i].fd,
				      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* Records are whole words, so a word never wraps around the ring's end. */
static const void *ring_word(const struct rings *s, const char *data, uint64_t position)
{
	return data + (position & (s->ring_size - 1));
}

static void count_records(struct rings *s, const char *data, uint64_t tail, uint64_t head)
{
	while (tail < head) {
		const struct perf_event_header *header = ring_word(s, data, tail);

		if (header->type == PERF_RECORD_SAMPLE)
			s->samples++;
		else if (header->type == PERF_RECORD_LOST)
			s->overflowed += *(const uint64_t *)ring_word(s, data, tail + 16);
		else if (header->type == PERF_RECORD_LOST_SAMPLES)
			s->discarded += *(const uint64_t *)ring_word(s, data, tail + 8);
		tail += header->size;
	}
}

static bool drain_ring(struct rings *s, struct perf_event_mmap_page *ring, struct writer *w)
{
	const char *data = (const char *)ring + getpagesize();
	uint64_t head = *(volatile __u64 *)&ring->data_head, tail = ring->data_tail;
	size_t start = tail & (s->ring_size - 1), size = head - tail;
	size_t before_wrap = MIN(size, s->ring_size - start);

	/* Pairs with the kernel's barrier between writing records and moving the head. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	count_records(s, data, tail, head);
	writer_add(w, data + start, before_wrap);
	writer_add(w, data, size - before_wrap);
	/* The records must be read before the kernel may overwrite them. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	ring->data_tail = head;
	return size;
}

void rings_drain(struct rings *s, struct writer *w)
{
	bool any = false;

	for (int i = 0; i < s->cpus.nr; i++) {
		if (s->rings[i])
			any |= drain_ring(s, s->rings[i], w);
		/* Its thread has ended, though others still write to the ring. */
		if (s->polled[i + 1].revents & (POLLHUP | POLLERR))
			s->polled[i + 1].fd = -1;
	}
	if (any)
		writer_add_record(w, RECORD_FINISHED_ROUND, 0, NULL, 0);
}

struct reading {
	uint64_t count, enabled, running, id, lost;
};

/* The kernel tells of a full ring in front of the next record that fits, and none may come. */
static void add_untold_loss(struct rings *s, struct writer *w, const struct reading *readings)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < s->nr_fds; i++)
		lost += readings[i].lost;
	if (lost > s->overflowed) {
		describe_loss(w, lost - s->overflowed);
		s->overflowed = lost;
	}
}

/*
 * An event on one CPU counts as enabled while its thread runs on another. So the time that it
 * could have run is taken from a software event on the same CPU, which never has to take turns.
 */
static void add_total(struct rings *s, struct writer *w, const struct reading *readings, int event,
		      int reference)
{
	const struct pt_cpulist *cpus = s->sampling->samplers[event].cpus;
	struct reading total = {};

	for (size_t i = 0; i < s->nr_fds; i++) {
		const struct descriptor *d = &s->fds[i];

		if (d->event == reference &&
		    (!cpus || pt_cpulist_has(cpus, s->cpus.cpus[d->cpu_index])))
			total.enabled += readings[i].running;
		if (d->event == event) {
			total.count += readings[i].count;
			total.running += readings[i].running;
			total.id = readings[i].id;
		}
	}
	/* The events are started and stopped one by one. */
	if (total.running > total.enabled - total.enabled / 100)
		total.enabled = total.running;
	if (total.id)
		describe_total(w, total.id, total.count, total.enabled, total.running);
}

static void add_totals(struct rings *s, struct writer *w)
{
	struct reading *readings = zalloc(s->nr_fds, sizeof(*readings));
	int reference = -1;

	for (size_t i = 0; i < s->nr_fds; i++)
		if (read(s->fds[i].fd, &readings[i], sizeof(*readings)) < 0)
			readings[i] = (struct reading){};
	add_untold_loss(s, w, readings);
	for (int i = 0; i < (int)s->sampling->count; i++)
		if (s->sampling->events[i].attr.type == PERF_TYPE_SOFTWARE)
			reference = i;
	for (int i = 0; i < (int)s->sampling->count && reference >= 0; i++)
		add_total(s, w, readings, i,
			  s->sampling->events[i].attr.type == PERF_TYPE_SOFTWARE ? i : reference);
	free(readings);
}

void rings_stop(struct rings *s, struct writer *w)
{
	control_all(s, PERF_EVENT_IOC_DISABLE);
	rings_drain(s, w);
	add_totals(s, w);
}

void rings_close(struct rings *s)
{
	for (int i = 0; i < s->cpus.nr && s->rings; i++)
		if (s->rings[i])
			munmap(s->rings[i], s->ring_size + getpagesize());
	for (size_t i = 0; i < s->nr_fds; i++)
		close(s->fds[i].fd);
	free(s->fds);
	free(s->rings);
	free(s->polled);
	pt_arena_free(&s->arena);
	*s = (struct rings){};
}
