// SPDX-License-Identifier: LGPL-2.1-only
/* From a scheduled plan and a target to the kernel groups that count it. */
#include <stdlib.h>
#include <string.h>

#include "base/topology.h"
#include "session/counters.h"

/* The kernel refuses a group whose read() would pass 16 KiB. */
#define MAX_GROUP 1024
#define SOFTWARE_GROUP 0
#define OWN_EVENT (-1)

/* A member, with what decides its group. */
struct slot {
	struct pt_member member;
	const char *cgroup;
	const struct pt_pmu *pmu;
	int group; /* the event's, SOFTWARE_GROUP, or below that for a group of one */
	bool leads;
};

/* A group's members, the same at every place. */
struct shape {
	struct pt_member *members;
	int nr;
	const struct pt_event *event; /* the first member's */
	const struct pt_encoding *encoding;
};

struct layout {
	struct pt_counters *counters;
	struct slot *slots;
	struct shape *shapes;
	int nr_slots, nr_shapes;
	struct shape clock; /* a lone dummy event, whose running time is the thread's on one CPU */
	int nr_fds;
};

static const struct pt_member dummy_member = { OWN_EVENT, &pt_dummy_encoding };

/* Software events share one group, so that one read() gives them all. */
static int group_key(const struct pt_event *event, const struct pt_encoding *encoding, int index)
{
	int alone = SOFTWARE_GROUP - 1 - index;

	if (!pt_is_software(encoding))
		return event->group ?: alone;
	return event->modifiers & (PT_PINNED | PT_EXCLUSIVE) ? alone : SOFTWARE_GROUP;
}

static int collect_slots(struct layout *layout)
{
	const struct pmutab_plan *plan = layout->counters->plan;

	for (int i = 0; i < plan->nr_evsels; i++) {
		const struct pt_event *event = &plan->evsels[i].event;
		const struct pt_encoding *encoding;

		if (!pt_counters_cover(layout->counters, &plan->evsels[i]))
			continue;
		pt_for_each(encoding, event->encodings, event->nr_encodings) {
			struct slot *slot;

			if (!pt_can_open(encoding))
				continue;
			slot = pt_append(&layout->slots, &layout->nr_slots);
			if (!slot)
				return -ENOMEM;
			*slot = (struct slot){
				.member = { i, encoding },
				.cgroup = plan->evsels[i].cgroup ?: "",
				.pmu = pt_is_software(encoding) ? NULL : encoding->pmu,
				.group = group_key(event, encoding, i),
				.leads = pt_is_slots(encoding),
			};
		}
	}
	return 0;
}

/* Groups are opened in the order written, with lone events after them. */
static int compare_groups(const struct slot *a, const struct slot *b)
{
	if (a->group != b->group)
		return (a->group < 0) - (b->group < 0) ?: abs(a->group) - abs(b->group);
	if (a->pmu != b->pmu)
		return strcmp(a->pmu ? a->pmu->name : "", b->pmu ? b->pmu->name : "");
	return strcmp(a->cgroup, b->cgroup);
}

static int compare_slots(const void *first, const void *second)
{
	const struct slot *a = first, *b = second;

	return compare_groups(a, b) ?: b->leads - a->leads ?: a->member.event - b->member.event;
}

static int build_shapes(struct layout *layout)
{
	struct pt_counters *counters = layout->counters;
	const struct slot *slots = layout->slots;

	if (!slots)
		return 0;
	qsort(layout->slots, layout->nr_slots, sizeof(*slots), compare_slots);
	for (int first = 0, end = 0; first < layout->nr_slots; first = end) {
		struct shape *shape = pt_append(&layout->shapes, &layout->nr_shapes);

		while (end < layout->nr_slots && end - first < MAX_GROUP &&
		       !compare_groups(&slots[first], &slots[end]))
			end++;
		if (!shape)
			return -ENOMEM;
		/* With room for a witness. */
		shape->members =
			pt_alloc(&counters->arena, end - first + 1, sizeof(*shape->members));
		if (!shape->members)
			return -ENOMEM;
		while (first + shape->nr < end) {
			shape->members[shape->nr] = slots[first + shape->nr].member;
			shape->nr++;
		}
		shape->event = &counters->plan->evsels[shape->members->event].event;
		shape->encoding = shape->members->encoding;
	}
	return 0;
}

static bool has_witness(const struct layout *layout, const struct pt_pmu *pmu)
{
	const struct shape *shape;

	pt_for_each(shape, layout->shapes, layout->nr_shapes)
		if (shape->nr > 1 && (!shape->encoding->pmu || shape->encoding->pmu == pmu))
			return true;
	return false;
}

/*
 * A CPU that goes offline breaks its groups up, and that is the only trace it leaves. So every
 * CPU needs one group of at least two.
 */
static void add_witnesses(const struct layout *layout)
{
	struct shape *shape;

	pt_for_each(shape, layout->shapes, layout->nr_shapes)
		if (!pt_is_system_wide(shape->encoding) &&
		    !has_witness(layout, shape->encoding->pmu))
			shape->members[shape->nr++] = dummy_member;
}

/* Until there is an array of groups, this only counts them. */
static int add_group(struct layout *layout, const struct shape *shape, int place, pid_t tid,
		     int cpu)
{
	struct pt_counters *counters = layout->counters;
	struct pt_arena *arena = &counters->arena;
	struct pt_group *group;

	counters->nr_groups++;
	if (!counters->groups)
		return 0;
	group = &counters->groups[counters->nr_groups - 1];
	*group = (struct pt_group){
		.members = shape->members,
		.nr_members = shape->nr,
		.place = place,
		.tid = tid,
		.cpu = cpu,
		.now = pt_alloc(arena, shape->nr, 3 * sizeof(*group->now)),
		.refusals = pt_alloc(arena, shape->nr, sizeof(*group->refusals)),
		.ids = pt_alloc(arena, shape->nr, sizeof(*group->ids)),
		.fds = pt_alloc(arena, shape->nr, sizeof(*group->fds)),
	};
	if (!group->now || !group->refusals || !group->ids || !group->fds) {
		counters->nr_groups--;
		return -ENOMEM;
	}
	group->mark = group->now + shape->nr;
	group->carried = group->mark + shape->nr;
	memset(group->fds, -1, shape->nr * sizeof(*group->fds));
	layout->nr_fds += shape->nr;
	return 0;
}

static bool is_on_some_cores_only(const struct layout *layout, const struct shape *shape)
{
	const struct pmutab_plan *plan = layout->counters->plan;
	const struct pt_member *member;

	pt_for_each(member, shape->members, shape->nr)
		if (member->encoding->core &&
		    !pt_is_on_all_cores(plan, &plan->evsels[member->event].event))
			return true;
	return false;
}

/*
 * A thread's event stays enabled while the thread is on a CPU where it cannot count. Clocks tell
 * that time apart from multiplexing. Groups with the same CPUs, at one place, share them.
 */
static int add_clocks(struct layout *layout, const struct shape *shape, int group_index)
{
	struct pt_counters *counters = layout->counters;
	struct pt_group *group = counters->groups ? &counters->groups[group_index] : NULL;
	const struct pt_cpulist *cpus = shape->encoding->pmu->cpus;
	int first = counters->nr_groups, err = 0;

	for (const struct pt_group *other = group; other && other-- != counters->groups;) {
		if (other->place != group->place)
			break;
		if (other->clocks && other->clocks->cpu >= 0 &&
		    other->members->encoding->pmu == shape->encoding->pmu) {
			group->clocks = other->clocks;
			group->nr_clocks = other->nr_clocks;
			return 0;
		}
	}
	for (int i = 0; !err && cpus && i < cpus->nr; i++)
		err = add_group(layout, &layout->clock, group ? group->place : 0,
				group ? group->tid : 0, cpus->cpus[i]);
	if (group) {
		group->clocks = &counters->groups[first];
		group->nr_clocks = counters->nr_groups - first;
	}
	return err;
}

/*
 * A pinned group that loses its counters stops its own times too. read() tells of that, but not
 * for a child's copy, and not once the thread has ended.
 */
static bool may_stop_unseen(const struct layout *layout, const struct shape *shape, pid_t tid)
{
	return shape->event->modifiers & PT_PINNED &&
	       (tid || pt_counters_have(layout->counters, PMUTAB_SESSION_INHERIT));
}

/*
 * Linux 6.1 stops the enabled time of a child's counter when the child leaves its kind of core for
 * the last time. What the counter missed after that shows only on a clock that runs everywhere.
 */
static bool may_lose_time(const struct layout *layout, const struct shape *shape)
{
	const struct pt_core *cores;

	return shape->encoding->core &&
	       pt_counters_have(layout->counters, PMUTAB_SESSION_INHERIT) &&
	       pt_catalog_cores(layout->counters->plan->catalog, &cores) > 1;
}

static int lay_out_place(struct layout *layout, int place, pid_t tid, int cpu)
{
	struct pt_counters *counters = layout->counters;
	const struct shape *shape;
	int clock = -1, err = 0;

	pt_for_each(shape, layout->shapes, layout->nr_shapes) {
		bool timed = tid >= 0 && !pt_is_software(shape->encoding);
		bool clocked = timed && (cpu >= 0 || may_stop_unseen(layout, shape, tid));

		if (pt_is_system_wide(shape->encoding) ||
		    (cpu >= 0 && !pt_counts_on(shape->encoding, cpu)))
			continue;
		if (clock < 0 && (clocked || (timed && may_lose_time(layout, shape)))) {
			clock = counters->nr_groups;
			err = add_group(layout, &layout->clock, place, tid, cpu);
		}
		err = err ?: add_group(layout, shape, place, tid, cpu);
		if (!err && clocked && counters->groups) {
			counters->groups[counters->nr_groups - 1].clocks = &counters->groups[clock];
			counters->groups[counters->nr_groups - 1].nr_clocks = 1;
		}
		if (!err && timed && cpu < 0 && is_on_some_cores_only(layout, shape))
			err = add_clocks(layout, shape, counters->nr_groups - 1);
		if (err)
			return err;
	}
	return 0;
}

static bool is_first_of_package(const char *root, const struct pt_cpulist *cpus, int index)
{
	struct pmutab_location at, earlier;

	pt_locate_cpu(root, cpus->cpus[index], &at);
	for (int i = 0; i < index; i++) {
		pt_locate_cpu(root, cpus->cpus[i], &earlier);
		if (earlier.socket == at.socket && earlier.die == at.die)
			return false;
	}
	return true;
}

/*
 * An uncore PMU counts for the whole machine from the CPUs in its mask, whatever the target. If
 * the target's CPUs include none of those, the kernel redirects from the first one.
 */
static int lay_out_system_wide(struct layout *layout, const struct shape *shape)
{
	const struct pt_cpulist *chosen = layout->counters->target.cpus;
	const struct pt_cpulist *mask = shape->encoding->pmu->cpus;
	int before = layout->counters->nr_groups, err = 0;

	for (int i = 0; !err && i < mask->nr; i++) {
		int place = 0;

		while (chosen && place < chosen->nr && chosen->cpus[place] != mask->cpus[i])
			place++;
		if (chosen && place == chosen->nr)
			continue;
		if (!shape->event->per_pkg ||
		    is_first_of_package(shape->encoding->pmu->root, mask, i))
			err = add_group(layout, shape, place, -1, mask->cpus[i]);
	}
	if (!err && chosen && chosen->nr && !pt_counters_are_partial(layout->counters) &&
	    layout->counters->nr_groups == before)
		err = add_group(layout, shape, 0, -1, chosen->cpus[0]);
	return err;
}

static int lay_out(struct layout *layout)
{
	const struct pt_target *target = &layout->counters->target;
	int nr_cpus = target->cpus ? target->cpus->nr : 1, err = 0;

	layout->counters->nr_groups = 0;
	for (int place = 0; !err && place < pt_target_places(target); place++)
		err = lay_out_place(layout, place,
				    target->nr_tids ? target->tids[place / nr_cpus] : -1,
				    target->cpus ? target->cpus->cpus[place % nr_cpus] : -1);
	for (int i = 0; !err && i < layout->nr_shapes; i++)
		if (pt_is_system_wide(layout->shapes[i].encoding))
			err = lay_out_system_wide(layout, &layout->shapes[i]);
	return err;
}

static int allocate(struct layout *layout)
{
	struct pt_counters *counters = layout->counters;
	struct pt_arena *arena = &counters->arena;
	int largest = 1;

	for (int i = 0; i < layout->nr_shapes; i++)
		if (layout->shapes[i].nr > largest)
			largest = layout->shapes[i].nr;
	counters->buffer = pt_alloc(arena, PT_READ_COUNTS + largest, sizeof(*counters->buffer));
	counters->joined = pt_alloc(arena, counters->plan->nr_evsels, sizeof(*counters->joined));
	layout->clock.members = pt_alloc(arena, 1, sizeof(dummy_member));
	if (!counters->buffer || !counters->joined || !layout->clock.members)
		return -ENOMEM;
	layout->clock.members[layout->clock.nr++] = dummy_member;
	counters->groups = pt_alloc(arena, counters->nr_groups, sizeof(*counters->groups));
	return counters->groups ? 0 : -ENOMEM;
}

int pt_counters_init(struct pt_counters *counters, const struct pmutab_plan *plan,
		     const struct pt_target *target, int pass)
{
	struct layout layout = { .counters = counters };
	int err;

	*counters = (struct pt_counters){ .plan = plan, .target = *target, .pass = pass };
	err = collect_slots(&layout) ?: build_shapes(&layout);
	if (!err && !target->nr_tids)
		add_witnesses(&layout);
	err = err ?: lay_out(&layout) ?: allocate(&layout) ?: lay_out(&layout);
	free(layout.slots);
	free(layout.shapes);
	if (err) {
		pt_arena_free(&counters->arena);
		*counters = (struct pt_counters){ 0 };
	}
	return err ?: layout.nr_fds;
}
