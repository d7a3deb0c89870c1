// SPDX-License-Identifier: LGPL-2.1-only
/* The calls that take either a preset or a native event. */
#include <string.h>

#include "counters.h"
#include "events.h"

#define INDEX(code) ((code)&PAPI_UE_AND_MASK)

static struct pmutab_catalog *catalog;

struct pmutab_catalog *shared_catalog(void)
{
	if (!catalog)
		pmutab_catalog_open(NULL, &catalog);
	return catalog;
}

void forget_events(void)
{
	forget_natives();
	forget_presets();
	forget_spare_catalog();
	pmutab_catalog_close(catalog);
	catalog = NULL;
}

int can_count(const char *names)
{
	return counters_try(shared_catalog(), names, &OWN_THREAD);
}

int find_code(const char *name, int *code)
{
	int index;

	if (!name || !code || strnlen(name, PAPI_HUGE_STR_LEN) == PAPI_HUGE_STR_LEN)
		return PAPI_EINVAL;
	if (!library.level)
		return PAPI_ENOINIT;
	index = find_preset(name);
	if (index >= 0) {
		*code = PAPI_PRESET_MASK | index;
		return PAPI_OK;
	}
	index = find_native(name);
	if (index < 0)
		return index;
	*code = PAPI_NATIVE_MASK | index;
	return PAPI_OK;
}

int find_name(int code, const char **name)
{
	*name = NULL;
	if (IS_PRESET(code))
		*name = preset_name(INDEX(code));
	else if (IS_NATIVE(code))
		*name = native_name(INDEX(code));
	if (*name)
		return PAPI_OK;
	return IS_PRESET(code) ? PAPI_ENOTPRESET : PAPI_ENOEVNT;
}

int PAPI_event_name_to_code(const char *name, int *code)
{
	lock();
	return report(unlock(find_code(name, code)));
}

int PAPI_event_code_to_name(int code, char *name)
{
	const char *found;
	int err;

	if (!name)
		return report(PAPI_EINVAL);
	lock();
	err = find_name(code, &found);
	if (!err && snprintf(name, PAPI_MAX_STR_LEN, "%s", found) >= PAPI_MAX_STR_LEN)
		err = PAPI_EBUF;
	return report(unlock(err));
}

int PAPI_get_event_component(int code)
{
	const char *name;

	lock();
	return report(unlock(find_name(code, &name)));
}

int PAPI_get_event_info(int code, PAPI_event_info_t *info)
{
	const char *name;
	int err;

	if (!info)
		return report(PAPI_EINVAL);
	lock();
	err = find_name(code, &name);
	if (err)
		return report(unlock(err));
	*info = (PAPI_event_info_t){ .event_code = code, .derived = "NOT_DERIVED" };
	copy_text(info->symbol, name);
	if (IS_PRESET(code))
		return report(unlock(describe_preset(INDEX(code), info)));
	return report(unlock(describe_native(INDEX(code), info)));
}

int PAPI_query_event(int code)
{
	const char *name;
	int err;

	lock();
	err = unlock(find_name(code, &name) ?: can_count(name));
	/* An uncore event exists, though only a set that is attached to a CPU can count it. */
	return err == PAPI_ECOMBO ? PAPI_OK : report(err);
}

int PAPI_query_named_event(const char *name)
{
	int code;

	return PAPI_event_name_to_code(name, &code) ?: PAPI_query_event(code);
}

/* Every listing ends with an error, so the debug handler is not told of it. */
int PAPI_enum_cmp_event(int *code, int modifier, int component)
{
	int index = PAPI_ENOEVNT;

	if (!code)
		return report(PAPI_EINVAL);
	if (component || library.disabled)
		return PAPI_ENOCMP;
	lock();
	if (IS_PRESET(*code))
		index = next_preset(INDEX(*code), modifier);
	else if (IS_NATIVE(*code))
		index = next_native(INDEX(*code), modifier);
	if (index >= 0)
		*code = (*code & PAPI_UE_MASK) | index;
	return unlock(index < 0 ? index : PAPI_OK);
}

int PAPI_enum_event(int *code, int modifier)
{
	return PAPI_enum_cmp_event(code, modifier, 0);
}
