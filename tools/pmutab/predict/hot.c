// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "hot.h"
#include "hotspots/rank.h"
#include "innermost.h"

#define MAX_LOOPS 10
#define LEAST_SHARE 0.01

struct search {
	struct hot_loops *hot;
	struct profile profile;
	uint32_t event;
	struct weight *weights; /* by site */
	struct object *object;
	struct build_id wanted_id;
};

static const char *keep(struct search *s, const char *text)
{
	return text ? must(pt_strdup(&s->hot->arena, text)) : NULL;
}

static const struct site *find_sampled(const struct search *s, uint64_t address)
{
	struct site wanted = { .key = { (uintptr_t)s->object, address } };

	return pt_hash_find(&s->profile.sites, &wanted.key);
}

static const char *line_at(struct search *s, uint64_t address)
{
	struct frame frames[MAX_INLINED];
	size_t count =
		name_frames(&s->profile.namer, &(struct location){ s->object, address }, frames);

	return keep(s, name_line(&s->profile.namer, own_frame(frames, count)));
}

/* An interrupt waits for the slow instruction, and finds the next. A branch may have led there. */
static size_t line_before(const struct loop_lines *loop, size_t index)
{
	for (size_t i = 0; i < loop->count; i++)
		if ((loop->lines[i].flow == FLOW_JUMP || loop->lines[i].flow == FLOW_BRANCH) &&
		    loop->lines[i].target == loop->lines[index].address)
			return i;
	return (index ?: loop->count) - 1;
}

static int add_loop(const struct function *function, const struct loop_lines *loop, void *data)
{
	struct search *s = data;
	const struct profiled_event *event = &s->profile.events[s->event];
	struct pt_strbuf region = {};
	struct weight weight = {};
	struct share share;
	size_t hottest = 0;
	double most = 0;
	int err;

	for (size_t i = 0; i < loop->count; i++) {
		const struct site *site = find_sampled(s, loop->lines[i].address);
		const struct weight *here =
			site ? &s->weights[pt_hash_index(&s->profile.sites, site)] :
			       &(struct weight){};

		weight_add(&weight, here);
		if (here->sum > most) {
			most = here->sum;
			hottest = i;
		}
	}
	if (most && event_has_skid(event))
		hottest = line_before(loop, hottest);
	if (!s->hot->symbol && weight.sum < LEAST_SHARE * event->total.sum)
		return 0;
	err = loop_write(function, loop, &region);
	share = share_of(&s->profile, s->event, &weight);
	if (!err)
		*APPEND(s->hot->loops, s->hot->count) = (struct hot_loop){
			.function = keep(s, function->name),
			.object = keep(s, s->object->path),
			.source = line_at(s, loop->lines[hottest].address),
			.region = keep(s, pt_buf_str(&region)),
			.samples = weight.samples,
			.share = share.value,
			.low = share.low,
			.high = share.high,
			.hottest = most ? keep(s, loop->lines[hottest].text) : NULL,
			.hottest_share = 100 * most / weight.sum,
		};
	pt_buf_free(&region);
	return err;
}

/* The recording may name another copy of the same build. */
static bool is_wanted_object(const struct search *s)
{
	struct build_id id = build_id_of(s->object->binary);
	struct stat a, b;

	if (!s->hot->binary)
		return true;
	if (id.size && s->wanted_id.size)
		return same_id(&id, &s->wanted_id);
	return !stat(s->hot->binary, &a) && !stat(s->object->path, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static bool is_wanted(struct search *s, uint32_t index)
{
	const struct hot_function *function = function_at(&s->profile, index);
	const char *symbol = s->hot->symbol;

	s->object = function->object;
	if (!s->object || !s->object->binary || !is_wanted_object(s))
		return false;
	return !symbol || !strcmp(symbol, function->symbol ?: "") ||
	       !strcmp(symbol, function_name(&s->profile, index));
}

static int add_function(struct search *s, uint32_t index)
{
	struct function function = { .name = function_name(&s->profile, index) };
	struct symbol bounds;
	GElf_Ehdr header;
	size_t size = 0;

	if (!gelf_getehdr(s->object->binary, &header) ||
	    !object_function_bounds(s->object, function_at(&s->profile, index)->key.start, &bounds))
		return 0;
	if (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64)
		return pt_fail(-ENOEXEC, "%s is for neither x86-64 nor arm64", s->object->path);
	function.arch = header.e_machine == EM_X86_64 ? &loop_x86_64 : &loop_arm64;
	function.address = bounds.start;
	function.size = bounds.size;
	function.code = (uint8_t *)object_bytes(s->object, bounds.start, &size);
	if (size < bounds.size || bounds.size > FUNCTION_MAX_BYTES)
		return pt_fail(-EFBIG, "'%s' is cut short, or over the limit of %d MiB",
			       function.name, FUNCTION_MAX_BYTES >> 20);
	s->hot->triple = function.arch->name;
	return innermost_visit(&function, add_loop, s);
}

static int add_functions(struct search *s)
{
	struct profile *p = &s->profile;
	struct ranking ranking = rank_functions(p, s->event);
	double least = s->hot->symbol ? 0 : LEAST_SHARE * p->events[s->event].total.sum;
	int err = 0;

	s->weights = site_weights(p, s->event);
	for (size_t i = 0; i < ranking.count && ranking.list[i].self.sum >= least && !err; i++) {
		if (is_wanted(s, ranking.list[i].function))
			err = add_function(s, ranking.list[i].function);
		if (err && !s->hot->symbol) {
			cli_message("warning: %s", pmutab_error());
			err = 0;
		}
	}
	free(s->weights);
	free(ranking.list);
	return err;
}

static int by_share(const void *left, const void *right)
{
	const struct hot_loop *a = left, *b = right;

	return COMPARE(b->share, a->share) ?: strcmp(a->region, b->region);
}

int hot_loops_find(struct hot_loops *hot, struct pt_strbuf *source)
{
	struct search s = { .hot = hot };
	struct profile *p = &s.profile;
	int err = profile_open(p, hot->recording, -1);

	p->no_stacks = true;
	p->namer.objects.debug_dir = hot->debug_dir;
	if (!err)
		err = profile_read(p);
	if (err)
		pt_prefix_error("%s", hot->recording);
	if (!err && hot->binary && !read_build_id(hot->binary, &s.wanted_id) &&
	    access(hot->binary, R_OK))
		err = pt_fail_errno("%s", hot->binary);
	while (s.event < p->nr_events && !p->events[s.event].total.samples)
		s.event++;
	if (!err && s.event < p->nr_events)
		err = add_functions(&s);
	profile_close(p);
	if (!err && !hot->count)
		err = pt_fail(-ENOENT, "%s has no hot loop%s%s", hot->recording,
			      hot->symbol || hot->binary ? " in " : "",
			      hot->symbol	  ?:
				      hot->binary ?:
						    "");
	sort(hot->loops, hot->count, sizeof(*hot->loops), by_share);
	if (!hot->symbol && hot->count > MAX_LOOPS)
		hot->count = MAX_LOOPS;
	for (size_t i = 0; i < hot->count; i++)
		pt_buf_puts(source, hot->loops[i].region);
	return err;
}

void hot_loops_free(struct hot_loops *hot)
{
	free(hot->loops);
	pt_arena_free(&hot->arena);
}
