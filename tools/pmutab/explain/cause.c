// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"
#include "explain/cause.h"

const struct cause_text cause_texts[NR_CAUSES] = {
	[SLEEPING] = { "sleeping", "Sleeping",
		       "Shorten or remove the sleep. If it polls for something, wait for that with a condition variable or poll()." },
	[WAITING_FOR_IO] = { "waiting_for_io", "Waiting for input or output",
			     "Make fewer and larger requests, sync less often, or overlap the waits with work." },
	[WAITING] = { "waiting", "Waiting",
		      "Find what the thread waits for, and overlap that with work." },
	[LOCK_CONTENTION] = { "lock_contention", "Lock contention",
			      "Hold the lock for less time, split it, or let each thread work on data of its own and merge at the end." },
	[LOCKING] = { "locking", "Taking locks",
		      "Take the lock once for a batch of work, and not for each item." },
	[PAGE_FAULTS] = { "page_faults", "Page faults",
			  "Reuse memory instead of mapping and freeing it, or ask for huge pages with madvise(MADV_HUGEPAGE)." },
	[SYSTEM_CALLS] = { "system_calls", "System calls",
			   "Ask less of the kernel: buffer small reads and writes, move less data, and keep results that do not change." },
	[ALLOCATION] = { "allocation", "Memory allocation",
			 "Reuse buffers, reserve capacity first, or allocate many small objects from one arena." },
	[COPYING] = { "copying", "Copying or clearing memory",
		      "Pass pointers or move instead of copying, and clear only what will be read." },
	[STRING_SCANNING] = { "string_scanning", "Scanning strings",
			      "Keep lengths instead of calling strlen() again, and look keys up by hash instead of comparing them." },
	[FORMATTING] = { "formatting", "Formatting and parsing text",
			 "Format less, or use a direct conversion such as to_chars() in place of printf() and scanf()." },
	[EXCEPTIONS] = { "exceptions", "Throwing exceptions",
			 "Report failures that are common by a return value." },
	[MATH_FUNCTIONS] = { "math_functions", "Math library calls",
			     "Move calls out of the loop, keep repeated results, or let the compiler use the vector math library." },
	[SHORT_TASKS] = { "short_tasks", "Starting many short processes or threads",
			  "Give each of them more work, or keep a pool of them and reuse it." },
	[FALSE_SHARING] = { "false_sharing", "False sharing",
			    "Pad or align each thread's data to a cache line of its own." },
	[TRUE_SHARING] = { "true_sharing", "Threads updating the same data",
			   "Let each thread update a copy of its own, and add the copies up at the end." },
	[DIVISION] = { "division", "Division",
		       "Multiply by a reciprocal that is computed once, or make the divisor a constant or a power of two." },
	[DEPENDENCY_CHAIN] = { "dependency_chain", "A chain of floating-point dependencies",
			       "Keep several partial results, so that the operations overlap. The rounding will change a little." },
	[UNOPTIMISED] = { "unoptimised", "Code built without optimisation",
			  "Build it with -O2, and measure again." },
	[MEMORY_BOUND] = { "memory_bound", "Waiting for memory",
			   "Visit the data in order, make it smaller, work on it in blocks that fit the cache, or prefetch it." },
	[CACHE_BOUND] = { "cache_bound", "Waiting for the caches",
			  "Work in smaller blocks, keep the data that is used together close, and avoid chains of pointers." },
	[STORE_BOUND] = { "store_bound", "Waiting for stores",
			  "Write less and in order, and check for false sharing with pmutab c2c." },
	[BRANCH_MISPREDICTS] = { "branch_mispredicts", "Mispredicted branches",
				 "Sort or group the data so that the branch is regular, or compute the result without a branch." },
	[MACHINE_CLEARS] = { "machine_clears", "Pipeline clears",
			     "Look for data that threads share, for code that is written as it runs, and for denormal numbers." },
	[FRONTEND_BOUND] = { "frontend_bound", "Waiting for instructions",
			     "Make the hot code smaller and keep it together: inline less, and build with profile feedback." },
	[MICROCODE] = { "microcode", "Microcoded instructions",
			"Look for denormal numbers, gathers and short string instructions, and use simpler ones." },
	[CORE_BOUND] = { "core_bound", "Waiting for execution units",
			 "Break chains of dependent operations, and vectorise. pmutab predict shows which unit is the limit." },
	[BACKEND_BOUND] = { "backend_bound", "Back-end stalls",
			    "This CPU cannot say whether memory or arithmetic is the limit. Check the data's layout first." },
	[SMT_CONTENTION] = { "smt_contention", "Sharing a core with another thread",
			     "Pin one thread to each core, or run fewer threads." },
};

/* Glob patterns, parted by spaces. They match a symbol without its leading underscores. */
struct rule {
	enum cause_id cause;
	const char *patterns;
};

#define LOCKS                                                                             \
	"*pthread_mutex_*lock* pthread_rwlock_* pthread_spin_*lock* lll_lock* mtx_*lock " \
	"GOMP_critical* GOMP_atomic* omp_set_lock* kmpc_critical* ZN3std3sys*mutex*"

static const struct rule running_rules[] = {
	{ LOCK_CONTENTION, LOCKS },
	{ EXCEPTIONS,
	  "cxa_throw cxa_rethrow Unwind_RaiseException Unwind_Resume gxx_personality_*" },
	{ ALLOCATION, "malloc calloc realloc free memalign aligned_alloc posix_memalign strdup "
		      "libc_malloc libc_calloc libc_realloc libc_free int_malloc int_free* "
		      "Znwm* Znam* ZdlPv* ZdaPv* rust_alloc* rust_dealloc rust_realloc" },
	{ FORMATTING,
	  "printf fprintf sprintf snprintf asprintf vprintf* v[fsd]printf* vsnprintf* vasprintf* "
	  "*printf_chk isoc*scanf sscanf fscanf strtod strtof strtol strtoul atof atoi ZNSo*M_insert* ZNSolsE* ZN4core3fmt5write*" },
	{ COPYING,
	  "memcpy memmove memset mempcpy strcpy strncpy memcpy_[acesf]* memmove_[aces]* memset_[acesgz]*" },
	{ STRING_SCANNING,
	  "strlen strcmp strncmp strchr strstr strcat memcmp memchr strcasecmp "
	  "strlen_[aes]* strcmp_[aes]* strchr_[aes]* memcmp_[aes]* memchr_[aes]*" },
	{ MATH_FUNCTIONS,
	  "pow powf exp expf log logf log2 log10 sin sinf cos cosf sincos tan atan atan2 tanh fmod" },
	{},
};

static const struct rule blocking_rules[] = {
	{ LOCK_CONTENTION, LOCKS },
	{ SLEEPING,
	  "sleep usleep nanosleep clock_nanosleep thrd_sleep do_nanosleep hrtimer_nanosleep" },
	{ JOINING,
	  "pthread_*join* thrd_join wait waitpid waitid wait4 do_wait vfork kernel_clone system pclose" },
	{ WAITING_FOR_IO,
	  "read readv pread* write writev pwrite* fread fwrite fgets fflush fsync fdatasync msync "
	  "open open64 openat recv recvfrom recvm*sg send sendto sendm*sg sendfile* accept accept4 "
	  "connect poll ppoll select pselect epoll_*wait* "
	  "libc_read libc_write io_schedule* vfs_read vfs_write vfs_fsync* filemap_fault" },
	{},
};

static const struct rule kernel_rules[] = {
	{ PAGE_FAULTS,
	  "asm_exc_page_fault exc_page_fault do_page_fault el0_da el0_ia data_access_common*" },
	{ SYSTEM_CALLS,
	  "entry_SYSCALL* do_syscall_64 do_*syscall_32 el0_svc* system_call* do_trap_ecall_u" },
	{},
};

static const struct rule node_rules[] = {
	{ MICROCODE, "tma_microcode_sequencer" },
	{ BRANCH_MISPREDICTS,
	  "tma_bad_speculation tma_branch_mispredicts tma_branch_resteers stalled_branch_mispredict" },
	{ MACHINE_CLEARS, "tma_machine_clears" },
	{ FRONTEND_BOUND, "tma_frontend_bound stalled_frontend" },
	{ MEMORY_BOUND,
	  "tma_memory_bound tma_mem_scheduler stalled_load_store stalled_load_queue" },
	{ CACHE_BOUND, "tma_l1_bound tma_l2_bound tma_l3_bound" },
	{ STORE_BOUND, "tma_store_bound stalled_store_queue" },
	{ DIVISION, "tma_divider" },
	{ CORE_BOUND,
	  "tma_core_bound tma_non_mem_scheduler stalled_arithmetic stalled_integer stalled_floating_point" },
	{ BACKEND_BOUND,
	  "tma_backend_bound stalled_backend stalled_retire_queue stalled_issue stalled_completion" },
	{ SMT_CONTENTION, "tma_smt_contention stalled_other_thread" },
	{},
};

static enum cause_id match(const struct rule *rule, const char *symbol)
{
	char name[256], pattern[64];

	/* A version or "@plt" may follow the name. */
	symbol += strspn(symbol, "_");
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(symbol, "@"), symbol);
	for (; rule->cause; rule++) {
		for (const char *at = rule->patterns; *at; at += strspn(at, " ")) {
			at += snprintf(pattern, sizeof(pattern), "%.*s", (int)strcspn(at, " "), at);
			if (!fnmatch(pattern, name, 0))
				return rule->cause;
		}
	}
	return NO_CAUSE;
}

enum cause_id cause_of_running(const char *symbol)
{
	return match(running_rules, symbol);
}

enum cause_id cause_of_blocking(const char *symbol)
{
	return match(blocking_rules, symbol);
}

enum cause_id cause_of_kernel_entry(const char *symbol)
{
	return match(kernel_rules, symbol);
}

enum cause_id cause_of_node(const char *name)
{
	return match(node_rules, name);
}
