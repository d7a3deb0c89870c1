// SPDX-License-Identifier: GPL-2.0-only
/* The intervals of pmutab compare. The simulations are seeded, so they never vary. */
#include <math.h>

#include "kselftest_harness.h"

#include "base/base.h"
#include "compare/interval.h"
#include "compare/sequential.h"

#define MOST_RUNS 30
#define TRIALS 1500

#define SAMPLE(...) \
	((struct sample){ (double[]){ __VA_ARGS__ }, ARRAY_SIZE(((double[]){ __VA_ARGS__ })) })

static double uniform(void)
{
	return 1 - drand48();
}

static double normal(void)
{
	double radius = sqrt(-2 * log(uniform()));

	return radius * cos(2 * M_PI * uniform());
}

static double symmetric(bool base)
{
	return 1 + 0.05 * normal();
}

static double log_normal(bool base)
{
	return exp(0.5 * normal());
}

/* A floor and a tail with no variance, as on a busy machine. */
static double heavy_tailed(bool base)
{
	return 1 + 0.05 / pow(uniform(), 1 / 1.5);
}

static double spiked(bool base)
{
	double value = symmetric(base);

	return uniform() < 0.1 ? 5 * value : value;
}

static double unequal(bool base)
{
	return exp((base ? 0.01 : 0.2) * normal());
}

static struct interval simulate(double (*noise)(bool base), int runs, double truth)
{
	double base[MOST_RUNS], other[MOST_RUNS];

	for (int i = 0; i < runs; i++) {
		base[i] = noise(true);
		other[i] = truth * noise(false);
	}
	sample_sort(base, runs);
	sample_sort(other, runs);
	return interval_estimate((struct sample){ base, runs }, (struct sample){ other, runs },
				 0.05);
}

static double coverage(double (*noise)(bool base), int runs)
{
	int covered = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct interval interval = simulate(noise, runs, 1.3);

		covered += interval.low <= 1.3 && interval.high >= 1.3;
	}
	return 100.0 * covered / TRIALS;
}

TEST(interval_covers_the_truth_95_times_in_100)
{
	static const struct {
		const char *name;
		double (*noise)(bool base);
	} kinds[] = {
		{ "normal", symmetric }, { "log-normal", log_normal }, { "Pareto", heavy_tailed },
		{ "spiked", spiked },	 { "unequal", unequal },
	};
	/* Few runs allow only a few ranks, and the interval errs on the wide side. */
	static const struct {
		int runs, most;
	} sizes[] = { { 3, 100 }, { 5, 99 }, { 10, 98 }, { MOST_RUNS, 97 } };

	srand48(1);
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		for (size_t size = 0; size < ARRAY_SIZE(sizes); size++) {
			double percent = coverage(kinds[kind].noise, sizes[size].runs);

			TH_LOG("%s noise, %d runs: %.1f%%", kinds[kind].name, sizes[size].runs,
			       percent);
			EXPECT_TRUE(percent >= 93 && percent <= sizes[size].most);
		}
	}
}

TEST(no_change_is_rarely_called_one_and_a_change_is_found)
{
	int false_alarms = 0, found = 0;

	srand48(2);
	for (int trial = 0; trial < TRIALS; trial++) {
		false_alarms += interval_verdict(simulate(spiked, 10, 1)) != VERDICT_UNRESOLVED;
		found += interval_verdict(simulate(symmetric, 10, 0.9)) == VERDICT_LOWER;
	}
	EXPECT_LE(false_alarms, TRIALS * 55 / 1000);
	EXPECT_GE(found, TRIALS * 95 / 100);
}

TEST(ends_are_those_of_the_mann_whitney_table)
{
	double base[12], other[12], ratios[12 * 12];
	/* The critical values of U at 5%, two-sided, for two samples of one size. */
	static const int critical[] = { [4] = 0, 2, 5, 8, 13, 17, 23, 30, 37 };

	for (int runs = 4; runs <= 12; runs++) {
		/* For 8 runs the normal approximation is one rank on the safe side. */
		int pairs = runs * runs, rank = critical[runs] - (runs == 8);
		struct interval interval;

		/* Interleaved, so that neither looks noisier, and with no two ratios alike. */
		for (int i = 0; i < runs; i++) {
			base[i] = 1000 + 20 * i + sqrt(i);
			other[i] = 2 * (1000 + 20 * i + cbrt(i + 1));
		}
		for (int i = 0; i < pairs; i++)
			ratios[i] = other[i / runs] / base[i % runs];
		sample_sort(ratios, pairs);
		interval = interval_estimate((struct sample){ base, runs },
					     (struct sample){ other, runs }, 0.05);
		EXPECT_TRUE(interval.low == ratios[rank]);
		EXPECT_TRUE(interval.high == ratios[pairs - 1 - rank]);
	}
}

TEST(swapping_the_commands_inverts_the_interval)
{
	struct sample a = SAMPLE(10, 11, 13, 17, 18, 25), b = SAMPLE(12, 19, 21, 22, 40);
	struct interval there = interval_estimate(a, b, 0.05), back = interval_estimate(b, a, 0.05);

	EXPECT_TRUE(fabs(there.ratio * back.ratio - 1) < 1e-12);
	EXPECT_TRUE(fabs(there.low * back.high - 1) < 1e-12);
}

TEST(one_wild_run_changes_no_verdict)
{
	struct sample base = SAMPLE(100, 101, 102, 103, 104, 105, 106, 107, 108, 90000);
	struct sample other = SAMPLE(120, 121, 122, 123, 124, 125, 126, 127, 128, 129);
	struct interval interval = interval_estimate(base, other, 0.05);

	EXPECT_TRUE(interval.low > 1.14 && interval.high < 1.24);
	EXPECT_EQ(1, sample_outliers(base));
	EXPECT_EQ(0, sample_outliers(other));
}

TEST(zeros_have_verdicts)
{
	struct sample none = SAMPLE(0, 0, 0, 0, 0), some = SAMPLE(3, 3, 4, 5, 5);
	struct interval interval = interval_estimate(none, none, 0.05);

	EXPECT_TRUE(interval.low == 1 && interval.ratio == 1 && interval.high == 1);
	interval = interval_estimate(none, some, 0.05);
	EXPECT_TRUE(isinf(interval.ratio) && interval_verdict(interval) == VERDICT_HIGHER);
	interval = interval_estimate(some, none, 0.05);
	EXPECT_TRUE(interval.ratio == 0 && interval_verdict(interval) == VERDICT_LOWER);
	interval = interval_estimate(SAMPLE(0, 0, 0, 1, 1), SAMPLE(0, 0, 1, 1, 2), 0.05);
	EXPECT_EQ(VERDICT_UNRESOLVED, interval_verdict(interval));
}

TEST(a_zero_in_half_of_the_runs_is_not_the_ratio)
{
	struct sample steady = SAMPLE(2, 2, 2, 2), patchy = SAMPLE(0, 0, 2, 2);

	EXPECT_TRUE(interval_estimate(steady, patchy, 0.05).ratio == 1);
	EXPECT_TRUE(interval_estimate(patchy, steady, 0.05).ratio == 1);
}

TEST(few_runs)
{
	EXPECT_TRUE(isnan(interval_estimate(SAMPLE(1), SAMPLE(2, 2, 2), 0.05).low));
	EXPECT_EQ(VERDICT_UNRESOLVED,
		  interval_verdict(interval_estimate(SAMPLE(7, 7), SAMPLE(7, 7, 7), 0.05)));
	EXPECT_EQ(VERDICT_HIGHER, interval_verdict(interval_estimate(SAMPLE(100, 101, 102),
								     SAMPLE(150, 151, 153), 0.05)));
}

/* The exact chance of each ending, if the gate is looked at after every round. */
static void follow_gate(double chance_above, int most_rounds, double *endings)
{
	double *undecided = calloc(most_rounds + 1, sizeof(*undecided));

	undecided[0] = 1;
	for (int nr = 1; nr <= most_rounds; nr++) {
		for (int above = nr; above >= 0; above--) {
			enum gate gate = sequential_gate((struct rounds){ above, nr - above }, 1);

			undecided[above] *= 1 - chance_above;
			undecided[above] += above ? undecided[above - 1] * chance_above : 0;
			if (gate != GATE_INCONCLUSIVE) {
				endings[gate] += undecided[above];
				undecided[above] = 0;
			}
		}
	}
	free(undecided);
}

TEST(looking_after_every_round_fails_identical_commands_under_once_in_100)
{
	double endings[GATE_FAIL + 1] = { 0 };

	follow_gate(0.5, 1000, endings);
	TH_LOG("%.2f%% fail within 1,000 rounds", 100 * endings[GATE_FAIL]);
	EXPECT_TRUE(endings[GATE_FAIL] > 0.001 && endings[GATE_FAIL] <= 0.01);
	EXPECT_TRUE(endings[GATE_PASS] <= 0.01);
}

TEST(a_clear_change_is_decided_in_few_rounds)
{
	double above[GATE_FAIL + 1] = { 0 }, within[GATE_FAIL + 1] = { 0 };

	follow_gate(0.8, 60, above);
	follow_gate(0.2, 60, within);
	TH_LOG("%.1f%% are decided within 60 rounds", 100 * above[GATE_FAIL]);
	EXPECT_TRUE(above[GATE_FAIL] > 0.9 && within[GATE_PASS] > 0.9);
	EXPECT_EQ(GATE_INCONCLUSIVE, sequential_gate((struct rounds){ 8, 0 }, 1));
	EXPECT_EQ(GATE_FAIL, sequential_gate((struct rounds){ 9, 0 }, 1));
	EXPECT_EQ(GATE_INCONCLUSIVE, sequential_gate((struct rounds){ 9, 0 }, 2));
}

TEST_HARNESS_MAIN
