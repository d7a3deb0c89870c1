// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded into a recorded program, to log who allocated what and when it was freed. A call site
 * that has used up its allowance costs a few instructions that write nothing, so that the shim
 * causes no sharing of its own. It allocates nothing and has no thread-local data, since either
 * would move the program's data to other places in their cache lines.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __CHECKER__
#define __unwind_word__ __word__
#endif
#include <unwind.h>

#include "c2c/record/preload/log.h"

#define SITES 4096
#define LARGEST_TOLD_APART 512
#define SLOTS (1 << 17)

#define CALLER ((uintptr_t)__builtin_return_address(0))
#define EXPORT __attribute__((visibility("default")))
#define SLOW __attribute__((noinline, cold))
#define likely(condition) __builtin_expect(!!(condition), 1)

/* Every allocator's function takes at most three words, and ignores those that it lacks. */
typedef void *(*allocator_fn)(uintptr_t first, uintptr_t second, uintptr_t third);

static const uint32_t no_allowance, every_allowance = UINT32_MAX;
static const uint32_t *allowance = &every_allowance;
static struct allocation_log *shared_log;
static uint32_t own_pid;
static uint32_t used[SITES];
/* The entry of the live, logged allocation whose address leads here, plus 1. */
static uint32_t slots[SLOTS];
/* A bit for each slot that is in use, which is all that free() must keep in the cache. */
static uint64_t in_use[SLOTS / 64];

static inline uint32_t *used_at(uintptr_t caller, size_t size)
{
	return &used[(caller + (size < LARGEST_TOLD_APART ? size : LARGEST_TOLD_APART) / 16 * 128) %
		     SITES];
}

static inline bool is_spent(uintptr_t caller, size_t size)
{
	return likely(__atomic_load_n(used_at(caller, size), __ATOMIC_RELAXED) >=
		      __atomic_load_n(allowance, __ATOMIC_RELAXED));
}

static inline size_t slot_of(uintptr_t address)
{
	return ((address >> 4) + (address >> 17)) % SLOTS;
}

static inline bool may_be_logged(uintptr_t address)
{
	size_t slot = slot_of(address);

	return __atomic_load_n(&in_use[slot / 64], __ATOMIC_RELAXED) >> slot % 64 & 1;
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(LOG_CLOCK, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void note_pid(void)
{
	own_pid = getpid();
}

/* AddressSanitizer allocates while it starts, before the C library may be called through it. */
static void asan_init(void) __attribute__((weakref("__asan_init")));

/* Libraries' constructors may allocate before this one has run. */
__attribute__((constructor)) static void open_log(void)
{
	int saved = errno, fd;
	void *map;

	if (allowance != &every_allowance)
		return;
	allowance = &no_allowance;
	if (asan_init)
		return;
	fd = open(secure_getenv(LOG_VARIABLE) ?: "", O_RDWR | O_CLOEXEC);
	if (fd >= 0) {
		/* Once the recorder has ended, its path may lead to another's file. */
		map = lseek(fd, 0, SEEK_END) == sizeof(*shared_log) ?
			      mmap(NULL, sizeof(*shared_log), PROT_READ | PROT_WRITE, MAP_SHARED,
				   fd, 0) :
			      MAP_FAILED;
		close(fd);
		if (map != MAP_FAILED && !pthread_atfork(NULL, NULL, note_pid)) {
			note_pid();
			shared_log = map;
			allowance = &shared_log->allowance;
		}
	}
	errno = saved;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
	struct logged_allocation *entry = data;
	uintptr_t address = _Unwind_GetIP(context);

	/* The first frame is the caller's, and those before it are the shim's. */
	if (entry->nr_frames || address == entry->frames[0])
		entry->frames[entry->nr_frames++] = address;
	return entry->nr_frames < LOGGED_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

SLOW static void note_free(uintptr_t address)
{
	size_t slot = slot_of(address);
	uint32_t number = __atomic_load_n(&slots[slot], __ATOMIC_ACQUIRE);
	struct logged_allocation *entry = number ? &shared_log->entries[number - 1] : NULL;

	if (!entry || entry->address != address)
		return;
	/* A forked child frees only its own copy. */
	if (entry->pid == own_pid)
		entry->freed = now();
	__atomic_fetch_and(&in_use[slot / 64], ~(UINT64_C(1) << slot % 64), __ATOMIC_RELAXED);
	__atomic_store_n(&slots[slot], 0, __ATOMIC_RELEASE);
}

SLOW static void note_allocation(void *memory, size_t size, uintptr_t caller)
{
	uintptr_t address = (uintptr_t)memory;
	struct logged_allocation *entry;
	size_t slot = slot_of(address);
	uint32_t index, empty = 0;

	open_log();
	if (!memory || !shared_log)
		return;
	__atomic_fetch_add(used_at(caller, size), 1, __ATOMIC_RELAXED);
	/* An operator new may have got it from malloc(), which has logged it too. */
	note_free(address);
	index = __atomic_fetch_add(&shared_log->count, 1, __ATOMIC_RELAXED);
	if (index >= MAX_LOGGED) {
		allowance = &no_allowance;
		return;
	}
	entry = &shared_log->entries[index];
	entry->address = address;
	entry->pid = own_pid;
	entry->frames[0] = caller;
	_Unwind_Backtrace(add_frame, entry);
	entry->nr_frames += !entry->nr_frames;
	entry->born = now();
	/* Without a slot its end would go unseen, so it keeps a size of 0. */
	if (!__atomic_compare_exchange_n(&slots[slot], &empty, index + 1, false, __ATOMIC_ACQ_REL,
					 __ATOMIC_RELAXED))
		return;
	entry->size = size;
	__atomic_fetch_or(&in_use[slot / 64], UINT64_C(1) << slot % 64, __ATOMIC_RELAXED);
}

static void *new_aligned(uintptr_t size, uintptr_t alignment, uintptr_t unused)
{
	return aligned_alloc(alignment, size);
}

static void *find_in(const char *library, const char *name)
{
	void *object = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
	void *found = object ? dlsym(object, name) : NULL;
	Dl_info theirs, ours;

	if (!found || !dladdr(found, &theirs) || !dladdr(&own_pid, &ours))
		return NULL;
	return theirs.dli_fbase == ours.dli_fbase ? NULL : found;
}

/* A C++ library that came with a plugin is not among the next objects, as it is the plugin's. */
static allocator_fn find_next(const char *name, uintptr_t caller)
{
	void *found = dlsym(RTLD_NEXT, name) ?: find_in("libstdc++.so.6", name);
	Dl_info info;

	if (!found && dladdr((void *)caller, &info))
		found = find_in(info.dli_fname, name);
	if (!found)
		found = find_in("libc++.so.1", name);
	/* The plugin has them built in, and a tail call has hidden it. These are what they call. */
	if (!found && strstr(name, "_Zd"))
		return dlsym(RTLD_NEXT, "free");
	if (!found && strstr(name, "align_val"))
		return new_aligned;
	return found ?: dlsym(RTLD_NEXT, "malloc");
}

enum role {
	ALLOCATES = 1,
	FREES = 2, /* its first argument */
	RETURNS_STATUS = 4, /* and stores the address through its first argument */
};

struct hook {
	allocator_fn next;
	const char *name;
	unsigned int roles;
};

static struct hook hook_free;

SLOW static void *call_slowly(uintptr_t first, uintptr_t second, uintptr_t third, size_t size,
			      uintptr_t caller, struct hook *hook)
{
	void *result, *memory;

	/* dlsym() frees the message of its last failure, so free() must be known before one is made. */
	if (!hook_free.next)
		hook_free.next = dlsym(RTLD_NEXT, "free");
	if (!hook->next)
		hook->next = find_next(hook->name, caller);
	if (hook->roles & FREES)
		note_free(first);
	result = hook->next(first, second, third);
	memory = result;
	if (hook->roles & RETURNS_STATUS)
		memory = (int)(uintptr_t)result ? NULL : *(void **)first;
	if (hook->roles & ALLOCATES && !is_spent(caller, size))
		note_allocation(memory, size, caller);
	return result;
}

#define HOOK(symbol, roles, size)                                                       \
	static struct hook hook_##symbol = { NULL, #symbol, roles };                    \
	EXPORT void *shim_##symbol(uintptr_t first, uintptr_t second,                   \
				   uintptr_t third) __asm__(#symbol);                   \
	void *shim_##symbol(uintptr_t first, uintptr_t second, uintptr_t third)         \
	{                                                                               \
		allocator_fn next = hook_##symbol.next;                                 \
                                                                                        \
		if (likely(next && !((roles)&FREES && may_be_logged(first)) &&          \
			   (!((roles)&ALLOCATES) || is_spent(CALLER, size))))           \
			return next(first, second, third);                              \
		return call_slowly(first, second, third, size, CALLER, &hook_##symbol); \
	}

HOOK(malloc, ALLOCATES, first)
HOOK(calloc, ALLOCATES, (second * first))
HOOK(realloc, ALLOCATES | FREES, second)
HOOK(aligned_alloc, ALLOCATES, second)
HOOK(memalign, ALLOCATES, second)
HOOK(posix_memalign, ALLOCATES | RETURNS_STATUS, third)
HOOK(free, FREES, 0)

/* C++'s new and delete, which jemalloc and others define without going through malloc(). */
#ifdef __LP64__
HOOK(_Znwm, ALLOCATES, first)
HOOK(_Znam, ALLOCATES, first)
HOOK(_ZnwmSt11align_val_t, ALLOCATES, first)
HOOK(_ZnamSt11align_val_t, ALLOCATES, first)
HOOK(_ZdlPv, FREES, 0)
HOOK(_ZdaPv, FREES, 0)
HOOK(_ZdlPvm, FREES, 0)
HOOK(_ZdaPvm, FREES, 0)
HOOK(_ZdlPvSt11align_val_t, FREES, 0)
HOOK(_ZdaPvSt11align_val_t, FREES, 0)
HOOK(_ZdlPvmSt11align_val_t, FREES, 0)
HOOK(_ZdaPvmSt11align_val_t, FREES, 0)
#endif
