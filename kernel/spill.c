// SPDX-License-Identifier: GPL-2.0-only
/*
 * What becomes of a join that does not fit. mlx4_en never repeats one, so its
 * join waits here: spilled into the port's default entry if the group has no
 * entry, and deaf if the entry is full. A frame goes to its entry or to the
 * default one, never to both; so a QP that is in the default entry from before a
 * move until after it neither loses a frame nor gets one twice.
 *
 * The stock driver forgets such a join, and so has entries free that we give to
 * mlx4_en. Once the table has overflowed, these are therefore only lent: a join
 * that cannot be spilled, such as one through verbs, takes one back.
 */
#include <linux/mlx4/cmd.h>

#include "firmware.h"
#include "group.h"
#include "report.h"
#include "spill.h"
#include "waiter.h"

/* Under SR-IOV the default entry would bring one function the unicast of all the others. */
static bool may_spill(const struct mcg_table *table, const struct mcg_request *request)
{
	return mcg_request_is_ethernet(request) &&
	       !(mcg_request_is_unicast(request) && mlx4_is_mfunc(table->dev));
}

/* Returns the record if the QP hears the group without an entry. Otherwise there is none. */
static struct mcg_waiter *spill(struct mcg_table *table, const struct mcg_request *request,
				u32 head)
{
	struct mcg_waiter *waiter = mcg_waiter_add(table, request, head, true);

	if (!waiter)
		return NULL;
	mcg_receivers_write_default(table, request->port, request->steer);
	if (mcg_waiter_state(waiter) == MLX4_MCG_STATE_SPILLED)
		return waiter;
	mcg_waiter_remove(table, waiter);
	return NULL;
}

static void report_no_room(struct mcg_table *table, const struct mcg_request *request, int index,
			   const struct mcg_waiter *waiter)
{
	struct mcg_shortage shortage = {
		.cause = MLX4_MCG_CAUSE_GROUP_FULL,
		.scope = MLX4_MCG_SCOPE_GROUP,
		.index = index,
		.used = table->capacity,
		.capacity = table->capacity,
	};

	if (index < 0) {
		bool reserved = mcg_is_vf(request->function) && !mcg_table_is_full(table, MCG_HOST);

		shortage.cause = reserved ? MLX4_MCG_CAUSE_HOST_RESERVE : MLX4_MCG_CAUSE_TABLE_FULL;
		shortage.scope = MLX4_MCG_SCOPE_TABLE;
		shortage.capacity = table->overflow - (reserved ? table->host_reserve : 0);
		shortage.used = shortage.capacity;
	}
	if (waiter) {
		shortage.state = mcg_waiter_state(waiter);
		shortage.spilled = mcg_waiters_spilled(table);
		shortage.deaf = table->waiter_count - shortage.spilled;
	}
	mcg_report_shortage(table->card, request, &shortage);
}

/*
 * Returns what the join's caller is told. That is ENOMEM for a full entry or
 * table, since under SR-IOV ENOSPC would reach a VF as an internal error.
 */
int mcg_spill_refuse(struct mcg_table *table, const struct mcg_request *request,
		     const struct mcg_cursor *at)
{
	struct mcg_waiter *waiter = NULL;

	if (!at->found && may_spill(table, request))
		waiter = spill(table, request, at->head);
	/* After an error mlx4_en still leaves a multicast address, but not a unicast one. */
	if (!waiter && mcg_request_is_ethernet(request) && !mcg_request_is_unicast(request))
		waiter = mcg_waiter_add(table, request, at->head, !at->found);
	report_no_room(table, request, at->found ? at->index : -1, waiter);

	/* The resource tracker passes on a function's leave only if its join succeeded. */
	if (waiter && mlx4_is_mfunc(table->dev))
		return 0;
	return waiter && mcg_waiter_state(waiter) == MLX4_MCG_STATE_SPILLED ? 0 : -ENOMEM;
}

/* Spills the one QP that joined the group at @index, and frees the entry. */
static bool evict(struct mcg_table *table, u32 index)
{
	struct mlx4_mgm *entry = table->entry_box->buf;
	struct mcg_request victim = {
		.prot = MLX4_PROT_ETH,
		.steer = table->places[index].steer,
		.port = table->places[index].port,
	};
	struct mcg_waiter *waiter;
	struct mcg_cursor at;
	u32 head;

	if (mcg_table_read(table, index, table->entry_box))
		return false;
	mcg_listeners_strip(table, index, entry);
	if (mcg_entry_count(entry) != 1)
		return false;
	memcpy(victim.gid, entry->gid, sizeof(victim.gid));
	victim.qpn = mcg_entry_qpn(entry, 0);
	victim.function = mcg_function_to_charge(table->dev, victim.qpn);
	victim.block_loopback = mcg_entry_blocks_loopback(entry, 0);

	waiter = mcg_table_hash(table, &victim, &head) ? NULL : spill(table, &victim, head);
	if (!waiter)
		return false;
	if (mcg_group_load(table, &victim, &at) || !at.found || mcg_group_remove(table, &at)) {
		mcg_waiter_remove(table, waiter);
		return false;
	}
	mcg_report_detach(table->card, &victim, index, 0);
	report_no_room(table, &victim, -1, waiter);
	return true;
}

/* Without its unicast address a function is cut off, so that displaces any multicast one. */
static bool gives_way(const struct mcg_table *table, u32 index, const struct mcg_request *request)
{
	const struct mcg_place *place = &table->places[index];

	if (place->steer == MLX4_UC_STEER && mlx4_is_mfunc(table->dev))
		return false;
	return place->lent || (mcg_request_is_unicast(request) && place->ethernet &&
			       place->steer == MLX4_MC_STEER && place->members == 1);
}

/* For a new group whose chain begins at @head, in a full table. True if there is room now. */
bool mcg_spill_make_room(struct mcg_table *table, const struct mcg_request *request, u32 head)
{
	u32 index;

	/* With the host's reserve in use, one entry more would not be enough for a VF. */
	if (may_spill(table, request) ||
	    table->overflow_used > mcg_table_overflow_for(table, request->function))
		return false;
	for (index = 0; index < mcg_table_entries(table); index++) {
		/* Emptying another chain's head frees nothing that this group can use. */
		if (index < table->heads && index != head && !table->places[index].chained)
			continue;
		if (gives_way(table, index, request))
			return evict(table, index);
	}
	return false;
}

static bool promote(struct mcg_table *table, const struct mcg_waiter *waiter)
{
	/* A copy, since success frees the waiter. */
	struct mcg_request request = waiter->request;
	struct mcg_cursor at;
	int joiners;

	joiners = mcg_group_load(table, &request, &at) ?: mcg_group_store(table, &request, &at);
	if (joiners <= 0)
		return false;
	if (mcg_entry_has(at.box->buf, request.qpn))
		mcg_group_report_join(table, &request, at.index);
	return true;
}

/*
 * Ends a join or leave, which touched the chain at @head, or -1. A waiter that
 * the card fails to take stays as it is, and the next call tries again.
 */
void mcg_spill_settle(struct mcg_table *table, int head)
{
	struct mcg_waiter *waiter = NULL;

	if (head >= 0 && !table->places[head].members)
		waiter = mcg_waiter_for_head(table, head);
	if (waiter)
		promote(table, waiter);
	while ((waiter = mcg_waiter_for_overflow(table)) &&
	       !mcg_table_is_full(table, waiter->request.function) && promote(table, waiter))
		cond_resched();
	mcg_receivers_tidy(table);
}
