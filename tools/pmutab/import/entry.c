// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "base/text.h"
#include "entry.h"

#define NAME_SIZE 256

struct pair {
	const char *key, *value;
};

/* The first of these that an event has is its code. */
static const struct pair code_terms[] = {
	{ "ConfigCode", "config" },
	{ "EventidCode", "eventid" },
	{ "EventCode", "event" },
};

static const struct pair other_terms[] = {
	{ "UMask", "umask" },
	{ "CounterMask", "cmask" },
	{ "EdgeDetect", "edge" },
	{ "Invert", "inv" },
	{ "AnyThread", "any" },
	{ "PortMask", "ch_mask" },
	{ "FCMask", "fc_mask" },
	{ "NodeType", "type" },
	{ "RdWrMask", "rdwrmask" },
	{ "EnAllCores", "enallcores" },
	{ "EnAllSlices", "enallslices" },
	{ "SliceId", "sliceid" },
	{ "ThreadMask", "threadmask" },
};

/* Units whose PMU is not "uncore_" and the unit, or the unit alone. */
static const struct pair pmu_names[] = {
	{ "CBO", "uncore_cbox" },     { "SBO", "uncore_sbox" },	  { "QPI LL", "uncore_qpi" },
	{ "UPI LL", "uncore_upi" },   { "iMPH-U", "uncore_arb" }, { "L3PMC", "amd_l3" },
	{ "DFPMC", "amd_df" },	      { "UMCPMC", "amd_umc" },	  { "HAC_CBO", "uncore_hac_cbox" },
	{ "iMC_DCLK", "uncore_imc" },
};

static const char *const unprefixed_units[] = { "cpu_", "hisi_", "imx", "ali_", "arm_" };

static const char *const metric_keys[PT_METRIC_WORDS] = {
	[PT_METRIC_NAME] = "MetricName",
	[PT_METRIC_COMPAT] = "Compat",
	[PT_METRIC_FORMULA] = "MetricExpr",
	[PT_METRIC_THRESHOLD] = "MetricThreshold",
	[PT_METRIC_GROUPS] = "MetricGroup",
	[PT_METRIC_SCALE_UNIT] = "ScaleUnit",
	[PT_METRIC_CONSTRAINT] = "MetricConstraint",
	[PT_METRIC_NO_GROUP] = "MetricgroupNoGroup",
	[PT_METRIC_AGGREGATION] = "AggregationMode",
};

static const char *text_of(const json_t *entry, const char *key)
{
	return json_string_value(json_object_get(entry, key)) ?: "";
}

static int lower_case(const char *prefix, const char *text, char result[NAME_SIZE])
{
	if (snprintf(result, NAME_SIZE, "%s%s", prefix, text) >= NAME_SIZE)
		return pt_fail(-EINVAL, "'%.40s...' is too long for a name", text);
	for (; *result; result++)
		*result = pt_lower(*result);
	return 0;
}

/* Of a list of alternatives, the first. A missing key is 0. */
static int number_of(const json_t *entry, const char *key, uint64_t *number)
{
	const json_t *value = json_object_get(entry, key);
	const char *text = text_of(entry, key);
	size_t len = strcspn(text, ",");
	char first[32];

	*number = json_integer_value(value);
	if (!value || (json_is_integer(value) && json_integer_value(value) >= 0) ||
	    (json_is_string(value) && !*text))
		return 0;
	snprintf(first, sizeof(first), "%.*s", (int)len, text);
	if (len >= sizeof(first) || !pt_parse_u64(pt_trim(first), number))
		return pt_fail(-EINVAL, "%s \"%.40s\" is not a number", key, text);
	return 0;
}

static bool is_set(const json_t *entry, const char *key)
{
	uint64_t number;

	return json_is_true(json_object_get(entry, key)) ||
	       (!number_of(entry, key, &number) && number);
}

static int pmu_of(const json_t *entry, char pmu[NAME_SIZE])
{
	const char *unit = text_of(entry, "Unit");

	for (size_t i = 0; i < ARRAY_SIZE(pmu_names); i++)
		if (!strcmp(unit, pmu_names[i].key))
			return lower_case("", pmu_names[i].value, pmu);
	for (size_t i = 0; i < ARRAY_SIZE(unprefixed_units); i++)
		if (pt_starts_with(unit, unprefixed_units[i]))
			return lower_case("", unit, pmu);
	return lower_case(*unit ? "uncore_" : "", unit, pmu);
}

static int spell_terms(const json_t *entry, struct pt_strbuf *terms)
{
	const struct pair *code = code_terms, *term;
	const char *filter = text_of(entry, "Filter");
	uint64_t value, extension;
	int err;

	while (code < code_terms + ARRAY_SIZE(code_terms) - 1 && !json_object_get(entry, code->key))
		code++;
	err = number_of(entry, code->key, &value) ?: number_of(entry, "ExtSel", &extension);
	if (err)
		return err;
	pt_buf_printf(terms, "%s=0x%" PRIx64, code->value, value | extension << 8);
	pt_for_each(term, other_terms, ARRAY_SIZE(other_terms)) {
		err = number_of(entry, term->key, &value);
		if (err)
			return err;
		if (value)
			pt_buf_printf(terms, ",%s=0x%" PRIx64, term->value, value);
	}
	if (*filter)
		pt_buf_printf(terms, ",%s", filter);
	return terms->failed ? pt_nomem() : 0;
}

static const char *description_of(const json_t *entry)
{
	const char *brief = text_of(entry, "BriefDescription");

	return *brief ? brief : text_of(entry, "PublicDescription");
}

static uint32_t latency_of(const json_t *entry)
{
	double hundredths =
		100 * json_number_value(json_object_get(entry, "RetirementLatencyMean"));

	return hundredths > 0 && hundredths < UINT32_MAX ? (uint32_t)(hundredths + 0.5) : 0;
}

/* A core event's code is the built-in list's business, so only its description is kept. */
static int add_event(struct store *store, const json_t *entry, const char *pmu, const char *topic,
		     struct records *events)
{
	const char *details = text_of(entry, "PublicDescription");
	bool core = !*pmu || !strncmp(pmu, "cpu_", 4);
	struct pt_strbuf terms = { 0 };
	struct record event = { 0 };
	char name[NAME_SIZE];
	int err = lower_case("", text_of(entry, "EventName"), name);

	if (!err && !core)
		err = spell_terms(entry, &terms);
	if (!err) {
		const char *const strings[] = {
			[PT_EVENT_NAME] = name,
			[PT_EVENT_PMU] = pmu,
			[PT_EVENT_COMPAT] = text_of(entry, "Compat"),
			[PT_EVENT_TERMS] = pt_buf_str(&terms),
			[PT_EVENT_SCALE_UNIT] = text_of(entry, "ScaleUnit"),
			[PT_EVENT_TOPIC] = topic,
			[PT_EVENT_DESCRIPTION] = description_of(entry),
			[PT_EVENT_DETAILS] = strcmp(details, description_of(entry)) ? details : "",
		};

		for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
			event.words[i] = store_string(store, strings[i]);
		event.words[PT_EVENT_FLAGS] =
			(core ? PT_FLAG_CORE : 0) |
			(is_set(entry, "PerPkg") ? PT_FLAG_PER_PKG : 0) |
			(is_set(entry, "Deprecated") ? PT_FLAG_DEPRECATED : 0);
		event.words[PT_EVENT_LATENCY] = latency_of(entry);
		err = records_add(events, &event);
	}
	pt_buf_free(&terms);
	return err;
}

static int add_metric(struct store *store, const json_t *entry, const char *pmu,
		      struct records *metrics)
{
	struct record metric = { 0 };

	if (!*text_of(entry, "MetricExpr"))
		return pt_fail(-EINVAL, "the metric has no MetricExpr");
	for (int i = 0; i < PT_METRIC_WORDS; i++)
		if (metric_keys[i])
			metric.words[i] = store_string(store, text_of(entry, metric_keys[i]));
	metric.words[PT_METRIC_PMU] = store_string(store, pmu);
	metric.words[PT_METRIC_DESCRIPTION] = store_string(store, description_of(entry));
	return records_add(metrics, &metric);
}

static const char *name_of(const json_t *entry)
{
	return text_of(entry, *text_of(entry, "EventName") ? "EventName" : "MetricName");
}

int entry_add_standard(json_t *standard, json_t *entry)
{
	char name[NAME_SIZE];
	int err = lower_case("", name_of(entry), name);

	if (!err && *name && json_object_set(standard, name, entry))
		return pt_nomem();
	return err;
}

/* The model's own fields win. */
static int inherit(json_t *standard, json_t *entry)
{
	const char *reference = text_of(entry, "ArchStdEvent");
	char name[NAME_SIZE];
	int err = lower_case("", reference, name);

	if (err || !*name)
		return err;
	if (!json_object_get(standard, name))
		return pt_fail(-ENOENT, "ArchStdEvent %s is not defined", reference);
	return json_object_update_missing(entry, json_object_get(standard, name)) ? pt_nomem() : 0;
}

int entry_convert(struct store *store, json_t *standard, json_t *entry, const char *topic,
		  struct contents *contents)
{
	char pmu[NAME_SIZE];
	int err = inherit(standard, entry) ?: pmu_of(entry, pmu);

	if (err)
		return err;
	if (*text_of(entry, "EventName"))
		err = add_event(store, entry, pmu, topic, &contents->events);
	if (!err && *text_of(entry, "MetricName"))
		err = add_metric(store, entry, pmu, &contents->metrics);
	return err ? pt_fail_within(err, "%.80s", name_of(entry)) : 0;
}
