// SPDX-License-Identifier: GPL-2.0-only
#include <libgen.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/syscall.h"
#include "c2c/record/heap.h"
#include "c2c/recording.h"
#include "perfdata/writer.h"
#include "util/containers.h"

#define SHIM_NAME "pmutab-c2c-shim.so"
#define FIRST_ALLOWANCE 128
#define NS_PER_ALLOWANCE (50 * PT_NSEC_PER_MSEC)
/* Readers refuse a section of more than 32 MiB. */
_Static_assert(sizeof(struct allocation_log) < 32 << 20, "the log is too large");

static void prepend(const char *variable, const char *item)
{
	const char *old = getenv(variable);
	char *value = format("%s%s%s", item, old && *old ? ":" : "", old ?: "");

	setenv(variable, value, 1);
	free(value);
}

static int create_log(struct heap_watch *w)
{
	void *map = MAP_FAILED;
	char *path;

	w->fd = memfd_create("pmutab-allocations", MFD_CLOEXEC);
	if (w->fd >= 0 && !ftruncate(w->fd, sizeof(*w->log)))
		map = mmap(NULL, sizeof(*w->log), PROT_READ | PROT_WRITE, MAP_SHARED, w->fd, 0);
	if (map == MAP_FAILED)
		return pt_fail_errno("cannot make a log of allocations");
	w->log = map;
	w->log->allowance = FIRST_ALLOWANCE;
	w->started = pt_now();
	path = format("/proc/%d/fd/%d", getpid(), w->fd);
	setenv(LOG_VARIABLE, path, 1);
	free(path);
	return 0;
}

int heap_watch_start(struct heap_watch *w)
{
	char *self = realpath("/proc/self/exe", NULL);
	char *shim = format("%s/" SHIM_NAME, self ? dirname(self) : ".");
	int err;

	if (access(shim, R_OK))
		err = pt_fail_errno("cannot read %s", shim);
	else if (strpbrk(shim, " :"))
		err = pt_fail(-EINVAL, "LD_PRELOAD cannot hold the space or colon in %s", shim);
	else
		err = create_log(w);
	if (!err) {
		/* First, so that it is in front of an allocator that the user preloads. */
		prepend("LD_PRELOAD", shim);
		/* AddressSanitizer would refuse to start behind it. */
		prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
	}
	free(shim);
	free(self);
	return err;
}

void heap_watch_tick(struct heap_watch *w)
{
	uint32_t allowance = FIRST_ALLOWANCE + (pt_now() - w->started) / NS_PER_ALLOWANCE;

	if (w->log && w->log->allowance != allowance)
		__atomic_store_n(&w->log->allowance, allowance, __ATOMIC_RELAXED);
}

const struct pt_strbuf *heap_watch_feature(struct heap_watch *w)
{
	struct pt_strbuf *buf = &w->feature;

	if (!w->log)
		return NULL;
	put_u64(buf, ALLOCATIONS_MAGIC);
	for (uint32_t i = 0; i < MIN(w->log->count, MAX_LOGGED); i++) {
		/* A copy, since a process that outlives the command may still be writing. */
		struct logged_allocation entry = w->log->entries[i];

		if (!entry.size || entry.nr_frames > LOGGED_FRAMES)
			continue;
		put_u64(buf, entry.address);
		put_u64(buf, entry.size);
		put_u64(buf, entry.born);
		put_u64(buf, entry.freed ?: UINT64_MAX);
		put_u32(buf, entry.pid);
		put_u32(buf, entry.nr_frames);
		pt_buf_add(buf, (const char *)entry.frames, entry.nr_frames * sizeof(uint64_t));
	}
	return must(buf->failed ? NULL : buf);
}

void heap_watch_free(struct heap_watch *w)
{
	if (w->log) {
		munmap(w->log, sizeof(*w->log));
		close(w->fd);
	}
	pt_buf_free(&w->feature);
}
