// SPDX-License-Identifier: GPL-2.0-only
/* Counts the kernels with each event whose result is known beforehand, and judges it. */
#include <math.h>

#include "base/text.h"
#include "doctor.h"
#include "kernels.h"

#define TURNS 100000UL
/* An interrupt or a noisy neighbour may spoil one measurement. */
#define ATTEMPTS 3

/* A count may be off by this part of the right one, or else by this much for each turn. */
#define TOLERANCE 0.03
#define SLACK_PER_TURN 0.05

/* No real core is outside these. */
#define MIN_GHZ 0.001
#define MAX_GHZ 20.0
#define MAX_IPC 32

#define OP(operation) (1U << (operation))
#define CONDITIONAL (OP(OP_TAKEN) | OP(OP_NOT_TAKEN))
#define BRANCHES (CONDITIONAL | OP(OP_JUMP))
#define EVERYTHING (OP(NR_OPERATIONS) - 1)

/* The first two are those of the plain report. */
static const struct subject {
	char event[20];
	unsigned int operations; /* that it should count; 0 for a clock */
} subjects[] = {
	{ "cycles", 0 },
	{ "instructions", EVERYTHING },
	{ "ref-cycles", 0 },
	{ "branches", BRANCHES },
	{ "L1-dcache-loads", OP(OP_LOAD) },
	{ "L1-dcache-stores", OP(OP_STORE) },
	{ "PAPI_TOT_INS", EVERYTHING },
	{ "PAPI_BR_INS", BRANCHES },
	{ "PAPI_BR_CN", CONDITIONAL },
	{ "PAPI_BR_UCN", OP(OP_JUMP) },
	{ "PAPI_BR_TKN", OP(OP_TAKEN) },
	{ "PAPI_BR_NTK", OP(OP_NOT_TAKEN) },
	{ "PAPI_LD_INS", OP(OP_LOAD) },
	{ "PAPI_SR_INS", OP(OP_STORE) },
	{ "PAPI_LST_INS", OP(OP_LOAD) | OP(OP_STORE) },
};

struct sample {
	double count, nanoseconds;
};

struct verdict {
	enum status status;
	double error; /* the worst so far, as a part of the right count */
	char text[256];
};

#define conclude(verdict, new_status, ...) \
	((verdict)->status = (new_status), \
	 snprintf((verdict)->text, sizeof((verdict)->text), __VA_ARGS__))

static double expected(const struct kernel *kernel, unsigned int operations)
{
	double sum = 0;

	for (int i = 0; i < NR_OPERATIONS; i++)
		sum += operations & OP(i) ? kernel->per_turn[i] : 0;
	return sum * TURNS;
}

static bool count_once(struct pmutab_set *set, const struct kernel *kernel, unsigned long turns,
		       struct sample *sample, struct verdict *verdict)
{
	const struct pmutab_value *value;
	int err = pmutab_set_reset(set) ?: pmutab_set_start(set);

	kernel->run(turns);
	if (err || pmutab_set_stop(set) || pmutab_set_read(set) < 0) {
		conclude(verdict, STATUS_FAIL, "%s", pmutab_error());
		return false;
	}
	value = pmutab_set_value(set, 0);
	if (value->state == PMUTAB_NOT_COUNTED)
		conclude(verdict, STATUS_FAIL, "opens and never runs");
	else if (isnan(value->value))
		conclude(verdict, STATUS_SKIP, "%s", value->reason);
	*sample = (struct sample){ value->value, (double)value->enabled };
	return !isnan(value->value);
}

static void judge_clock(const struct kernel *kernel, const struct sample *run,
			struct verdict *verdict)
{
	double instructions = 2 * expected(kernel, EVERYTHING);
	double ghz = run->count / run->nanoseconds;

	if (ghz >= MIN_GHZ && ghz <= MAX_GHZ && run->count * MAX_IPC >= instructions)
		conclude(verdict, STATUS_OK, "plausible, at %.2f GHz", ghz);
	else
		conclude(verdict, STATUS_FAIL, "implausible: %.0f in %.1f ms and %.0f instructions",
			 run->count, run->nanoseconds / PT_NSEC_PER_MSEC, instructions);
}

static void judge_count(const struct kernel *kernel, double right, double counted,
			struct verdict *verdict)
{
	double miss = fabs(counted - right);

	if (miss > right * TOLERANCE && miss > SLACK_PER_TURN * TURNS) {
		conclude(verdict, STATUS_FAIL, "%s: %.0f in the %s loop, which has %.0f",
			 right && (counted < right / 10 || counted > right * 10) ? "implausible" :
										   "wrong",
			 counted, kernel->name, right);
		return;
	}
	if (right && miss / right > verdict->error)
		verdict->error = miss / right;
	conclude(verdict, STATUS_OK, "right to within %.2f%%", 100 * verdict->error);
}

/* The difference of two runs is free of what starting and stopping cost. */
static void try_kernel(struct pmutab_set *set, const struct subject *subject,
		       const struct kernel *kernel, struct verdict *verdict)
{
	double right = expected(kernel, subject->operations);
	struct sample once, twice;

	if (!count_once(set, kernel, TURNS, &once, verdict) ||
	    !count_once(set, kernel, 2 * TURNS, &twice, verdict))
		return;
	if (!twice.count && (right || !subject->operations))
		conclude(verdict, STATUS_FAIL, "implausible: it opens and stays at zero");
	else if (subject->operations)
		judge_count(kernel, right, twice.count - once.count, verdict);
	else
		judge_clock(kernel, &twice, verdict);
}

static void judge(struct doctor *doctor, const struct subject *subject, struct verdict *verdict)
{
	char event[sizeof(subject->event) + 2];
	struct pmutab_set_opts opts = {
		.size = sizeof(opts),
		.events = event,
		.catalog = doctor->catalog,
		.flags = PMUTAB_NO_USER_READS,
	};
	struct pmutab_set *set;
	struct kernel kernel;
	const char *note;
	size_t len;

	*verdict = (struct verdict){ STATUS_SKIP, 0, "this architecture has no test loops" };
	snprintf(event, sizeof(event), "%s:u", subject->event);
	if (pmutab_set_open(&opts, &set)) {
		conclude(verdict, STATUS_SKIP, "%s", pmutab_error());
		return;
	}
	for (int i = 0; (!i || verdict->status == STATUS_OK) && kernel_at(i, &kernel); i++) {
		for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
			try_kernel(set, subject, &kernel, verdict);
			if (verdict->status != STATUS_FAIL)
				break;
		}
	}
	/* An approximation may well be what made it wrong. */
	note = pmutab_set_value(set, 0)->note;
	len = strlen(verdict->text);
	if (note && pt_starts_with(verdict->text, "wrong"))
		snprintf(verdict->text + len, sizeof(verdict->text) - len, " (%s)", note);
	pmutab_set_close(set);
}

static void count_basics(struct doctor *doctor, const struct pmutab_core *core, const char *suffix)
{
	struct verdict cycles, instructions;
	char name[96];

	snprintf(name, sizeof(name), "counting%s", suffix);
	judge(doctor, &subjects[0], &cycles);
	judge(doctor, &subjects[1], &instructions);
	if (cycles.status == STATUS_OK && instructions.status == STATUS_OK)
		report(doctor, name, STATUS_OK, NULL, "cycles are plausible, and instructions %s",
		       instructions.text);
	else
		report(doctor, name, STATUS_FAIL,
		       "pmutab doctor --validate shows which events to believe", "%s: %s",
		       subjects[cycles.status == STATUS_OK].event,
		       cycles.status == STATUS_OK ? instructions.text : cycles.text);
}

void check_counting(struct doctor *doctor)
{
	on_each_core(doctor, "counting", count_basics);
}

static void validate_core(struct doctor *doctor, const struct pmutab_core *core, const char *suffix)
{
	int tally[STATUS_SKIP + 1] = { 0 };
	const struct subject *subject;
	char name[128];

	pt_for_each(subject, subjects, ARRAY_SIZE(subjects)) {
		struct verdict verdict;

		judge(doctor, subject, &verdict);
		snprintf(name, sizeof(name), "%s%s", subject->event, suffix);
		report(doctor, name, verdict.status, NULL, "%s", verdict.text);
		tally[verdict.status]++;
	}
	snprintf(name, sizeof(name), "validation%s", suffix);
	report(doctor, name, tally[STATUS_OK] && !tally[STATUS_FAIL] ? STATUS_OK : STATUS_FAIL,
	       tally[STATUS_FAIL] ?
		       "use only the events marked ok; under a hypervisor, try the host" :
		       NULL,
	       "pmutab " PMUTAB_VERSION ": %d can be believed, %d cannot, %d not countable here",
	       tally[STATUS_OK], tally[STATUS_FAIL], tally[STATUS_SKIP]);
}

void validate_events(struct doctor *doctor)
{
	if (doctor->no_probes)
		report(doctor, "validation", STATUS_FAIL, "fix the checks that failed above", "%s",
		       doctor->no_probes);
	else
		on_each_core(doctor, "validation", validate_core);
}
