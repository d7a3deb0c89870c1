/* SPDX-License-Identifier: LGPL-2.1-only */
/* Each CPU's presets, metrics and settings, which the build packs from the *.metrics files. */
#ifndef PT_BUILTIN_H
#define PT_BUILTIN_H

#include "catalog/catalog.h"

/* What is written for one event list. */
struct pt_builtins;

enum pt_builtin_kind {
	PT_PRESET, /* in alphabetical order */
	PT_METRIC, /* the nodes of a tree come in its order */
	PT_SETTING,
};

/* Strings are NULL where there is none, and last for ever. */
struct pt_builtin {
	const char *name, *description, *groups, *scale_unit, *threshold;
	int level; /* in the topdown tree, or 0 */
	bool more_is_better;

	/* These depend on the CPU. */
	const char *formula; /* or a setting's value */
	const char *note; /* how the formula is an approximation, or why there is none */
	const char *sample; /* the event that finds the code behind a topdown node */
	const char *differs; /* how PAPI's own preset differs */
	bool generic; /* it was not written for this CPU, whose driver may lack its events */
};

/* A core that nothing was written for gets the generic ones. So does a NULL @core. */
const struct pt_builtins *pt_builtins_of(struct pmutab_catalog *catalog,
					 const struct pt_core *core);
/* NULL past the last. *@model is NULL for those that belong to no model. */
const struct pt_builtins *pt_builtins_at(int index, const char **model);

/* Gives false past the last of that kind. */
bool pt_builtin_get(const struct pt_builtins *builtins, enum pt_builtin_kind kind, int index,
		    struct pt_builtin *builtin);
/* The index of @name, in any letter case, or -1. */
int pt_builtin_find(enum pt_builtin_kind kind, const char *name);

/* NULL if the CPU has no such setting. */
const char *pt_builtin_setting(const struct pt_builtins *builtins, const char *name);

#endif /* PT_BUILTIN_H */
