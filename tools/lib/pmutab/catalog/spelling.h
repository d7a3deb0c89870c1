/* SPDX-License-Identifier: LGPL-2.1-only */
/* Events as libpfm4, PAPI and LIKWID spell them. */
#ifndef PT_SPELLING_H
#define PT_SPELLING_H

#include "catalog/resolve.h"

#define PT_LETTERS_SIZE 40

/*
 * As pt_resolve() on a bare name, but also takes PERF_COUNT_HW_INSTRUCTIONS, LIKWID's own names,
 * and a table's name with '_' in place of its dots. @pmu may be NULL.
 */
int pt_resolve_any_name(const struct pt_resolver *resolver, const char *pmu, const char *name,
			struct pt_event *event);

/*
 * Resolves [PMU::]EVENT[:MASK]...[:SETTING[=VALUE]]..., and cuts @text up. The settings that perf
 * spells as modifiers go to @letters.
 */
int pt_resolve_with_masks(const struct pt_resolver *resolver, char *text, struct pt_event *event,
			  char letters[PT_LETTERS_SIZE]);

/* Whether a table has EVENT.WORD, as L2_LINES_IN:S needs, where S could be a modifier. */
bool pt_is_unit_mask(struct pmutab_catalog *catalog, const char *event, const char *word);

#endif /* PT_SPELLING_H */
