// SPDX-License-Identifier: GPL-2.0-only
/* The records of Ethernet joins that wait for a slot. Nothing here talks to the card. */
#include "waiter.h"

/* About 5 MiB of records. A join beyond them is refused and forgotten. */
#define MAX_WAITERS	65536
#define MAX_VF_WAITERS	(MAX_WAITERS - MAX_WAITERS / 8)

#define ENTRYLESS	XA_MARK_1
#define ENTRYLESS_FIRST	XA_MARK_2

/*
 * A spilled unicast address brings its QP all of the port's stray unicast. Under
 * SR-IOV there is none, and the host's joins can use entries that a VF's cannot.
 */
static bool goes_first(const struct mcg_table *table, const struct mcg_request *request)
{
	return mlx4_is_master(table->dev) ? !mcg_is_vf(request->function) :
					    mcg_request_is_unicast(request);
}

void mcg_waiter_set_entryless(struct mcg_table *table, struct mcg_waiter *waiter, bool entryless)
{
	bool first = goes_first(table, &waiter->request);

	waiter->receiver->entryless += entryless - waiter->entryless;
	waiter->entryless = entryless;
	xa_clear_mark(&table->waiters, waiter->id, ENTRYLESS);
	xa_clear_mark(&table->waiters, waiter->id, ENTRYLESS_FIRST);
	if (entryless)
		xa_set_mark(&table->waiters, waiter->id, first ? ENTRYLESS_FIRST : ENTRYLESS);
	mcg_card_changed(table->card);
}

struct mcg_waiter *mcg_waiter_find(struct mcg_table *table, const struct mcg_request *request,
				   u32 head)
{
	struct mcg_waiter *waiter;

	if (!mcg_request_is_ethernet(request))
		return NULL;
	hash_for_each_possible(table->waiters_by_head, waiter, node, head) {
		if (waiter->request.qpn == request->qpn && mcg_waiter_wants(waiter, request->gid))
			return waiter;
	}
	return NULL;
}

/* Returns the record, which may have been there; or NULL at the limit or without memory. */
struct mcg_waiter *mcg_waiter_add(struct mcg_table *table, const struct mcg_request *request,
				  u32 head, bool entryless)
{
	u32 last_id = (mcg_is_vf(request->function) ? MAX_VF_WAITERS : MAX_WAITERS) - 1;
	struct mcg_waiter *waiter = mcg_waiter_find(table, request, head);

	if (waiter)
		return waiter;
	waiter = kzalloc(sizeof(*waiter), GFP_KERNEL);
	if (!waiter)
		return NULL;
	waiter->request = *request;
	waiter->head = head;
	waiter->receiver = mcg_receiver_get(table, request->port, request->steer, request->qpn);
	if (!waiter->receiver ||
	    xa_alloc(&table->waiters, &waiter->id, waiter, XA_LIMIT(0, last_id), GFP_KERNEL)) {
		kfree(waiter);
		return NULL;
	}
	hash_add(table->waiters_by_head, &waiter->node, head);
	waiter->receiver->waiters++;
	table->waiter_count++;
	table->has_overflowed |= entryless;
	mcg_waiter_set_entryless(table, waiter, entryless);
	return waiter;
}

void mcg_waiter_remove(struct mcg_table *table, struct mcg_waiter *waiter)
{
	mcg_waiter_set_entryless(table, waiter, false);
	table->waiter_count--;
	waiter->receiver->waiters--;
	hash_del(&waiter->node);
	xa_erase(&table->waiters, waiter->id);
	kfree(waiter);
}

void mcg_waiters_remove_all(struct mcg_table *table, struct mcg_receiver *receiver)
{
	struct mcg_waiter *waiter;
	unsigned long id;

	xa_for_each(&table->waiters, id, waiter) {
		if (!receiver->waiters)
			break;
		if (waiter->receiver == receiver)
			mcg_waiter_remove(table, waiter);
	}
}

/* Who could use @head, which is empty. */
struct mcg_waiter *mcg_waiter_for_head(struct mcg_table *table, u32 head)
{
	struct mcg_waiter *waiter;

	hash_for_each_possible(table->waiters_by_head, waiter, node, head) {
		if (waiter->head == head && waiter->entryless)
			return waiter;
	}
	return NULL;
}

/* Who is next for an overflow entry. */
struct mcg_waiter *mcg_waiter_for_overflow(struct mcg_table *table)
{
	unsigned long first = 0, other = 0;

	return xa_find(&table->waiters, &first, ULONG_MAX, ENTRYLESS_FIRST) ?:
	       xa_find(&table->waiters, &other, ULONG_MAX, ENTRYLESS);
}

/* The other waiters are deaf. */
u32 mcg_waiters_spilled(struct mcg_table *table)
{
	struct mcg_receiver *receiver;
	unsigned long key;
	u32 count = 0;

	mcg_for_each_receiver(table, key, receiver) {
		if (receiver->in_default)
			count += receiver->entryless;
	}
	return count;
}
