// SPDX-License-Identifier: GPL-2.0-only
/*
 * A pass sets the registers, runs some copies of the region, and drains the pipeline. Passes of
 * two lengths are timed, and the difference is what the extra copies cost: the rest cancels.
 * Interference only ever adds time, so the quickest of many short rounds count. Each difference is
 * taken within a round, since the clock rate and the other thread of a core change between rounds.
 */
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/syscall.h"
#include "scratch.h"
#include "stopwatch.h"

/* In the shorter pass: enough to fill the queues, while twice as many fit a micro-op cache. */
#define PASS_INSTRUCTIONS 256
#define SAMPLE_NSEC 40000
#define MAX_PASSES (1 << 16)
#define MIN_ROUNDS 5
#define BEST_ROUNDS 7
/* The rounds are also judged in this many parts, whose results give the spread. */
#define PARTS MIN_ROUNDS
#define COUNTED_ROUNDS 300
/* Without a counter, the additions too must find a moment with the core to themselves. */
#define MAX_ROUNDS 1000
#define ROUNDS_NSEC (250 * PT_NSEC_PER_MSEC)
/* A multiple of every page size, and the most that a pass's code takes. */
#define SLOT_BYTES ((size_t)1 << 20)

/* On x86-64 an instruction may hold a symbol's whole address, in 31 bits. */
#ifndef MAP_32BIT
#define MAP_32BIT 0
#endif

#ifdef __CHECKER__
#define __builtin___clear_cache(start, end) ((void)(start), (void)(end))
#endif

enum {
	SHORT,
	LONG,
	LENGTHS
};
enum {
	ADDITIONS,
	REGION,
	INVERTED, /* the region, with the opposite condition in its closing branch */
	SUBJECTS
};

struct round {
	double cost[LENGTHS];
};

struct subject {
	uint8_t *code[LENGTHS];
	int copies; /* in the short pass; the long one has twice as many */
	uint64_t passes; /* in a sample */
	struct round nsec[MAX_ROUNDS], cycles[MAX_ROUNDS];
};

struct stopwatch {
	const struct loop_arch *arch;
	uint64_t registers[LOOP_REGISTERS];
	uint8_t *symbols;
	struct subject subjects[SUBJECTS];
	int nr_subjects, nr_rounds;
	uint8_t *slots;
	int counter; /* a descriptor, or negative */
	int timeout_seconds;
};

static int assemble(struct stopwatch *watch, const struct instruction *instructions, int nr,
		    int copies, bool inverted, uint8_t *start)
{
	const struct loop_arch *arch = watch->arch;
	struct instruction last = instructions[nr - 1];
	uint8_t *code = start;

	if (mprotect(start, SLOT_BYTES, PROT_READ | PROT_WRITE))
		return pt_fail_errno("cannot map the loop");
	if (inverted)
		arch->invert(&last);
	if (arch->begin)
		code += arch->begin(code, watch->registers);
	for (int i = 0; i < copies * nr; i++) {
		const struct instruction *next = (i + 1) % nr ? &instructions[i % nr] : &last;

		arch->place(next, code, watch->symbols);
		code += next->size;
	}
	code += arch->end(code);
	__builtin___clear_cache((char *)start, (char *)code);
	if (mprotect(start, SLOT_BYTES, PROT_READ | PROT_EXEC))
		return pt_fail_errno("cannot make the loop executable");
	return 0;
}

static int add_subject(struct stopwatch *watch, const struct instruction *instructions, int nr)
{
	int index = watch->nr_subjects++, err = 0;
	struct subject *subject = &watch->subjects[index];

	subject->copies = (PASS_INSTRUCTIONS + nr - 1) / nr;
	subject->passes = 1;
	for (int length = SHORT; length < LENGTHS && !err; length++) {
		subject->code[length] = watch->slots + SLOT_BYTES * (index * LENGTHS + length);
		err = assemble(watch, instructions, nr, subject->copies << length,
			       index == INVERTED, subject->code[length]);
	}
	return err;
}

/* One mapping keeps symbols in reach of the code. The gaps stop a pointer that runs away. */
static int prepare(struct stopwatch *watch, const struct region *region, unsigned int guess)
{
	size_t code_bytes = SLOT_BYTES * SUBJECTS * LENGTHS, gap = 16 * SLOT_BYTES;
	uint8_t *memory = mmap(NULL, code_bytes + gap + SCRATCH_BYTES + gap, PROT_NONE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_32BIT, -1, 0);
	uint8_t *data = memory == MAP_FAILED ? NULL : memory + code_bytes + gap;
	int nr = region->nr_instructions, err;

	if (!data || mprotect(data, SCRATCH_BYTES, PROT_READ | PROT_WRITE))
		return pt_fail_errno("cannot map scratch memory");
	watch->slots = memory;
	/* Symbols lie in the scratch memory's first part, below every pointer. */
	watch->symbols = data;
	scratch_fill(data, guess);
	scratch_registers(watch->arch, region, data, guess, watch->registers);
	err = add_subject(watch, &watch->arch->addition, 1) ?:
		      add_subject(watch, region->instructions, nr);
	/*
	 * Taking a different branch in each copy costs more than taking one loop's branch again and
	 * again. With one of the two conditions it is not taken, as in a loop that is unrolled.
	 */
	if (!err && watch->arch->flow(&region->instructions[nr - 1]) == FLOW_BRANCH)
		err = add_subject(watch, region->instructions, nr);
	return err;
}

/* Pinned, so that it is never multiplexed: it counts all the time, or cannot be read. */
static int open_counter(int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.pinned = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	return pt_perf_open(&attr, 0, cpu, -1, 0);
}

static double read_counter(int fd)
{
	uint64_t count;

	return fd >= 0 && read(fd, &count, sizeof(count)) == sizeof(count) ? (double)count : NAN;
}

static void take_sample(struct stopwatch *watch, struct subject *subject, int length, int round)
{
	uint64_t start;
	double cycles;

	alarm(watch->timeout_seconds);
	cycles = read_counter(watch->counter);
	start = pt_now();
	watch->arch->run(subject->code[length], watch->registers, subject->passes);
	subject->nsec[round].cost[length] = (double)(pt_now() - start);
	subject->cycles[round].cost[length] = read_counter(watch->counter) - cycles;
}

static void choose_passes(struct stopwatch *watch, struct subject *subject)
{
	for (; subject->passes < MAX_PASSES; subject->passes *= 2) {
		double least = INFINITY;

		for (int round = 0; round < 3; round++) {
			take_sample(watch, subject, LONG, round);
			least = fmin(least, subject->nsec[round].cost[LONG]);
		}
		if (least >= SAMPLE_NSEC)
			break;
	}
}

static double total(const struct round *round)
{
	return round->cost[LONG] + round->cost[SHORT];
}

static double difference(const struct round *round)
{
	return round->cost[LONG] - round->cost[SHORT];
}

static int by_total(const void *a, const void *b)
{
	return (total(a) > total(b)) - (total(a) < total(b));
}

static int by_difference(const void *a, const void *b)
{
	return (difference(a) > difference(b)) - (difference(a) < difference(b));
}

/* From the median of the quickest rounds. NAN if the counter was lost in any. */
static double per_copy(const struct subject *subject, const struct round *taken, int nr)
{
	int best = nr < BEST_ROUNDS ? nr : BEST_ROUNDS;
	struct round rounds[MAX_ROUNDS];

	memcpy(rounds, taken, nr * sizeof(*rounds));
	for (int i = 0; i < nr; i++)
		if (isnan(total(&rounds[i])))
			return NAN;
	qsort(rounds, nr, sizeof(*rounds), by_total);
	qsort(rounds, best, sizeof(*rounds), by_difference);
	return difference(&rounds[best / 2]) / ((double)subject->passes * subject->copies);
}

/* Gives the CPU, or -1 if the process may still move. */
static int stay_on_this_cpu(void)
{
	int cpu = sched_getcpu();
	cpu_set_t *set = cpu < 0 ? NULL : CPU_ALLOC(cpu + 1);

	if (!set)
		return -1;
	CPU_ZERO_S(CPU_ALLOC_SIZE(cpu + 1), set);
	CPU_SET_S(cpu, CPU_ALLOC_SIZE(cpu + 1), set);
	if (sched_setaffinity(0, CPU_ALLOC_SIZE(cpu + 1), set))
		cpu = -1;
	CPU_FREE(set);
	return cpu;
}

static void take_samples(struct stopwatch *watch)
{
	int most = watch->counter >= 0 ? COUNTED_ROUNDS : MAX_ROUNDS, round = 0;
	uint64_t deadline;

	for (int i = 0; i < watch->nr_subjects; i++)
		choose_passes(watch, &watch->subjects[i]);
	deadline = pt_now() + ROUNDS_NSEC;
	for (; round < most && (round < MIN_ROUNDS || pt_now() < deadline); round++)
		for (int i = 0; i < watch->nr_subjects * LENGTHS; i++)
			take_sample(watch, &watch->subjects[i / LENGTHS], i % LENGTHS, round);
	watch->nr_rounds = round;
	alarm(0);
}

/* The cycles of an iteration, by the rounds from @first to @end. */
static double estimate(const struct stopwatch *watch, bool counted, int first, int end)
{
	const struct subject *additions = &watch->subjects[ADDITIONS];
	double least = NAN;

	for (int i = REGION; i < watch->nr_subjects; i++) {
		const struct subject *subject = &watch->subjects[i];

		least = fmin(least,
			     per_copy(subject, (counted ? subject->cycles : subject->nsec) + first,
				      end - first));
	}
	return counted ? least : least / per_copy(additions, additions->nsec + first, end - first);
}

int stopwatch_time(const struct loop_arch *arch, const struct region *region, unsigned int guess,
		   int timeout_seconds, struct timing *timing)
{
	struct stopwatch watch = { .arch = arch, .timeout_seconds = timeout_seconds };
	struct subject *additions = &watch.subjects[ADDITIONS];
	int err = prepare(&watch, region, guess);

	if (err)
		return err;
	watch.counter = open_counter(stay_on_this_cpu());
	take_samples(&watch);
	/* Some hypervisors offer a counter that opens and hardly counts. */
	timing->counted = per_copy(additions, additions->cycles, watch.nr_rounds) > 0.5 &&
			  isfinite(estimate(&watch, true, 0, watch.nr_rounds));
	timing->cycles = estimate(&watch, timing->counted, 0, watch.nr_rounds);
	timing->low = timing->cycles;
	timing->high = timing->cycles;
	for (int part = 0; part < PARTS; part++) {
		double cycles = estimate(&watch, timing->counted, watch.nr_rounds * part / PARTS,
					 watch.nr_rounds * (part + 1) / PARTS);

		timing->low = fmin(timing->low, fmax(cycles, 0));
		timing->high = fmax(timing->high, cycles);
	}
	return 0;
}
