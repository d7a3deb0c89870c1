/* SPDX-License-Identifier: GPL-2.0-only */
/* The fields of a sample record, in any layout. */
#ifndef PMUTAB_PERFDATA_SAMPLE_H
#define PMUTAB_PERFDATA_SAMPLE_H

#include "perfdata/cursor.h"
#include "perfdata/format.h"

#define UNKNOWN_CPU UINT32_MAX
/* Later than any event, so that an untimed sample sees every mapping. */
#define UNKNOWN_TIME UINT64_MAX

/* What an event's attr says about the shape of its records. */
struct layout {
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_type;
	uint32_t nr_user_regs;
	uint32_t nr_intr_regs;
	uint64_t sample_id_all;
};

struct sample {
	uint64_t id, ip, time, addr, period, weight, data_src, phys_addr;
	uint32_t pid, tid, cpu;
	uint32_t regs_abi;
	struct cursor chain, raw, regs;
	struct cursor counts; /* of its group, in the event's read format */
	struct cursor stack; /* a copy of the user's, from the stack pointer up */
};

/* Returns false if the record is too short for its layout. */
bool sample_parse(const struct layout *layout, const struct cursor *body, struct sample *sample);

/* The id of the event that wrote a sample or another record, or 0. */
uint64_t sample_event_id(const struct layout *layout, struct cursor body);
uint64_t trailer_event_id(const struct layout *layout, struct cursor body);
/* Takes the trailer off a record that is not a sample, and returns its time, or 0. */
uint64_t trailer_remove(const struct layout *layout, struct cursor *body);

#endif
