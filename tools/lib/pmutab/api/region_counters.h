/* SPDX-License-Identifier: LGPL-2.1-only */
/* The sessions behind the regions, and their snapshots: arrays of words that can be subtracted. */
#ifndef PT_REGION_COUNTERS_H
#define PT_REGION_COUNTERS_H

#include "session/session.h"

/* Zeroed, they have not been opened yet. */
struct pt_region_counters {
	struct pt_reader reader;
	const struct pt_pages *pages; /* if one mapped group is all there is to read */
	struct pmutab_session *session;
	char failure[200]; /* why they did not open, or empty */
};

/* For the calling thread. Only the first call tries; each tells whether they are open. */
bool pt_region_counters_open(struct pt_region_counters *counters, const struct pmutab_plan *plan);
/* Why a snapshot has failed. */
const char *pt_region_counters_failure(const struct pt_region_counters *counters);
/* A forked child may close its parent's. */
void pt_region_counters_close(struct pt_region_counters *counters);

/* The same for the one session that counts all threads together. Any thread may call these. */
bool pt_team_open(const struct pmutab_plan *plan);
bool pt_team_read(uint64_t *words);
const char *pt_team_failure(void);
void pt_team_close(void);
/* In the child, just after a fork. */
void pt_team_forked(void);

/* The length of a plan's snapshots, rounded up to pairs; or an error. */
int pt_region_nr_words(const struct pmutab_plan *plan);

/* Turns a sum of differences between snapshots into counts. */
struct pt_region_decoder {
	struct pt_counters layout;
	struct pmutab_rows *rows;
};

int pt_region_decoder_init(struct pt_region_decoder *decoder, const struct pmutab_plan *plan);
/* The table lasts until the next call, and is not evaluated. */
struct pmutab_table *pt_region_decode(struct pt_region_decoder *decoder, const uint64_t *words);
void pt_region_decoder_free(struct pt_region_decoder *decoder);

#endif /* PT_REGION_COUNTERS_H */
