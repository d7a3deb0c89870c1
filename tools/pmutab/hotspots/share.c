// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>

#include "hotspots/share.h"

#define Z_95 1.959964
/* Past this part of the samples lost, or of the periods cut short, shares may be distorted. */
#define TOLERATED_GAP 0.01
/* Every thread's last period is cut short, so more of that is tolerated. */
#define TOLERATED_TAILS 0.05

/* Wilson's interval, which holds for shares near 0 and 1 too. */
static void wilson(double part, double n, double *low, double *high)
{
	double k = Z_95 * Z_95 / n, middle = (part + k / 2) / (1 + k);
	double half = Z_95 * sqrt(fmax(part * (1 - part), 0) / n + k / (4 * n)) / (1 + k);

	*low = fmax(fmin(middle - half, part), 0);
	*high = fmin(fmax(middle + half, part), 1);
}

static double lost_part(const struct profile *p)
{
	return (double)p->tasks.lost / ((double)p->tasks.lost + (double)p->samples);
}

/* Each thread counts down to its next sample by itself, and may end before it gets there. */
static double unsampled_tails(const struct profile *p, const struct profiled_event *event)
{
	const struct weight *total = &event->total;
	double most = ((double)p->tasks.threads.count - 1) * total->sum / (double)total->samples;

	if (!event->attr.inherits || !total->samples)
		return 0;
	return fmax(fmin((double)event->count - total->sum, most), 0);
}

struct share recording_state(struct profile *p, uint32_t index)
{
	const struct profiled_event *event = &p->events[index];
	const struct weight *total = &event->total;
	struct share share = { .state = PMUTAB_SUSPECT };
	double lost = lost_part(p);
	char *reason = NULL;

	if (lost > TOLERATED_GAP) {
		reason = format("the recorder lost %.0f%% of the samples; lower -F or raise -c",
				100 * lost);
	} else if ((double)event->throttles > TOLERATED_GAP * (double)total->samples) {
		reason = format("the kernel throttled sampling %" PRIu64
				" times; lower -F or raise -c",
				event->throttles);
	} else if (p->reader.truncated) {
		reason = format("the recording is cut short");
	} else if (p->tasks.lost || event->throttles || event->attr.by_frequency ||
		   event->attr.period != 1 || event->running < event->enabled) {
		share.state = PMUTAB_SCALED;
		reason = format("estimated from %" PRIu64 " sample%s", total->samples,
				total->samples == 1 ? "" : "s");
	} else {
		share.state = PMUTAB_EXACT;
	}
	share.reason = namer_keep(&p->namer, reason);
	return share;
}

struct share share_of(struct profile *p, uint32_t index, const struct weight *part)
{
	const struct profiled_event *event = &p->events[index];
	double tails = unsampled_tails(p, event), missed = tails / (tails + event->total.sum);
	double fraction = part->sum / event->total.sum, low = fraction, high = fraction;
	struct share share;

	if (!(event->total.sum > 0))
		return (struct share){ NAN, NAN, NAN, PMUTAB_NOT_COUNTED,
				       "the event gave no sample" };
	share = recording_state(p, index);
	if (missed > TOLERATED_TAILS && share.state != PMUTAB_SUSPECT) {
		share.state = PMUTAB_SUSPECT;
		share.reason = namer_keep(
			&p->namer,
			format("up to %.0f%% went unsampled, in threads or processes that ended too soon; sample more often, or use -a",
			       100 * missed));
	}
	missed = fmax(missed, lost_part(p));
	/* Samples of unequal weight are worth fewer than their number, by Kish's formula. */
	if (share.state != PMUTAB_EXACT)
		wilson(fraction, event->total.sum * event->total.sum / event->total.squares, &low,
		       &high);
	/* What was missed may have been all here, or all elsewhere. */
	share.value = 100 * fraction;
	share.low = 100 * low * (1 - missed);
	share.high = 100 * (high * (1 - missed) + missed);
	return share;
}

bool event_has_skid(const struct profiled_event *event)
{
	uint32_t type = event->attr.type;

	if (type == PERF_TYPE_SOFTWARE)
		return event_is_clock(event);
	return type != PERF_TYPE_TRACEPOINT && !event->attr.precise;
}

double event_count(const struct profile *p, const struct profiled_event *event)
{
	/* A clock runs on in the code that it is told not to sample. */
	if (!event->running ||
	    (event_is_clock(event) && (event->attr.user_only || event->attr.kernel_only)))
		return event->total.sum + unsampled_tails(p, event);
	return (double)event->count * fmax((double)event->enabled / (double)event->running, 1);
}
