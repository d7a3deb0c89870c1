// SPDX-License-Identifier: LGPL-2.1-only
/*
 * The Fortran bindings. Arguments come by reference, and after them the length of each string.
 * The last argument, "check", takes what the C call returns.
 */
#include <alloca.h>
#include <string.h>

#include "library.h"

/* Each routine has the four spellings that compilers give it. */
#define ALIAS(name, alias) \
	extern __typeof__(name) alias __attribute__((__alias__(#name), __visibility__("default")))
#define ROUTINE(name, NAME, ...)                 \
	static void fortran_##name(__VA_ARGS__); \
	ALIAS(fortran_##name, papif_##name);     \
	ALIAS(fortran_##name, papif_##name##_);  \
	ALIAS(fortran_##name, papif_##name##__); \
	ALIAS(fortran_##name, PAPIF_##NAME);     \
	static void fortran_##name(__VA_ARGS__)

/* Older compilers pass a length as an int, and newer ones as a size_t, in the same place. */
#define LENGTH(name) size_t name##_len
#define FROM(name) from_fortran(name, (int)name##_len, alloca(PAPI_HUGE_STR_LEN))
#define TO(name, text) to_fortran(name, (int)name##_len, text)

static const char *from_fortran(const char *text, int len, char copy[PAPI_HUGE_STR_LEN])
{
	while (len > 0 && text[len - 1] == ' ')
		len--;
	snprintf(copy, PAPI_HUGE_STR_LEN, "%.*s", len, text);
	return copy;
}

static void to_fortran(char *out, int len, const char *text)
{
	for (int i = 0; i < len; i++)
		out[i] = *text ? *text++ : ' ';
}

/* clang-format off */
#define PLAIN(name, NAME) \
	ROUTINE(name, NAME, int *check) { *check = PAPI_##name(); }
#define CLOCK(name, NAME) \
	ROUTINE(name, NAME, long long *time) { *time = PAPI_##name(); }
#define NUMBER(name, NAME) \
	ROUTINE(name, NAME, int *number, int *check) { *check = PAPI_##name(*number); }
#define RESULT(name, NAME) \
	ROUTINE(name, NAME, int *result, int *check) { *check = PAPI_##name(result); }
#define NUMBERS(name, NAME) \
	ROUTINE(name, NAME, int *a, int *b, int *check) { *check = PAPI_##name(*a, *b); }
#define VALUES(name, NAME) \
	ROUTINE(name, NAME, int *set, long long *values, int *check) \
	{ *check = PAPI_##name(*set, values); }
#define CODES(name, NAME) \
	ROUTINE(name, NAME, int *set, int *codes, int *nr, int *check) \
	{ *check = PAPI_##name(*set, codes, *nr); }
#define STRING(name, NAME) \
	ROUTINE(name, NAME, char *text, int *check, LENGTH(text)) \
	{ *check = PAPI_##name(FROM(text)); }
#define NAMED(name, NAME) \
	ROUTINE(name, NAME, int *set, char *text, int *check, LENGTH(text)) \
	{ *check = PAPI_##name(*set, FROM(text)); }
#define RATE(name, NAME) \
	ROUTINE(name, NAME, int *code, float *real, float *cpu, long long *count, float *rate, \
		int *check) { *check = PAPI_##name(*code, real, cpu, count, rate); }

PLAIN(hl_stop, HL_STOP)
PLAIN(is_initialized, IS_INITIALIZED)
PLAIN(multiplex_init, MULTIPLEX_INIT)
PLAIN(num_hwctrs, NUM_HWCTRS)
PLAIN(rate_stop, RATE_STOP)
PLAIN(register_thread, REGISTER_THREAD)
PLAIN(unregister_thread, UNREGISTER_THREAD)

CLOCK(get_real_cyc, GET_REAL_CYC)
CLOCK(get_real_nsec, GET_REAL_NSEC)
CLOCK(get_real_usec, GET_REAL_USEC)
CLOCK(get_virt_cyc, GET_VIRT_CYC)
CLOCK(get_virt_usec, GET_VIRT_USEC)

NUMBER(cleanup_eventset, CLEANUP_EVENTSET)
NUMBER(get_multiplex, GET_MULTIPLEX)
NUMBER(lock, LOCK)
NUMBER(num_cmp_hwctrs, NUM_CMP_HWCTRS)
NUMBER(num_events, NUM_EVENTS)
NUMBER(query_event, QUERY_EVENT)
NUMBER(reset, RESET)
NUMBER(set_debug, SET_DEBUG)
NUMBER(set_domain, SET_DOMAIN)
NUMBER(set_granularity, SET_GRANULARITY)
NUMBER(set_multiplex, SET_MULTIPLEX)
NUMBER(start, START)
NUMBER(unlock, UNLOCK)

RESULT(create_eventset, CREATE_EVENTSET)
RESULT(destroy_eventset, DESTROY_EVENTSET)

NUMBERS(add_event, ADD_EVENT)
NUMBERS(assign_eventset_component, ASSIGN_EVENTSET_COMPONENT)
NUMBERS(remove_event, REMOVE_EVENT)
NUMBERS(set_cmp_domain, SET_CMP_DOMAIN)
NUMBERS(set_cmp_granularity, SET_CMP_GRANULARITY)

VALUES(accum, ACCUM)
VALUES(read, READ)
VALUES(stop, STOP)
VALUES(write, WRITE)

CODES(add_events, ADD_EVENTS)
CODES(remove_events, REMOVE_EVENTS)

STRING(hl_read, HL_READ)
STRING(hl_region_begin, HL_REGION_BEGIN)
STRING(hl_region_end, HL_REGION_END)
STRING(query_named_event, QUERY_NAMED_EVENT)

NAMED(add_named_event, ADD_NAMED_EVENT)
NAMED(remove_named_event, REMOVE_NAMED_EVENT)

RATE(flips_rate, FLIPS_RATE)
RATE(flops_rate, FLOPS_RATE)
/* clang-format on */

ROUTINE(library_init, LIBRARY_INIT, int *check)
{
	*check = PAPI_library_init(*check);
}

ROUTINE(shutdown, SHUTDOWN, void)
{
	PAPI_shutdown();
}

ROUTINE(perror, PERROR, char *text, LENGTH(text))
{
	PAPI_perror(FROM(text));
}

ROUTINE(thread_init, THREAD_INIT, unsigned long (*identify)(void), int *check)
{
	*check = PAPI_thread_init(identify);
}

ROUTINE(thread_id, THREAD_ID, int *id)
{
	*id = (int)PAPI_thread_id();
}

/* Programs may have been built against this misspelling of PAPI's. */
ROUTINE(unregster_thread, UNREGSTER_THREAD, int *check)
{
	*check = PAPI_unregister_thread();
}

ROUTINE(state, STATE, int *set, int *state, int *check)
{
	*check = PAPI_state(*set, state);
}

ROUTINE(list_events, LIST_EVENTS, int *set, int *codes, int *nr, int *check)
{
	*check = PAPI_list_events(*set, codes, nr);
}

ROUTINE(read_ts, READ_TS, int *set, long long *values, long long *cycles, int *check)
{
	*check = PAPI_read_ts(*set, values, cycles);
}

ROUTINE(enum_event, ENUM_EVENT, int *code, int *modifier, int *check)
{
	*check = PAPI_enum_event(code, *modifier);
}

ROUTINE(event_name_to_code, EVENT_NAME_TO_CODE, char *text, int *code, int *check, LENGTH(text))
{
	*check = PAPI_event_name_to_code(FROM(text), code);
}

ROUTINE(event_code_to_name, EVENT_CODE_TO_NAME, int *code, char *text, int *check, LENGTH(text))
{
	char name[PAPI_MAX_STR_LEN] = "";

	*check = PAPI_event_code_to_name(*code, name);
	TO(text, name);
}

ROUTINE(get_event_info, GET_EVENT_INFO, int *code, char *symbol, char *description, char *label,
	int *count, char *note, int *flags, int *check, LENGTH(symbol), LENGTH(description),
	LENGTH(label), LENGTH(note))
{
	PAPI_event_info_t info;

	*check = PAPI_get_event_info(*code, &info);
	if (*check)
		return;
	TO(symbol, info.symbol);
	TO(description, info.long_descr);
	TO(label, info.short_descr);
	TO(note, info.note);
	*count = (int)info.count;
	*flags = strcmp(info.derived, "NOT_DERIVED") ? PAPI_DERIVED : 0;
}

ROUTINE(ipc, IPC, float *real, float *cpu, long long *instructions, float *rate, int *check)
{
	*check = PAPI_ipc(real, cpu, instructions, rate);
}

ROUTINE(epc, EPC, int *code, float *real, float *cpu, long long *reference, long long *cycles,
	long long *events, float *rate, int *check)
{
	*check = PAPI_epc(*code, real, cpu, reference, cycles, events, rate);
}

ROUTINE(get_clockrate, GET_CLOCKRATE, int *mhz)
{
	*mhz = PAPI_get_opt(PAPI_CLOCKRATE, NULL);
}

ROUTINE(get_dmem_info, GET_DMEM_INFO, long long *values, int *check)
{
	*check = PAPI_get_dmem_info((PAPI_dmem_info_t *)values);
}

ROUTINE(get_hardware_info, GET_HARDWARE_INFO, int *ncpu, int *nnodes, int *totalcpus, int *vendor,
	char *vendor_name, int *model, char *model_name, float *revision, float *mhz,
	LENGTH(vendor_name), LENGTH(model_name))
{
	const PAPI_hw_info_t *info = machine();

	*ncpu = info->ncpu;
	*nnodes = info->nnodes;
	*totalcpus = info->totalcpus;
	*vendor = info->vendor;
	*model = info->model;
	*revision = info->revision;
	*mhz = info->mhz;
	TO(vendor_name, info->vendor_string);
	TO(model_name, info->model_string);
}

ROUTINE(get_exe_info, GET_EXE_INFO, char *path, char *name, long long *text_start,
	long long *text_end, long long *data_start, long long *data_end, long long *bss_start,
	long long *bss_end, int *check, LENGTH(path), LENGTH(name))
{
	const PAPI_address_map_t *map = &PAPI_get_executable_info()->address_info;

	TO(path, PAPI_get_executable_info()->fullname);
	TO(name, map->name);
	*text_start = (long long)(uintptr_t)map->text_start;
	*text_end = (long long)(uintptr_t)map->text_end;
	*data_start = (long long)(uintptr_t)map->data_start;
	*data_end = (long long)(uintptr_t)map->data_end;
	*bss_start = (long long)(uintptr_t)map->bss_start;
	*bss_end = (long long)(uintptr_t)map->bss_end;
	*check = PAPI_OK;
}

ROUTINE(get_preload, GET_PRELOAD, char *variable, int *check, LENGTH(variable))
{
	PAPI_option_t value = { 0 };

	*check = PAPI_get_opt(PAPI_PRELOAD, &value);
	TO(variable, value.preload.lib_preload_env);
}

/* @option is a set's domain or granularity, whose structs are alike, or the default one. */
static int get_setting(int set, int option, int *setting)
{
	PAPI_option_t value = { .domain.eventset = set };
	int result = PAPI_get_opt(option, &value);

	if (result < 0)
		return result;
	*setting = result ?: value.domain.domain;
	return PAPI_OK;
}

ROUTINE(get_domain, GET_DOMAIN, int *set, int *domain, int *option, int *check)
{
	*check = get_setting(*set, *option, domain);
}

ROUTINE(get_granularity, GET_GRANULARITY, int *set, int *granularity, int *option, int *check)
{
	*check = get_setting(*set, *option, granularity);
}

ROUTINE(set_event_domain, SET_EVENT_DOMAIN, int *set, int *domain, int *check)
{
	*check = PAPI_set_opt(PAPI_DOMAIN, &(PAPI_option_t){ .domain = { 0, *set, *domain } });
}

/* It names no event set, so it applies to the first. */
ROUTINE(set_inherit, SET_INHERIT, int *inherit, int *check)
{
	*check = PAPI_set_opt(PAPI_INHERIT, &(PAPI_option_t){ .inherit = { 0, *inherit } });
}

ROUTINE(enum_dev_type, ENUM_DEV_TYPE, int *modifier, int *handle, int *check)
{
	*check = PAPI_ENOCMP;
}

ROUTINE(get_dev_type_attr, GET_DEV_TYPE_ATTR, int *handle, int *attr, int *value, char *text,
	int *check)
{
	*check = PAPI_ENOCMP;
}

ROUTINE(get_dev_attr, GET_DEV_ATTR, int *handle, int *id, int *attr, int *value, char *text,
	int *check)
{
	*check = PAPI_ENOCMP;
}
