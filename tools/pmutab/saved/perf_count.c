// SPDX-License-Identifier: GPL-2.0-only
/* A count as perf prints it in any layout: already scaled up, with the share of time that it ran. */
#include "reader.h"

#define NSEC_PER_MSEC 1e6
/* perf rounds to two decimals. */
#define ROUNDING 0.005
/* Halfway, as a factor, between the 1 of nanoseconds and the million of milliseconds. */
#define MIN_RUNNING_PER_MSEC 1e3

static bool is_clock(const struct saved_row *row)
{
	const char *hyphen = strchr(row->name, '-');

	if (*row->unit && !pt_casecmp(row->unit, "msec"))
		return true;
	return hyphen && pt_starts_with_any_case(hyphen, "-clock") &&
	       (strcasestr(row->name, "task-clock") || strcasestr(row->name, "cpu-clock"));
}

/* Vendors' metrics have names such as tma_info_system_cpus_utilized, beside other events. */
double saved_utilized(const struct saved_row *row)
{
	const char *label = row->ratio.label;

	if (!label || pt_lower(*label) != 'c' || !pt_starts_with_any_case(label, "CPU") ||
	    !is_clock(row))
		return 0;
	return row->ratio.value > 0 ? row->ratio.value : 0;
}

double saved_rounding(const struct saved_ratio *ratio)
{
	double rounding = 0.5;

	for (int i = 0; i < ratio->decimals; i++)
		rounding /= 10;
	return rounding;
}

/*
 * A clock with no unit is in milliseconds from an old perf, and in nanoseconds from some new ones,
 * such as 6.17. Its running time, always in nanoseconds, tells which; or else its decimals do.
 */
static void settle_clock(struct number *value, uint64_t running, struct saved_row *row)
{
	bool nanoseconds = !strcmp(row->unit, "ns");

	if (!*row->unit)
		nanoseconds = running ?
				      value->real == (double)value->whole &&
					      value->real * MIN_RUNNING_PER_MSEC > (double)running :
				      !value->decimals;
	if (nanoseconds || !*row->unit)
		row->unit = "msec";
	if (nanoseconds)
		set_number(value, value->real / NSEC_PER_MSEC);
	/* The running time is the same figure before it was rounded. */
	else if (running && value->decimals <= 2 && saved_utilized(row) > 0 &&
		 fabs((double)running / NSEC_PER_MSEC - value->real) <= ROUNDING)
		set_number(value, (double)running / NSEC_PER_MSEC);
}

void set_perf_count(struct saved_row *row, const char *placeholder, struct number *value,
		    uint64_t running, double percent)
{
	double part = (percent > 0 ? percent : ROUNDING) / 100;
	struct pmutab_count *count = &row->count;

	row->from_perf = true;
	if (placeholder) {
		*count = strcasestr(placeholder, "supported") ?
				 pt_count_missing(PMUTAB_UNSUPPORTED,
						  "perf could not open the event") :
				 pt_count_missing(PMUTAB_NOT_COUNTED,
						  "the event never ran under perf");
		/* Below 100%, it was waiting for a counter, which is not the same as idle. */
		count->sum.enabled = count->state == PMUTAB_NOT_COUNTED && percent < 100;
		return;
	}
	if (row->name && is_clock(row))
		settle_clock(value, running, row);
	*count = pt_count_exact(value->whole, row->no_times ? WHOLE_TIME : running);
	count->value = value->real;
	if (part >= 1)
		return;
	count->state = PMUTAB_SCALED;
	count->reason = "the event shared a counter, so perf estimated it from part of the time";
	count->sum.raw = nearest_whole(value->real * part);
	if (row->no_times) {
		count->sum.running = nearest_whole(part * WHOLE_TIME) ?: 1;
		return;
	}
	/* Rounded down, so that 85% does not come back as 84.99%. */
	count->sum.running = running ?: 1;
	count->sum.enabled = nearest_whole((double)count->sum.running / part - 0.499);
	count->sum.enabled += count->sum.enabled <= count->sum.running;
}

int parse_perf_count(struct saved_row *row, const char *value, uint64_t running, double percent)
{
	bool is_placeholder = *value == '<';
	struct number number = { 0 };

	if (!is_placeholder && (!parse_number(value, &number) || number.real < 0))
		return pt_fail(-EINVAL, "'%.64s' is not a count", value);
	if (number.decimals == 3 && is_ambiguous(value))
		return pt_fail(-EINVAL,
			       "the count '%s' is ambiguous; save it without grouped digits",
			       value);
	set_perf_count(row, is_placeholder ? value : NULL, &number, running, percent);
	return LINE_ROW;
}

void set_ratio(struct saved_row *row, const char *value, const char *label)
{
	struct number number;

	if (value && label && *label && parse_number(value, &number))
		row->ratio = (struct saved_ratio){ label, number.real, number.decimals };
}
