// SPDX-License-Identifier: GPL-2.0-only
/* The record of one join, and its part in every count. Nothing here talks to the card. */
#include "member.h"
#include "qps.h"
#include "receiver.h"
#include "report.h"

static enum mcg_kind kind_of(struct mcg_table *table, const struct mcg_request *request,
			     const struct mcg_qp *qp)
{
	const struct mcg_interface *interface;

	if (!request->from_interface || !mcg_receiver_is_allowed(table, qp, request->port))
		return MCG_OTHER;
	interface = mcg_interface_of(table, request->function, request->port);
	if (request->steer == MLX4_MC_STEER) {
		if (!is_broadcast_ether_addr(mcg_request_mac(request)))
			return MCG_MULTICAST;
		return interface->broadcast ? MCG_OTHER : MCG_OWN_BROADCAST;
	}
	if (!interface->address)
		return MCG_OWN_ADDRESS;
	/* mlx4_en registers each address first, and a port has no room for more. */
	if (mcg_is_vf(request->function) && interface->secondaries == MLX4_MAX_MAC_NUM)
		return MCG_OTHER;
	return MCG_SECONDARY;
}

static void tell_interface(struct mcg_table *table, struct mcg_member *member, bool joined)
{
	struct mcg_interface *interface;

	if (member->kind == MCG_OTHER)
		return;
	interface = mcg_interface_of(table, member->function, member->port);
	if (member->kind == MCG_OWN_ADDRESS)
		interface->address = joined ? member : NULL;
	else if (member->kind == MCG_OWN_BROADCAST)
		interface->broadcast = joined ? member : NULL;
	else if (member->kind == MCG_SECONDARY)
		interface->secondaries += joined ? 1 : -1;
	if (joined && mcg_member_is_own(member))
		interface->qpn = member->qp->qpn;
}

static void link_to_group(struct mcg_member *member)
{
	struct mcg_member *before;

	list_for_each_entry_reverse(before, &member->group->members, in_group) {
		if (before->kind <= member->kind)
			break;
	}
	list_add(&member->in_group, &before->in_group);
}

/* @member is zeroed, and is the table's to kfree() only if this succeeds. */
int mcg_member_add(struct mcg_table *table, struct mcg_member *member,
		   const struct mcg_request *request)
{
	struct mcg_qp *qp;

	member->group = mcg_table_get(table, request);
	qp = member->group ? mcg_qp_get(table, request->qpn, request->function) : NULL;
	if (!qp)
		return -ENOMEM;
	member->kind = kind_of(table, request, qp);
	if (member->kind != MCG_OTHER)
		member->receiver = mcg_receiver_get(table, qp, request->port);
	if ((member->kind != MCG_OTHER && !member->receiver) ||
	    xa_alloc(&table->members, &member->id, member, xa_limit_31b, GFP_KERNEL)) {
		mcg_qp_put(table, qp);
		return -ENOMEM;
	}

	member->qp = qp;
	member->function = request->function;
	member->port = request->port;
	member->block_loopback = request->block_loopback;
	member->outranks = request->outranks;
	member->fresh = true;
	INIT_LIST_HEAD(&member->capped);
	INIT_LIST_HEAD(&member->guarded);
	list_add_tail(&member->in_qp, &qp->members);
	link_to_group(member);
	if (member->receiver)
		member->receiver->members++;
	tell_interface(table, member, true);
	return 0;
}

/* It may be one that is gone, and that the card has failed to drop. */
struct mcg_member *mcg_member_find(struct mcg_table *table, const struct mcg_request *request)
{
	struct mcg_group *group = mcg_table_find(table, request);
	struct mcg_member *member;

	if (!group)
		return NULL;
	mcg_for_each_member(member, group) {
		if (member->qp->qpn == request->qpn)
			return member;
	}
	return NULL;
}

/* How many other joins of the group its function is charged for. */
u32 mcg_member_siblings(const struct mcg_member *member)
{
	const struct mcg_member *other;
	u32 count = 0;

	mcg_for_each_member(other, member->group)
		count += other != member && other->charged && other->function == member->function;
	return count;
}

static void charge(struct mcg_table *table, struct mcg_member *member, bool charged)
{
	struct mcg_holder *holder = &table->holders[member->function];
	int change = charged - member->charged;

	member->charged = charged;
	holder->memberships += change;
	if (change && !mcg_member_siblings(member))
		holder->groups += change;
	list_del_init(&member->capped);
}

void mcg_member_admit(struct mcg_table *table, struct mcg_member *member)
{
	charge(table, member, true);
	member->barred = false;
	member->cause = MLX4_MCG_CAUSE_TABLE_FULL;
}

void mcg_member_bar(struct mcg_table *table, struct mcg_member *member, enum mlx4_mcg_cause cause)
{
	charge(table, member, false);
	member->barred = true;
	member->cause = cause;
	if (cause != MLX4_MCG_CAUSE_FOREIGN_ADDRESS)
		list_add_tail(&member->capped, &table->holders[member->function].capped);
}

/* It is freed by the first review of its group that finds it off the card. */
void mcg_member_retire(struct mcg_table *table, struct mcg_member *member)
{
	if (member->gone)
		return;
	charge(table, member, false);
	member->gone = true;
	list_del_init(&member->guarded);
	tell_interface(table, member, false);
}

static void count_waiting(struct mcg_table *table, struct mcg_member *member, bool waiting)
{
	int change = waiting - member->waiting;

	if (!change)
		return;
	member->waiting = waiting;
	table->waiting += change;
	table->holders[member->function].waiting += change;
	if (waiting)
		xa_set_mark(&table->members, member->id, MCG_WAITING);
	else
		xa_clear_mark(&table->members, member->id, MCG_WAITING);
	mcg_card_changed(table->card);
}

static void count_entryless(struct mcg_table *table, struct mcg_member *member, bool entryless)
{
	u32 *count;

	if (entryless == member->entryless)
		return;
	count = &member->receiver->entryless[member->group->name.steer];
	member->entryless = entryless;
	*count += entryless ? 1 : -1;
	table->defaults_stale |= *count == entryless;
	mcg_card_changed(table->card);
}

static void free_member(struct mcg_table *table, struct mcg_member *member)
{
	if (member->receiver && !--member->receiver->members)
		table->defaults_stale = true;
	xa_erase(&table->members, member->id);
	list_del(&member->in_group);
	list_del(&member->in_qp);
	mcg_qp_put(table, member->qp);
	kfree(member);
}

/* Brings the counts into line with its state, and frees it if it is gone. */
void mcg_member_recount(struct mcg_table *table, struct mcg_member *member)
{
	const struct mcg_group *group = member->group;
	bool lacks_entry = !group->size || (group->yielding && member->seated);
	bool placed = !member->gone && !member->fresh;

	count_waiting(table, member, placed && !member->seated);
	count_entryless(table, member, placed && lacks_entry && !member->barred &&
			mcg_member_may_spill(table, member));
	if (member->gone && !member->seated)
		free_member(table, member);
}

/* Why it waits now. Its group may have got or lost an entry since it was refused. */
enum mlx4_mcg_cause mcg_member_cause(const struct mcg_member *member)
{
	if (member->barred || member->cause == MLX4_MCG_CAUSE_FIRMWARE)
		return member->cause;
	if (member->group->size)
		return MLX4_MCG_CAUSE_GROUP_FULL;
	return member->cause == MLX4_MCG_CAUSE_HOST_RESERVE ? member->cause :
							      MLX4_MCG_CAUSE_TABLE_FULL;
}

/* For a full group, a full table or the reserve. */
struct mcg_shortage mcg_shortage_of(const struct mcg_table *table, const struct mcg_group *group,
				    enum mlx4_mcg_cause cause)
{
	struct mcg_shortage shortage = { .cause = cause, .inferred = table->steering->infers };

	if (cause == MLX4_MCG_CAUSE_GROUP_FULL) {
		shortage.scope = MLX4_MCG_SCOPE_GROUP;
		shortage.index = group->index;
		shortage.used = group->size;
		shortage.capacity = table->capacity;
		return shortage;
	}
	shortage.scope = MLX4_MCG_SCOPE_TABLE;
	shortage.capacity = table->limit;
	if (cause == MLX4_MCG_CAUSE_HOST_RESERVE)
		shortage.capacity -= table->reserve;
	shortage.used = min(table->used, shortage.capacity);
	return shortage;
}

/* Tells the operator that it has been refused, or has lost its place. */
void mcg_member_report(struct mcg_table *table, struct mcg_member *member,
		       struct mcg_shortage shortage)
{
	struct mcg_request request = mcg_member_request(member);

	member->cause = shortage.cause;
	shortage.state = mcg_member_state(member);
	if (shortage.state) {
		shortage.spilled = mcg_receivers_spilled(table);
		shortage.deaf = table->waiting - shortage.spilled;
	}
	mcg_report_shortage(table->card, &request, &shortage);
}
