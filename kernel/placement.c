// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets the entries of a full table. That depends on what a join is, and never on the
 * table's history.
 *
 * mlx4_en's multicast can be received through the port's default entry. So it takes only
 * entries that are free, and an entry that holds nothing else gives way to any other join.
 * Every other join therefore finds at least the room that the stock driver would have.
 *
 * A function's own address that has no other way to be heard goes further. It displaces
 * what VFs have joined, and after that secondary addresses. These then wait in their turn.
 */
#include "group.h"
#include "placement.h"
#include "receiver.h"

/* One is enough, unless firmware runs the table and the entry was of no use to it. */
#define MAX_EVICTIONS	32
/* Giving way would cost mlx4_en a group, because the default entry is full. */
#define CANNOT_YIELD	1

static bool is_covered(const struct mcg_group *group)
{
	const struct mcg_member *member;

	mcg_for_each_member(member, group) {
		if (member->seated && member->entryless && !mcg_member_is_spilled(member))
			return false;
	}
	return true;
}

static void report_eviction(struct mcg_table *table, struct mcg_group *victim,
			    struct mcg_shortage shortage)
{
	struct mcg_member *member;

	mcg_for_each_member(member, victim) {
		if (member->barred)
			continue;
		shortage.cause = member->kind == MCG_OTHER ? MLX4_MCG_CAUSE_HOST_RESERVE :
							     MLX4_MCG_CAUSE_TABLE_FULL;
		mcg_member_report(table, member, shortage);
	}
}

/* Returns zero, an error or CANNOT_YIELD. */
static int evict(struct mcg_table *table, struct mcg_group *victim)
{
	struct mcg_shortage shortage = mcg_shortage_of(table, victim, MLX4_MCG_CAUSE_TABLE_FULL);
	int err;

	victim->yielding = true;
	mcg_group_review(table, victim);
	err = mcg_receivers_write(table);
	if (is_covered(victim) || victim->standing != MCG_HOLDS_MULTICAST)
		err = mcg_group_sync(table, victim, MCG_TRIES);
	else
		err = err ?: CANNOT_YIELD;
	victim->yielding = false;
	mcg_group_review(table, victim);
	if (!err)
		report_eviction(table, victim, shortage);
	return err;
}

/* The last standing that gives way to a group without an entry, or -1. */
static int reach_of(const struct mcg_table *table, const struct mcg_group *group)
{
	const struct mcg_member *member;

	if (!table->spill || !mcg_group_waits(group) || group->standing == MCG_AWAITS_MULTICAST)
		return -1;
	mcg_for_each_member(member, group) {
		if (member->kind != MCG_OWN_ADDRESS)
			break;
		if (mcg_member_wants_seat(table, member) && !mcg_member_may_spill(table, member))
			return MCG_HOLDS_SECONDARY;
	}
	return MCG_HOLDS_MULTICAST;
}

/* The newest go first, since the oldest are those that the stock driver would have too. */
static bool make_room(struct mcg_table *table, struct mcg_group *group)
{
	int reach = reach_of(table, group), standing, err;
	struct mcg_group *victim;

	for (standing = MCG_HOLDS_MULTICAST; standing <= reach; standing++) {
		list_for_each_entry_reverse(victim, &table->queues[standing], in_queue) {
			err = evict(table, victim);
			if (err != CANNOT_YIELD)
				return !err;
		}
		victim = table->steering->rival(table, group);
		if (!victim || victim->standing != standing)
			continue;
		err = evict(table, victim);
		/* So that it gets its head back, should the newcomer fail to take it. */
		if (!err)
			mcg_group_mark_stale(table, victim);
		if (err != CANNOT_YIELD)
			return !err;
	}
	return false;
}

/* In a full entry, who must give its slot to a function's own address or broadcast. */
static struct mcg_member *find_displaced(const struct mcg_table *table,
					 const struct mcg_group *group)
{
	struct mcg_member *member;
	bool needed = false;

	mcg_for_each_member(member, group) {
		if (!mcg_member_is_own(member))
			break;
		needed |= !member->seated && mcg_member_wants_seat(table, member);
	}
	if (!needed || !table->spill)
		return NULL;
	list_for_each_entry_reverse(member, &group->members, in_group) {
		if (member->seated && mcg_standing_of_seated(member) != MCG_HOLDS_FAST)
			return member;
	}
	return NULL;
}

static int make_slot(struct mcg_table *table, struct mcg_group *group)
{
	struct mcg_member *displaced = find_displaced(table, group);
	int err;

	if (!displaced)
		return 0;
	displaced->yielding = true;
	err = mcg_group_sync(table, group, MCG_TRIES);
	displaced->yielding = false;
	if (!displaced->seated)
		mcg_member_report(table, displaced,
				  mcg_shortage_of(table, group, MLX4_MCG_CAUSE_GROUP_FULL));
	return err;
}

/* Seats all of the group's members that the rule has room for. Returns as mcg_group_sync(). */
int mcg_placement_place(struct mcg_table *table, struct mcg_group *group, int tries)
{
	int evictions = MAX_EVICTIONS, err;
	struct mcg_member *member;

	do {
		err = mcg_group_sync(table, group, tries);
	} while (err == -ENOSPC && evictions-- && make_room(table, group));
	err = err ?: make_slot(table, group);

	mcg_for_each_member(member, group)
		member->fresh = false;
	mcg_group_review(table, group);
	return err;
}

/* Placing one moves no other that waits, and adds at the end those that it displaces. */
static void serve_queue(struct mcg_table *table, enum mcg_standing queue)
{
	struct mcg_group *group, *next;

	list_for_each_entry_safe(group, next, &table->queues[queue], in_queue) {
		if (!table->steering->has_room(table, group) && !make_room(table, group))
			continue;
		if (mcg_is_failure(mcg_placement_place(table, group, MCG_TRIES)))
			return;
	}
}

static void serve_firm(struct mcg_table *table)
{
	serve_queue(table, MCG_AWAITS_ADDRESS);
	serve_queue(table, MCG_AWAITS_OTHER);
}

static int serve_stale(struct mcg_table *table)
{
	struct mcg_group *group;
	int err = 0;

	while (!mcg_is_failure(err) && !list_empty(&table->stale)) {
		group = list_first_entry(&table->stale, struct mcg_group, stale);
		err = mcg_placement_place(table, group, MCG_TRIES);
		cond_resched();
	}
	return mcg_is_failure(err) ? err : 0;
}

static void serve_multicast(struct mcg_table *table)
{
	struct list_head *queue = &table->queues[MCG_AWAITS_MULTICAST];
	struct mcg_group *group;

	while (!list_empty(queue)) {
		group = list_first_entry(queue, struct mcg_group, in_queue);
		if (!table->steering->has_room(table, group))
			return;
		if (mcg_placement_place(table, group, MCG_TRIES) && mcg_group_waits(group)) {
			/* One that the card keeps failing must not hold up the rest. */
			if (!list_empty(&group->stale))
				list_move_tail(&group->in_queue, queue);
			return;
		}
		cond_resched();
	}
}

/*
 * Ends every operation, and hands out whatever room there is. What the card fails to
 * take stays on record, and the next operation tries again. Returns such a failure.
 */
int mcg_placement_settle(struct mcg_table *table)
{
	int err = 0, default_err;

	serve_firm(table);
	if (!list_empty(&table->stale)) {
		err = serve_stale(table);
		/* That may have freed entries. */
		serve_firm(table);
	}
	serve_multicast(table);

	default_err = mcg_receivers_write(table);
	mcg_receivers_trim(table);
	table->defaults_stale = default_err;
	mcg_fullness_note_peak(&table->fullness);
	mcg_table_trim(table);
	return err ?: default_err;
}
