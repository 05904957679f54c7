// SPDX-License-Identifier: GPL-2.0-only
/*
 * One group. All that is counted or queued of it follows from its members' present state,
 * and is worked out again after every change. So no decision can depend on the past.
 */
#include "group.h"
#include "report.h"

enum mcg_standing mcg_standing_of_seated(const struct mcg_member *member)
{
	if (member->kind == MCG_MULTICAST)
		return MCG_HOLDS_MULTICAST;
	if (member->kind == MCG_OTHER && mcg_is_vf(member->function))
		return MCG_HOLDS_VF_JOIN;
	return member->kind == MCG_SECONDARY ? MCG_HOLDS_SECONDARY : MCG_HOLDS_FAST;
}

static enum mcg_standing standing_of(const struct mcg_table *table, const struct mcg_group *group)
{
	enum mcg_standing firmest = MCG_HOLDS_MULTICAST;
	const struct mcg_member *member;

	if (list_empty(&group->members))
		return MCG_IDLE;
	mcg_for_each_member(member, group) {
		if (member->seated)
			firmest = max(firmest, mcg_standing_of_seated(member));
		if (group->size || !mcg_member_wants_seat(table, member))
			continue;
		if (member->kind == MCG_OWN_ADDRESS)
			return MCG_AWAITS_ADDRESS;
		return member->kind == MCG_MULTICAST ? MCG_AWAITS_MULTICAST : MCG_AWAITS_OTHER;
	}
	return group->size ? firmest : MCG_AWAITS_NOTHING;
}

/* After a change of its standing, or of whether it is alone. */
void mcg_group_requeue(struct mcg_table *table, struct mcg_group *group)
{
	enum mcg_standing queue = group->size && group->alone ? MCG_HOLDS_FAST : group->standing;

	if (queue == group->queue)
		return;
	table->idle += (queue == MCG_IDLE) - (group->queue == MCG_IDLE);
	group->queue = queue;
	list_move_tail(&group->in_queue, &table->queues[queue]);
}

static void pass_mark(struct mcg_table *table, const struct mcg_request *request, bool *passed,
		      enum mlx4_mcg_scope scope, u32 used, u32 capacity)
{
	if (*passed || !mcg_is_high(used, capacity))
		return;
	*passed = true;
	mcg_report_high_water(table->card, request, scope, used, capacity);
}

static void report_seat(struct mcg_table *table, struct mcg_member *member)
{
	struct mcg_request request = mcg_member_request(member);
	struct mcg_group *group = member->group;

	member->was_seated = member->seated;
	mcg_card_changed(table->card);
	if (!member->seated) {
		mcg_report_detach(table->card, &request, group->index, group->size);
		return;
	}
	member->cause = MLX4_MCG_CAUSE_TABLE_FULL;
	mcg_report_attach(table->card, &request, group->index, group->size);
	pass_mark(table, &request, &group->high_water, MLX4_MCG_SCOPE_GROUP, group->size,
		  table->capacity);
	pass_mark(table, &request, &table->high_water, MLX4_MCG_SCOPE_TABLE, table->used,
		  table->limit);
}

/* Frees the members that are gone and off the card. */
void mcg_group_review(struct mcg_table *table, struct mcg_group *group)
{
	struct mcg_member *member, *next;

	lockdep_assert_held(&table->card->lock);
	list_for_each_entry_safe(member, next, &group->members, in_group) {
		if (member->seated != member->was_seated)
			report_seat(table, member);
		mcg_member_recount(table, member);
	}
	mcg_fullness_move(&table->fullness, group->counted_size, group->size);
	group->counted_size = group->size;
	group->high_water &= !mcg_is_low(group->size, table->capacity);
	table->high_water &= !mcg_is_low(table->used, table->limit);
	group->standing = standing_of(table, group);
	mcg_group_requeue(table, group);
}

/* Returns as the steering's sync() does. After a failure the group stays stale. */
int mcg_group_sync(struct mcg_table *table, struct mcg_group *group, int tries)
{
	int err;

	do {
		err = table->steering->sync(table, group);
	} while (mcg_table_may_retry(table, err) && --tries);

	list_del_init(&group->stale);
	if (mcg_is_failure(err))
		mcg_group_mark_stale(table, group);
	mcg_group_review(table, group);
	return err;
}

/* Zero if it is unknown, or if both ports have joined. */
u8 mcg_group_port(const struct mcg_group *group)
{
	const struct mcg_member *member;
	int port = -1;

	mcg_for_each_member(member, group) {
		if (member->seated)
			port = port < 0 || port == member->port ? member->port : 0;
	}
	return max(port, 0);
}
