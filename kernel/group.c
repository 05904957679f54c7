// SPDX-License-Identifier: GPL-2.0-only
/*
 * Editing one group. Between load and store the cursor's entry holds only the QPs
 * that joined. Store hands out the slots that are left: first to joins that wait,
 * then to listeners. So a listener never costs a join its slot.
 */
#include <linux/mlx4/cmd.h>

#include "firmware.h"
#include "group.h"
#include "report.h"
#include "waiter.h"

/* A group that does not exist is loaded as one without members. */
int mcg_group_load(struct mcg_table *table, const struct mcg_request *group,
		   struct mcg_cursor *at)
{
	struct mlx4_mgm *entry;
	int err;

	err = mcg_chain_find(table, group, at);
	if (err)
		return err;
	entry = at->box->buf;
	if (at->found) {
		mcg_listeners_strip(table, at->index, entry);
		return 0;
	}
	memset(entry, 0, mlx4_get_mgm_entry_size(table->dev));
	memcpy(entry->gid, group->gid, sizeof(entry->gid));
	mcg_entry_set_count(entry, 0, group->prot);
	return 0;
}

/* How many of the group's joins, in its entry or waiting, are @request's function's others. */
u32 mcg_group_count_others(struct mcg_table *table, const struct mcg_request *request,
			   const struct mcg_cursor *at)
{
	const struct mlx4_mgm *entry = at->box->buf;
	struct mcg_waiter *waiter;
	struct hlist_node *next;
	u32 slot, qpn, count = 0;

	if (!mlx4_is_master(table->dev))
		return 0;
	for (slot = 0; slot < mcg_entry_count(entry); slot++) {
		qpn = mcg_entry_qpn(entry, slot);
		count += qpn != request->qpn &&
			 mcg_function_owning(table->dev, qpn) == request->function;
	}
	if (!mcg_request_is_ethernet(request))
		return count;
	mcg_for_each_waiter_on(table, waiter, next, at->head)
		count += waiter->request.qpn != request->qpn &&
			 waiter->request.function == request->function &&
			 mcg_waiter_wants(waiter, request->gid);
	return count;
}

void mcg_group_report_join(struct mcg_table *table, const struct mcg_request *request, u32 index)
{
	struct mcg_place *place = &table->places[index];

	mcg_report_attach(table->card, request, index, place->members);
	if (!place->high_water && mcg_is_high(place->members, table->capacity)) {
		place->high_water = true;
		mcg_report_high_water(table->card, request, MLX4_MCG_SCOPE_GROUP, place->members,
				      table->capacity);
	}
	if (!table->high_water && mcg_is_high(table->overflow_used, table->overflow)) {
		table->high_water = true;
		mcg_report_high_water(table->card, request, MLX4_MCG_SCOPE_TABLE,
				      table->overflow_used, table->overflow);
	}
}

static void add_waiters(struct mcg_table *table, struct mcg_cursor *at)
{
	struct mlx4_mgm *entry = at->box->buf;
	struct mcg_waiter *waiter;
	struct hlist_node *next;

	mcg_for_each_waiter_on(table, waiter, next, at->head) {
		if (mcg_waiter_wants(waiter, entry->gid) &&
		    mcg_entry_count(entry) < table->capacity &&
		    !mcg_entry_has(entry, waiter->request.qpn))
			mcg_entry_add(entry, waiter->request.qpn, waiter->request.block_loopback);
	}
}

/* The entry is on the card. It now takes the group's frames from any waiter that is not in it. */
static void release_waiters(struct mcg_table *table, struct mcg_cursor *at, u32 newcomer)
{
	const struct mlx4_mgm *entry = at->box->buf;
	struct mcg_waiter *waiter;
	struct hlist_node *next;

	mcg_for_each_waiter_on(table, waiter, next, at->head) {
		if (!mcg_waiter_wants(waiter, entry->gid))
			continue;
		if (!mcg_entry_has(entry, waiter->request.qpn)) {
			mcg_waiter_set_entryless(table, waiter, false);
			continue;
		}
		if (waiter->request.qpn != newcomer)
			mcg_group_report_join(table, &waiter->request, at->index);
		mcg_waiter_remove(table, waiter);
	}
}

static int create(struct mcg_table *table, const struct mcg_request *group, struct mcg_cursor *at)
{
	struct mcg_place *place;
	int err;

	if (at->index < 0)
		at->index = mcg_table_take_overflow(table);
	if (at->index < 0)
		return -ENOMEM;
	err = mcg_chain_insert(table, at);
	if (err)
		return err;

	place = &table->places[at->index];
	place->port = group->port;
	place->ethernet = mcg_request_is_ethernet(group);
	place->steer = group->steer;
	return 0;
}

int mcg_group_remove(struct mcg_table *table, struct mcg_cursor *at)
{
	int freed = mcg_chain_remove(table, at);

	if (freed < 0)
		return freed;
	mcg_listeners_move(table, freed, at->index);
	mcg_listeners_note(table, freed, NULL, 0);
	return 0;
}

/*
 * Returns the QPs that have now joined, or an error, after which nothing has
 * changed. The caller reports on its own QP, and this on the others.
 */
int mcg_group_store(struct mcg_table *table, const struct mcg_request *group,
		    struct mcg_cursor *at)
{
	bool ethernet = mcg_request_is_ethernet(group);
	struct mlx4_mgm *entry = at->box->buf;
	u32 joiners;
	int err;

	if (ethernet)
		add_waiters(table, at);
	joiners = mcg_entry_count(entry);
	if (!joiners)
		return at->found ? mcg_group_remove(table, at) : 0;
	if (ethernet)
		mcg_listeners_add(table, group->port, group->steer, entry);

	err = at->found ? mcg_table_write(table, at->index, at->box) : create(table, group, at);
	if (err)
		return err;
	table->places[at->index].lent = ethernet && table->has_overflowed && !at->found &&
					joiners == 1;
	if (ethernet) {
		mcg_listeners_note(table, at->index, entry, joiners);
		release_waiters(table, at, group->qpn);
	}
	return joiners;
}
