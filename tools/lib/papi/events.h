/* SPDX-License-Identifier: LGPL-2.1-only */
/* Event codes. All of this is used under the library's lock. */
#ifndef PAPI_EVENTS_H
#define PAPI_EVENTS_H

#include <pmutab/names.h>

#include "library.h"

/* The catalog that answers questions about events; NULL if memory has run out. */
struct pmutab_catalog *shared_catalog(void);

/* Whether the calling thread could count @names together. */
int can_count(const char *names);

int find_code(const char *name, int *code);
/* Lasts until PAPI_shutdown(). */
int find_name(int code, const char **name);

/* These take and give indexes, which are codes without their masks. */
int find_native(const char *name);
const char *native_name(int index);
int next_native(int index, int modifier);
int describe_native(int index, PAPI_event_info_t *info);
int count_natives(void);
void forget_natives(void);

int find_preset(const char *name);
const char *preset_name(int index);
int next_preset(int index, int modifier);
int describe_preset(int index, PAPI_event_info_t *info);
int count_presets(void);
void forget_presets(void);

#endif /* PAPI_EVENTS_H */
