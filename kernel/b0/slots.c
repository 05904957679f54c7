// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who has the slots of an entry. A frame that has an entry never reaches the default one, so
 * a promiscuous QP needs a slot in every entry of its port and kind. There it is a mere
 * listener, and has only the slots that the joins leave over.
 */
#include <linux/log2.h>

#include "b0/chain.h"
#include "b0/entry.h"
#include "b0/slots.h"
#include "group.h"
#include "receiver.h"
#include "report.h"

/* Those that are seated stay so. */
static void choose_members(const struct mcg_table *table, struct mcg_group *group)
{
	struct mcg_member *member;
	u32 taken = 0;

	mcg_for_each_member(member, group) {
		member->chosen = member->seated && mcg_member_wants_seat(table, member);
		taken += member->chosen;
	}
	mcg_for_each_member(member, group) {
		if (taken < table->capacity && !member->seated &&
		    mcg_member_wants_seat(table, member)) {
			member->chosen = true;
			taken++;
		}
	}
}

static struct b0_slots deal(struct b0_table *b0, struct mcg_group *group)
{
	struct b0_slots slots = { .qps = b0->scratch };
	struct mcg_table *table = &b0->table;
	struct mcg_receiver *receiver;
	struct mcg_member *member;

	choose_members(table, group);
	mcg_for_each_member(member, group) {
		if (member->chosen)
			slots.qps[slots.count++] = b0_slot(member->qp->qpn, member->block_loopback);
	}
	if (!slots.count || !mcg_request_is_ethernet(&group->name))
		return slots;
	mcg_for_each_receiver(receiver, table, group->name.port) {
		if (receiver->promiscuous[group->name.steer] && slots.count < table->capacity &&
		    !b0_slots_have(slots, receiver->qp->qpn))
			slots.qps[slots.count++] = b0_slot(receiver->qp->qpn, false);
	}
	return slots;
}

static bool is_firm(const struct mcg_table *table, const struct mcg_member *member)
{
	return member->kind != MCG_MULTICAST || !table->spill;
}

/* An entry that would give way counts as free. Beyond the reserve the table is simply full. */
static bool takes_of_reserve(const struct b0_table *b0, const struct b0_group *record)
{
	const struct mcg_table *table = &b0->table;
	const struct mcg_member *member;
	bool asks = false;

	if (record->firm || !record->chain->firm || b0->firm_overflow == table->limit ||
	    b0->firm_overflow < table->limit - table->reserve)
		return false;
	mcg_for_each_member(member, &record->group)
		asks |= member->fresh && member->kind == MCG_OTHER && mcg_is_vf(member->function);
	return asks;
}

/* Before the write, after which nothing may fail. */
static int make_room_to_remember(struct b0_table *b0, struct b0_group *record, u32 count)
{
	__be32 *qps;
	u32 room;

	if (count <= record->room)
		return 0;
	room = roundup_pow_of_two(count);
	qps = krealloc(record->qps, room * sizeof(*qps), GFP_KERNEL);
	if (!qps)
		return -ENOMEM;
	b0->cache.bytes += (room - record->room) * sizeof(*qps);
	record->qps = qps;
	record->room = room;
	return 0;
}

static int store(struct b0_table *b0, struct b0_group *record, struct b0_slots slots)
{
	int err;

	if (!slots.count)
		return b0_chain_remove(b0, record);
	err = make_room_to_remember(b0, record, slots.count);
	if (err)
		return err;
	if (!record->group.size)
		return b0_chain_insert(b0, record, slots);
	return b0_entry_write(b0, record, record->group.index, slots, b0_link_to(record->next));
}

int b0_sync(struct mcg_table *table, struct mcg_group *group)
{
	struct b0_group *record = b0_group_of(group);
	struct b0_table *b0 = b0_table_of(table);
	struct b0_slots slots = deal(b0, group);
	struct mcg_member *member;
	bool firm = false;
	int err;

	if (!slots.count && !group->size)
		return 0;
	err = b0_chain_find(b0, record);
	if (err)
		return err;
	if (takes_of_reserve(b0, record))
		return -EDQUOT;
	if (!b0_slots_equal(slots, b0_slots_of(record))) {
		err = store(b0, record, slots);
		if (err)
			return err;
		memcpy(record->qps, slots.qps, slots.count * sizeof(*slots.qps));
		group->size = slots.count;
		mcg_card_changed(table->card);
	}

	mcg_for_each_member(member, group) {
		member->seated = member->chosen;
		firm |= member->seated && is_firm(table, member);
	}
	b0_chain_set_firm(b0, record, firm);
	return 0;
}

int b0_write_default(struct mcg_table *table, u8 port, enum mlx4_steer_type steer)
{
	struct b0_table *b0 = b0_table_of(table);
	struct b0_slots slots = { .qps = b0->scratch };
	struct mcg_receiver *receiver;
	int err;

	mcg_for_each_receiver(receiver, table, port) {
		if (receiver->dealt[steer])
			slots.qps[slots.count++] = b0_slot(receiver->qp->qpn, false);
	}
	err = b0_entry_write_default(b0, port, steer, slots);
	if (err)
		return err;
	mcg_for_each_receiver(receiver, table, port)
		receiver->in_default[steer] = receiver->dealt[steer];
	return 0;
}

/* It misses that one group until a slot is free, and not all the others. */
static void report_full(struct mcg_table *table, const struct mcg_receiver *receiver,
			const struct mcg_group *group)
{
	struct mcg_shortage shortage = mcg_shortage_of(table, group, MLX4_MCG_CAUSE_GROUP_FULL);
	struct mcg_request request = group->name;

	request.qpn = receiver->qp->qpn;
	request.function = receiver->function;
	request.from_interface = true;
	mcg_report_shortage(table->card, &request, &shortage);
}

/* Most groups have one member, which is this very QP, and those cost no command. */
void b0_relisten(struct mcg_table *table, const struct mcg_receiver *receiver,
		 enum mlx4_steer_type steer)
{
	struct b0_table *b0 = b0_table_of(table);
	struct b0_group *record;
	struct mcg_group *group;
	u32 index;

	for (index = 0; index < table->heads + table->limit; index++) {
		record = b0->places[index];
		if (!record)
			continue;
		group = &record->group;
		if (!mcg_request_is_ethernet(&group->name) || group->name.port != receiver->port ||
		    group->name.steer != steer)
			continue;
		if (receiver->promiscuous[steer] && group->size == table->capacity &&
		    !b0_slots_have(b0_slots_of(record), receiver->qp->qpn))
			report_full(table, receiver, group);
		mcg_group_mark_stale(table, group);
	}
}
