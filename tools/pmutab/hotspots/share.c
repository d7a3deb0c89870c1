// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>

#include "hotspots/share.h"

#define Z_95 1.959964
/* Past this part of the samples lost, or of the periods cut short, shares may be distorted. */
#define TOLERATED_GAP 0.01

/* Wilson's interval, which holds for shares near 0 and 1 too. */
static void wilson(double part, double n, double *low, double *high)
{
	double k = Z_95 * Z_95 / n, middle = (part + k / 2) / (1 + k);
	double half = Z_95 * sqrt(fmax(part * (1 - part), 0) / n + k / (4 * n)) / (1 + k);

	*low = fmax(fmin(middle - half, part), 0);
	*high = fmin(fmax(middle + half, part), 1);
}

static void judge(struct profile *p, const struct profiled_event *event, double lost,
		  struct share *share)
{
	const struct weight *total = &event->total;
	char *reason = NULL;

	share->state = PMUTAB_SUSPECT;
	if (lost > TOLERATED_GAP) {
		reason = format("the recorder lost %.0f%% of the samples; lower -F", 100 * lost);
	} else if ((double)event->throttles > TOLERATED_GAP * (double)total->samples) {
		reason = format("the kernel throttled sampling %" PRIu64
				" times; lower -F or raise -c",
				event->throttles);
	} else if (p->reader.truncated) {
		reason = format("the recording is cut short");
	} else if (lost || event->throttles || event->attr.by_frequency ||
		   event->attr.period != 1 || event_is_clock(event) ||
		   event->running < event->enabled) {
		share->state = PMUTAB_SCALED;
		reason = format("estimated from %" PRIu64 " sample%s", total->samples,
				total->samples == 1 ? "" : "s");
	} else {
		share->state = PMUTAB_EXACT;
	}
	share->reason = namer_keep(&p->namer, reason);
}

struct share share_of(struct profile *p, uint32_t index, const struct weight *part)
{
	const struct profiled_event *event = &p->events[index];
	double lost = (double)p->tasks.lost / ((double)p->tasks.lost + (double)p->samples);
	double fraction = part->sum / event->total.sum, low = fraction, high = fraction;
	struct share share;

	if (!(event->total.sum > 0))
		return (struct share){ NAN, NAN, NAN, PMUTAB_NOT_COUNTED,
				       "the event gave no sample" };
	judge(p, event, lost, &share);
	/* Samples of unequal weight are worth fewer than their number, by Kish's formula. */
	if (share.state != PMUTAB_EXACT)
		wilson(fraction, event->total.sum * event->total.sum / event->total.squares, &low,
		       &high);
	/* The lost samples may have been all here, or all elsewhere. */
	share.value = 100 * fraction;
	share.low = 100 * low * (1 - lost);
	share.high = 100 * (high * (1 - lost) + lost);
	return share;
}

bool event_has_skid(const struct profiled_event *event)
{
	uint32_t type = event->attr.type;

	if (type == PERF_TYPE_SOFTWARE)
		return event_is_clock(event);
	return type != PERF_TYPE_TRACEPOINT && !event->attr.precise;
}

double event_count(const struct profiled_event *event)
{
	if (!event->running)
		return event->total.sum;
	return (double)event->count * fmax((double)event->enabled / (double)event->running, 1);
}
