/* SPDX-License-Identifier: LGPL-2.1-only */
/* Lists of terms, as users and sysfs write them: event=0x3c,edge,name='a,b'. */
#ifndef PT_TERMS_H
#define PT_TERMS_H

#include "catalog/pmu.h"

#define PT_MAX_TERMS 64

struct pt_terms {
	struct pt_setting {
		const char *key;
		const char *value; /* NULL for a bare word */
	} items[PT_MAX_TERMS];
	int nr;
};

/* Cuts @text up in place. */
int pt_terms_split(char *text, struct pt_terms *terms);

/* Removes a term, and gives its value: "1" for a bare word, NULL if it is not there. */
const char *pt_terms_take(struct pt_terms *terms, const char *key);

/*
 * Sets one term in @config. Gives -ENOENT if @pmu, which may be NULL, lacks the term, and -ERANGE
 * if the value is too wide.
 */
int pt_setting_apply(const struct pt_setting *setting, struct pt_pmu *pmu, uint64_t *config);

#endif /* PT_TERMS_H */
