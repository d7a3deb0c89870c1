// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sign test by betting. A gambler stakes on each round being above the limit. If at most half of
 * them are, the game is at best fair, and by Ville's inequality the chance of ever multiplying the
 * stake by 1/risk is at most that risk. The order in a round is random, so for identical commands
 * the game is fair whatever the machine does: the runs need not be independent or alike.
 */
#include <math.h>
#include <stddef.h>

#include "sequential.h"

/* The stake is split among gamblers who expect to win so often. The boldest decides soonest. */
static double winnings(int wins, int losses)
{
	static const double chances[] = { 0.55, 0.6, 0.7, 0.8, 0.9, 0.99 };
	const size_t nr = sizeof(chances) / sizeof(*chances);
	double sum = 0;

	for (size_t i = 0; i < nr; i++)
		sum += exp(wins * log(2 * chances[i]) + losses * log(2 - 2 * chances[i]));
	return sum / (double)nr;
}

enum gate sequential_gate(struct rounds rounds, int nr_gates)
{
	if (winnings(rounds.above, rounds.within) >= nr_gates / GATE_RISK)
		return GATE_FAIL;
	/* A pass needs every gate to pass, so its risk does not add up. */
	return winnings(rounds.within, rounds.above) >= 1 / GATE_RISK ? GATE_PASS :
									GATE_INCONCLUSIVE;
}
