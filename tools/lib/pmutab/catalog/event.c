// SPDX-License-Identifier: LGPL-2.1-only
/* The syntax of -e: lists, groups, modifiers, breakpoints and tracepoints. */
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "base/text.h"
#include "catalog/spelling.h"

#define MAX_EVENT_LENGTH 4096
#define MODIFIER_LETTERS "ukhGHIDepPSWb"
#define USUAL_MODIFIERS "u, k, h, G, H, I, D and e"
#define PRESET_PREFIX "PAPI_"
#define BREAKPOINT_PREFIX "mem:"
#define ALL_LEVELS (PT_EXCLUDE_USER | PT_EXCLUDE_KERNEL | PT_EXCLUDE_HV)

struct parser {
	struct pt_resolver resolver;
	struct pt_events *events;
	const char *rest;
	const char *letters; /* of the tracepoints being added */
};

static bool are_modifiers(const char *text)
{
	return *text && !text[strspn(text, MODIFIER_LETTERS)];
}

/* Naming one member of a set excludes the others, until they are named too. */
static void include(struct pt_event *event, unsigned int member, unsigned int set,
		    unsigned int given)
{
	if (!(event->modifiers & given))
		event->modifiers |= set | given;
	event->modifiers &= ~member;
}

static int apply_modifier(struct pt_event *event, char letter)
{
	const unsigned int sides = PT_EXCLUDE_HOST | PT_EXCLUDE_GUEST;

	switch (letter) {
	case 'u':
		include(event, PT_EXCLUDE_USER, ALL_LEVELS, PT_LEVELS_GIVEN);
		return 0;
	case 'k':
		include(event, PT_EXCLUDE_KERNEL, ALL_LEVELS, PT_LEVELS_GIVEN);
		return 0;
	case 'h':
		include(event, PT_EXCLUDE_HV, ALL_LEVELS, PT_LEVELS_GIVEN);
		return 0;
	case 'G':
		include(event, PT_EXCLUDE_GUEST, sides, PT_GUEST_GIVEN);
		return 0;
	case 'H':
		include(event, PT_EXCLUDE_HOST, sides, PT_GUEST_GIVEN);
		return 0;
	case 'I':
		event->modifiers |= PT_EXCLUDE_IDLE;
		return 0;
	case 'D':
		event->modifiers |= PT_PINNED;
		return 0;
	case 'e':
		event->modifiers |= PT_EXCLUSIVE;
		return 0;
	case 'p': /* these three concern sampling */
	case 'P':
	case 'S':
	case 'W': /* every group is weak */
		return 0;
	case 'b':
		return pt_fail(-EINVAL,
			       "the modifier 'b' asks for BPF counters, which pmutab lacks");
	default:
		return pt_fail(-EINVAL, "'%c' is not a modifier; they are " USUAL_MODIFIERS,
			       letter);
	}
}

static int apply_modifiers(struct parser *parser, struct pt_event *event, const char *letters)
{
	if (!*letters)
		return 0;
	for (const char *letter = letters; *letter; letter++) {
		int err = apply_modifier(event, *letter);

		if (err)
			return err;
	}
	event->suffix = pt_sprintf(parser->resolver.arena, "%s%s", event->suffix, letters);
	return event->suffix ? 0 : -ENOMEM;
}

static struct pt_event *new_event(struct parser *parser, const char *name)
{
	struct pt_event *event;

	if (parser->events->nr >= PT_MAX_EVENTS) {
		pt_set_error("more than %d events", PT_MAX_EVENTS);
		return NULL;
	}
	event = name ? pt_append(&parser->events->items, &parser->events->nr) : NULL;
	if (event)
		*event = (struct pt_event){
			.name = name,
			.suffix = "",
			.scale = 1,
			.unit = "",
			.modifiers = PT_EXCLUDE_GUEST,
		};
	return event;
}

static int add_encoded(struct parser *parser, const char *name, const struct pt_encoding *encoding,
		       const char *letters)
{
	struct pt_event *event = new_event(parser, name);

	if (!event)
		return -E2BIG;
	event->encodings = pt_alloc(parser->resolver.arena, 1, sizeof(*encoding));
	if (!event->encodings)
		return -ENOMEM;
	*event->encodings = *encoding;
	event->nr_encodings = 1;
	return apply_modifiers(parser, event, letters);
}

static int add_tracepoint(void *context, const char *system, const char *name, uint64_t id)
{
	struct parser *parser = context;
	const char *letters = parser->letters;
	struct pt_encoding encoding = {
		.pmu_name = "tracepoint",
		.type = PERF_TYPE_TRACEPOINT,
		.config = { id },
		.source = PT_SOURCE_TERMS,
	};

	return add_encoded(parser,
			   pt_sprintf(parser->resolver.arena, "%s:%s%s%s", system, name,
				      *letters ? ":" : "", letters),
			   &encoding, letters);
}

static uint32_t breakpoint_access(const char *letters)
{
	if (letters[strspn(letters, "rwx")])
		return 0;
	return (strchr(letters, 'r') ? HW_BREAKPOINT_R : 0) |
	       (strchr(letters, 'w') ? HW_BREAKPOINT_W : 0) |
	       (strchr(letters, 'x') ? HW_BREAKPOINT_X : 0);
}

/* ADDRESS[/LENGTH][:rwx][:MODIFIERS]. The kernel keeps the first two in config1 and config2. */
static int parse_breakpoint(struct parser *parser, const char *name, char *text)
{
	struct pt_encoding encoding = {
		.pmu_name = "breakpoint",
		.type = PERF_TYPE_BREAKPOINT,
		.source = PT_SOURCE_TERMS,
	};
	char *length = strsep(&text, ":"), *address = strsep(&length, "/");
	char *letters = strsep(&text, ":");

	encoding.bp_type = letters ? breakpoint_access(letters) : 0;
	if (encoding.bp_type) {
		letters = text;
		text = NULL;
	} else {
		encoding.bp_type = HW_BREAKPOINT_RW;
	}
	encoding.config[2] =
		encoding.bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	if (text || !pt_parse_u64(address, &encoding.config[1]) ||
	    (length && !pt_parse_u64(length, &encoding.config[2])))
		return pt_fail(-EINVAL, "a breakpoint is mem:ADDRESS[/LENGTH][:rwx]");
	return add_encoded(parser, name, &encoding, letters ?: "");
}

/* Takes out the terms that are for the tool or for sampling, and not for the PMU. */
static void take_tool_terms(struct pt_terms *terms, struct pt_event *event)
{
	static const char ignored[][16] = { "period", "freq", "metric-id" };
	const char *per_core = pt_terms_take(terms, "percore");

	event->name = pt_terms_take(terms, "name") ?: event->name;
	if (per_core && strcmp(per_core, "0") != 0)
		event->modifiers |= PT_PER_CORE;
	for (size_t i = 0; i < ARRAY_SIZE(ignored); i++)
		pt_terms_take(terms, ignored[i]);
}

/* HEAD/TERMS/MODIFIERS */
static int parse_with_terms(struct parser *parser, const char *name, char *text)
{
	char *head = pt_trim(strsep(&text, "/")), *letters = strrchr(text, '/');
	struct pt_event *event;
	struct pt_terms terms;
	int err;

	if (!letters)
		return pt_fail(-EINVAL, "the closing '/' is missing");
	if (strchr(head, ':'))
		return pt_fail(-EINVAL,
			       "modifiers follow the closing '/', and a tracepoint takes no terms");
	*letters++ = '\0';
	err = pt_terms_split(text, &terms);
	if (err)
		return err;
	event = new_event(parser, name);
	if (!event)
		return -E2BIG;
	take_tool_terms(&terms, event);
	return pt_resolve(&parser->resolver, head, &terms, event) ?:
		       apply_modifiers(parser, event, letters + (*letters == ':'));
}

static bool is_preset(const char *symbol)
{
	return pt_starts_with_any_case(symbol, PRESET_PREFIX);
}

static int parse_name(struct parser *parser, const char *name, const char *symbol,
		      const char *letters)
{
	struct pt_event *event = new_event(parser, name);
	int err = 0;

	if (!event)
		return -E2BIG;
	event->preset = is_preset(symbol);
	if (event->preset)
		event->symbol = symbol;
	else
		err = pt_resolve_any_name(&parser->resolver, NULL, symbol, event);
	return err ?: apply_modifiers(parser, event, letters);
}

/* libpfm4's and LIKWID's [PMU::]EVENT:WORD... */
static int parse_with_masks(struct parser *parser, const char *name)
{
	char *text = pt_strdup(parser->resolver.arena, name);
	struct pt_event *event = new_event(parser, name);
	char letters[PT_LETTERS_SIZE];

	if (!text || !event)
		return text ? -E2BIG : -ENOMEM;
	if (is_preset(name))
		return pt_fail(-EINVAL, "a preset takes one colon, and then only " USUAL_MODIFIERS);
	return pt_resolve_with_masks(&parser->resolver, text, event, letters) ?:
		       apply_modifiers(parser, event, letters);
}

/* TYPE:CONFIG[:MODIFIERS] */
static int parse_numbers(struct parser *parser, const char *name, uint64_t type, uint64_t config,
			 const char *letters)
{
	struct pt_event *event = new_event(parser, name);

	if (!event)
		return -E2BIG;
	if (type > UINT32_MAX)
		return pt_fail(-ERANGE, "a PMU's type has at most 32 bits");
	return pt_resolve_numbers(&parser->resolver, type, config, event) ?:
		       apply_modifiers(parser, event, letters);
}

static bool is_event(struct parser *parser, const char *symbol)
{
	struct pt_event event = { .name = symbol, .suffix = "", .scale = 1, .unit = "" };

	return is_preset(symbol) || !pt_resolve(&parser->resolver, symbol, NULL, &event);
}

/* Tracepoints' systems are in lower case, and other tools write their events in capitals. */
static bool looks_like_tracepoint(struct parser *parser, const char *system)
{
	return !strpbrk(system, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") && !is_event(parser, system);
}

/* What is neither a tracepoint nor an event with masks gets the message of the likelier one. */
static int parse_tracepoint(struct parser *parser, const char *name, const char *system,
			    const char *tracepoint)
{
	int err = pt_tracepoints_find(parser->resolver.catalog->root, system, tracepoint,
				      add_tracepoint, parser);
	const char *message;
	int other_err;

	if (err != -ENOENT && err != -EACCES)
		return err;
	message = pt_strdup(parser->resolver.arena, pmutab_error());
	if (!message)
		return -ENOMEM;
	if (looks_like_tracepoint(parser, system)) {
		other_err = parse_with_masks(parser, name);
		return other_err == -ENOENT ? pt_fail(err, "%s", message) : other_err;
	}
	return parse_with_masks(parser, name);
}

/* NAME[:MODIFIERS], TYPE:CONFIG[:MODIFIERS], SYSTEM:TRACEPOINT[:MODIFIERS] or NAME:MASK... */
static int parse_with_colons(struct parser *parser, const char *name, char *text)
{
	const char *first = strsep(&text, ":"), *second = strsep(&text, ":");
	const size_t few_letters = 2;
	uint64_t type, config;

	if (!second)
		return parse_name(parser, name, first, "");
	if (pt_parse_u64(first, &type) && pt_parse_u64(second, &config))
		return parse_numbers(parser, name, type, config, text ?: "");
	if ((!*second && text) || strchr(name, '=') || (!text && !strcmp(second, "i")))
		return parse_with_masks(parser, name);
	if (!text &&
	    (are_modifiers(second) || (strlen(second) <= few_letters && !strpbrk(second, "*?"))))
		return pt_is_unit_mask(parser->resolver.catalog, first, second) ?
			       parse_with_masks(parser, name) :
			       parse_name(parser, name, first, second);
	parser->letters = text ?: "";
	return parse_tracepoint(parser, name, first, second);
}

static bool is_breakpoint(const char *text)
{
	return pt_starts_with(text, BREAKPOINT_PREFIX);
}

/* An event ends at a comma or brace that is not between slashes. */
static size_t event_length(const char *text)
{
	bool in_terms = false, quoted = false;
	size_t len;

	if (is_breakpoint(text))
		return strcspn(text, ",{}");
	for (len = 0; text[len] && (in_terms || !strchr(",{}", text[len])); len++) {
		quoted ^= in_terms && text[len] == '\'';
		in_terms ^= !quoted && text[len] == '/';
	}
	return len;
}

static char *take_text(struct parser *parser, size_t len)
{
	char *text = pt_strndup(parser->resolver.arena, parser->rest, len);

	parser->rest += len;
	return text ? pt_trim(text) : NULL;
}

static void skip_space(struct parser *parser)
{
	parser->rest += strspn(parser->rest, " \t\r\n");
}

static int parse_event(struct parser *parser)
{
	const char *name;
	size_t len;
	char *text;
	int err;

	skip_space(parser);
	len = event_length(parser->rest);
	if (!len)
		return pt_fail(-EINVAL, "an event is missing %s%.32s",
			       *parser->rest ? "before " : "at the end", parser->rest);
	if (len > MAX_EVENT_LENGTH)
		return pt_fail(-E2BIG, "an event is longer than %d bytes", MAX_EVENT_LENGTH);
	name = take_text(parser, len);
	text = name ? pt_strdup(parser->resolver.arena, name) : NULL;
	if (!text)
		return -ENOMEM;
	if (is_breakpoint(text))
		err = parse_breakpoint(parser, name, text + strlen(BREAKPOINT_PREFIX));
	else if (strchr(text, '/'))
		err = parse_with_terms(parser, name, text);
	else
		err = parse_with_colons(parser, name, text);
	return err && err != -ENOENT ? pt_fail_within(err, "%.256s", name) : err;
}

static int parse_group(struct parser *parser)
{
	struct pt_events *events = parser->events;
	int first = events->nr, err;
	const char *letters;

	do {
		parser->rest++;
		err = parse_event(parser);
	} while (!err && *parser->rest == ',');
	if (err)
		return err;
	if (*parser->rest != '}')
		return pt_fail(-EINVAL, *parser->rest ? "groups cannot be nested" :
							"a group's closing '}' is missing");
	parser->rest++;
	letters = take_text(parser, strcspn(parser->rest, ","));
	if (!letters)
		return -ENOMEM;
	if (*letters && *letters++ != ':')
		return pt_fail(-EINVAL, "only ':MODIFIERS' or a comma may follow a group");
	if (strlen(letters) > strlen(MODIFIER_LETTERS))
		return pt_fail(-EINVAL, "a group has too many modifiers");
	events->nr_groups++;
	for (int i = first; !err && i < events->nr; i++) {
		events->items[i].group = events->nr_groups;
		err = apply_modifiers(parser, &events->items[i], letters);
	}
	return err;
}

static int parse_list(struct parser *parser)
{
	for (;;) {
		/* perf lets a group have a name, which counting does not use. */
		size_t name_len = strcspn(parser->rest, ",{}/");
		int err;

		if (parser->rest[name_len] == '{')
			parser->rest += name_len;
		err = *parser->rest == '{' ? parse_group(parser) : parse_event(parser);
		if (err || !*parser->rest)
			return err;
		if (*parser->rest != ',')
			return pt_fail(-EINVAL, "unexpected '%c' in the list of events",
				       *parser->rest);
		parser->rest++;
	}
}

int pt_events_parse(struct pmutab_catalog *catalog, struct pt_arena *arena, const char *text,
		    struct pt_events *events)
{
	struct parser parser = { { catalog, arena }, events, text };
	int before = events->nr;
	int err = parse_list(&parser);

	if (err)
		events->nr = before;
	return err;
}

void pt_event_attr(const struct pt_event *event, const struct pt_encoding *encoding,
		   union pt_attr *out)
{
	struct perf_event_attr *attr = &out->attr;
	unsigned int modifiers = event->modifiers;

	/* Most PMUs outside the core refuse the default of leaving guests out. */
	if (!encoding->core && !(modifiers & PT_GUEST_GIVEN))
		modifiers &= ~PT_EXCLUDE_GUEST;
	memset(out, 0, sizeof(*out));
	attr->size = sizeof(*out);
	attr->type = encoding->type;
	attr->bp_type = encoding->bp_type;
	attr->config = encoding->config[0];
	attr->config1 = encoding->config[1];
	attr->config2 = encoding->config[2];
	/* config3 is newer than some headers. Older kernels accept it while it is 0. */
	out->words[ARRAY_SIZE(out->words) - 1] = encoding->config[3];
	attr->exclude_user = !!(modifiers & PT_EXCLUDE_USER);
	attr->exclude_kernel = !!(modifiers & PT_EXCLUDE_KERNEL);
	attr->exclude_hv = !!(modifiers & PT_EXCLUDE_HV);
	attr->exclude_host = !!(modifiers & PT_EXCLUDE_HOST);
	attr->exclude_guest = !!(modifiers & PT_EXCLUDE_GUEST);
	attr->exclude_idle = !!(modifiers & PT_EXCLUDE_IDLE);
	attr->pinned = !!(modifiers & PT_PINNED);
	attr->exclusive = !!(modifiers & PT_EXCLUSIVE);
}
