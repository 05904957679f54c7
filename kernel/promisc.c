// SPDX-License-Identifier: GPL-2.0-only
/* Turning a QP's promiscuous mode on and off, and clearing up after a QP or a VF that is gone. */
#include <linux/bitmap.h>
#include <linux/mlx4/cmd.h>

#include "firmware.h"
#include "promisc.h"
#include "report.h"
#include "waiter.h"

/* Most groups have one member, which is this very QP, and those cost no command. */
static bool may_lack(const struct mcg_place *place, const struct mcg_receiver *receiver)
{
	return place->members && place->ethernet && place->port == receiver->port &&
	       place->steer == receiver->steer && place->first_qpn != receiver->qpn;
}

static void report_full(struct mcg_table *table, const struct mcg_receiver *receiver, u32 index,
			const struct mlx4_mgm *entry)
{
	struct mcg_shortage shortage = {
		.cause = MLX4_MCG_CAUSE_GROUP_FULL,
		.scope = MLX4_MCG_SCOPE_GROUP,
		.index = index,
		.used = table->capacity,
		.capacity = table->capacity,
	};
	struct mcg_request request = {
		.prot = MLX4_PROT_ETH,
		.steer = receiver->steer,
		.port = receiver->port,
		.qpn = receiver->qpn,
		.function = receiver->function,
	};

	memcpy(request.gid, entry->gid, sizeof(request.gid));
	mcg_report_shortage(table->card, &request, &shortage);
}

/* A full entry costs the QP that one group, until a slot is free, and not all the others. */
static int start_listening(struct mcg_table *table, struct mcg_receiver *receiver, u32 index)
{
	struct mlx4_mgm *entry = table->entry_box->buf;
	int err;

	err = mcg_table_read(table, index, table->entry_box);
	if (err || !mcg_entry_count(entry) || mcg_entry_has(entry, receiver->qpn))
		return err;
	if (mcg_entry_count(entry) == table->capacity) {
		report_full(table, receiver, index, entry);
		return 0;
	}
	mcg_entry_add(entry, receiver->qpn, false);
	err = mcg_table_write(table, index, table->entry_box);
	if (!err)
		__set_bit(index, receiver->listening);
	return err;
}

/* Deals the listeners' slots again, to those that are promiscuous now. */
static int stop_listening(struct mcg_table *table, struct mcg_receiver *receiver, u32 index)
{
	struct mlx4_mgm *entry = table->entry_box->buf;
	u32 joiners;
	int err;

	err = mcg_table_read(table, index, table->entry_box);
	if (err)
		return err;
	mcg_listeners_strip(table, index, entry);
	joiners = mcg_entry_count(entry);
	/* Only if the card lost the QP that joined. An empty entry would cut the chain. */
	if (!joiners) {
		__clear_bit(index, receiver->listening);
		return 0;
	}
	mcg_listeners_add(table, receiver->port, receiver->steer, entry);
	err = mcg_table_write(table, index, table->entry_box);
	if (!err)
		mcg_listeners_note(table, index, entry, joiners);
	return err;
}

/* What the card fails to give up stays on record, so that it does not pass for a join. */
static int turn_off(struct mcg_table *table, struct mcg_receiver *receiver)
{
	unsigned long index;
	int first_err, err;

	receiver->promiscuous = false;
	first_err = mcg_receivers_write_default(table, receiver->port, receiver->steer);
	if (!receiver->listening)
		return first_err;
	for_each_set_bit(index, receiver->listening, mcg_table_entries(table)) {
		err = stop_listening(table, receiver, index);
		first_err = first_err ?: err;
		cond_resched();
	}
	return first_err;
}

static int turn_on(struct mcg_table *table, struct mcg_receiver *receiver)
{
	u32 entries = mcg_table_entries(table), index;
	int err = 0;

	if (receiver->promiscuous)
		return 0;
	if (mcg_receivers_promiscuous(table, receiver->port, receiver->steer) == table->capacity)
		return -ENOMEM;
	if (!receiver->listening)
		receiver->listening = kvcalloc(BITS_TO_LONGS(entries), sizeof(long), GFP_KERNEL);
	if (!receiver->listening)
		return -ENOMEM;

	receiver->promiscuous = true;
	for (index = 0; !err && index < entries; index++) {
		if (!may_lack(&table->places[index], receiver))
			continue;
		err = start_listening(table, receiver, index);
		cond_resched();
	}
	err = err ?: mcg_receivers_write_default(table, receiver->port, receiver->steer);
	if (err)
		turn_off(table, receiver);
	return err;
}

static int set_locked(struct mcg_table *table, u8 port, enum mlx4_steer_type steer, u32 qpn,
		      bool on)
{
	struct mcg_receiver *receiver;

	if (on) {
		receiver = mcg_receiver_get(table, port, steer, qpn);
		return receiver ? turn_on(table, receiver) : -ENOMEM;
	}
	receiver = mcg_receiver_find(table, port, steer, qpn);
	if (receiver)
		return turn_off(table, receiver);
	/* mlx4_en removes even after a failed add. */
	mcg_warn_ratelimited(table, "QP %x is not promiscuous QP\n", qpn);
	return 0;
}

int mcg_promisc_set(struct mlx4_dev *dev, u8 port, enum mlx4_steer_type steer, u32 qpn, bool on)
{
	struct mcg_table *table = mcg_table_lock(dev);
	int err = -EINVAL;

	if (!table)
		return -ENODEV;
	/* A VF chooses all three values. */
	if (mcg_table_has_port(table, port) && (u32)steer < MLX4_NUM_STEERS)
		err = set_locked(table, port, steer, qpn & MGM_QPN_MASK, on);
	mcg_receivers_tidy(table);
	mcg_table_unlock(table);
	return err;
}

static void bury(struct mcg_table *table, struct mcg_receiver *receiver)
{
	int tries = MCG_LAST_CHANCE_TRIES, err;

	do {
		err = turn_off(table, receiver);
	} while (err && !mcg_table_is_dead(table) && --tries);
	if (err && !mcg_table_is_dead(table))
		mcg_warn_ratelimited(table, "QP %06x is destroyed, but the card still steers to it (%d)\n",
				     receiver->qpn, err);
	if (!receiver->waiters)
		mcg_receiver_forget(table, receiver);
}

/*
 * mlx4_en stops an all-multicast port without ending that mode, and a VF may die
 * at any time. The number will soon be another QP's.
 */
void mcg_promisc_bury_qp(struct mlx4_dev *dev, u32 qpn)
{
	struct mcg_card *card = mcg_card_of(dev);
	struct mcg_receiver *receiver;
	struct mcg_table *table;
	unsigned long key;

	/* Nearly every QP has no record, and must not wait for the table. */
	if (!mcg_receiver_of_qp(card, qpn))
		return;
	table = mcg_table_lock(dev);
	if (!table)
		return;
	mcg_for_each_receiver(table, key, receiver) {
		if (receiver->qpn != qpn)
			continue;
		/* The resource tracker keeps the number until it has passed on each leave. */
		if (!mlx4_is_master(dev))
			mcg_waiters_remove_all(table, receiver);
		bury(table, receiver);
	}
	mcg_table_unlock(table);
}

/* The resource tracker has undone its joins, but knows nothing of promiscuous QPs. */
void mcg_promisc_bury_function(struct mlx4_dev *dev, u8 function)
{
	struct mcg_table *table = mcg_table_lock(dev);
	struct mcg_receiver *receiver;
	unsigned long key;

	if (!table)
		return;
	mcg_for_each_receiver(table, key, receiver) {
		if (receiver->function != function)
			continue;
		mcg_waiters_remove_all(table, receiver);
		bury(table, receiver);
	}
	mcg_function_clear(table->card, function);
	mcg_table_unlock(table);
}
