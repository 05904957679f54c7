// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets an Ethernet frame without having a slot for it. A frame goes to the
 * entry that matches it, or else to the port's default entry. So a QP whose join
 * got no entry needs the default one, and a promiscuous QP needs that and a slot
 * in every entry of its port and kind. There it is a mere listener, and has only
 * the slots that the QPs which joined leave over.
 */
#include <linux/bitmap.h>
#include <linux/mlx4/cmd.h>

#include "firmware.h"
#include "receiver.h"

/* A QP's records are neighbours. */
#define KEYS_PER_QP	(MLX4_MAX_PORTS * MLX4_NUM_STEERS)
/* Each record costs every operation time. mlx4_en needs one for each port. */
#define MAX_PER_VF	8

static unsigned long key_of(u8 port, enum mlx4_steer_type steer, u32 qpn)
{
	return qpn * KEYS_PER_QP + (port - 1) * MLX4_NUM_STEERS + steer;
}

/* Any one of the QP's records. Without the card's lock, good only for a test against NULL. */
struct mcg_receiver *mcg_receiver_of_qp(struct mcg_card *card, u32 qpn)
{
	unsigned long key = qpn * KEYS_PER_QP;

	return xa_find(&card->receivers, &key, key + KEYS_PER_QP - 1, XA_PRESENT);
}

struct mcg_receiver *mcg_receiver_find(struct mcg_table *table, u8 port,
				       enum mlx4_steer_type steer, u32 qpn)
{
	lockdep_assert_held(&table->card->lock);
	return xa_load(&table->card->receivers, key_of(port, steer, qpn));
}

/* Makes the record if need be, or returns NULL. mcg_receivers_tidy() frees an unused one. */
struct mcg_receiver *mcg_receiver_get(struct mcg_table *table, u8 port,
				      enum mlx4_steer_type steer, u32 qpn)
{
	struct mcg_receiver *receiver = mcg_receiver_find(table, port, steer, qpn);
	u8 function;

	if (receiver)
		return receiver;
	function = mcg_function_to_charge(table->dev, qpn);
	if (mcg_is_vf(function) && table->card->functions[function].receivers >= MAX_PER_VF)
		return NULL;
	receiver = kzalloc(sizeof(*receiver), GFP_KERNEL);
	if (!receiver)
		return NULL;
	receiver->qpn = qpn;
	receiver->function = function;
	receiver->port = port;
	receiver->steer = steer;
	if (xa_insert(&table->card->receivers, key_of(port, steer, qpn), receiver, GFP_KERNEL)) {
		kfree(receiver);
		return NULL;
	}
	table->card->functions[function].receivers++;
	return receiver;
}

void mcg_receiver_forget(struct mcg_table *table, struct mcg_receiver *receiver)
{
	lockdep_assert_held(&table->card->lock);
	xa_erase(&table->card->receivers, key_of(receiver->port, receiver->steer, receiver->qpn));
	table->card->functions[receiver->function].receivers--;
	kvfree(receiver->listening);
	kfree(receiver);
}

static bool is_on(const struct mcg_receiver *receiver, u8 port, enum mlx4_steer_type steer)
{
	return receiver->port == port && receiver->steer == steer;
}

u32 mcg_receivers_promiscuous(struct mcg_table *table, u8 port, enum mlx4_steer_type steer)
{
	struct mcg_receiver *receiver;
	unsigned long key;
	u32 count = 0;

	mcg_for_each_receiver(table, key, receiver)
		count += is_on(receiver, port, steer) && receiver->promiscuous;
	return count;
}

static void add_if_room(struct mcg_table *table, struct mlx4_mgm *entry, u32 qpn)
{
	if (mcg_entry_count(entry) < table->capacity && !mcg_entry_has(entry, qpn))
		mcg_entry_add(entry, qpn, false);
}

/* Fills the slots that @entry has left with the promiscuous QPs of a port and kind. */
void mcg_listeners_add(struct mcg_table *table, u8 port, enum mlx4_steer_type steer,
		       struct mlx4_mgm *entry)
{
	struct mcg_receiver *receiver;
	unsigned long key;

	mcg_for_each_receiver(table, key, receiver) {
		if (is_on(receiver, port, steer) && receiver->promiscuous)
			add_if_room(table, entry, receiver->qpn);
	}
}

/* Leaves in @entry, as read from @index, only the QPs that joined. */
void mcg_listeners_strip(struct mcg_table *table, u32 index, struct mlx4_mgm *entry)
{
	struct mcg_receiver *receiver;
	unsigned long key;
	int slot;

	mcg_for_each_receiver(table, key, receiver) {
		if (!receiver->listening || !test_bit(index, receiver->listening))
			continue;
		slot = mcg_entry_find(entry, receiver->qpn);
		if (slot >= 0)
			mcg_entry_drop(entry, slot);
	}
}

/* @entry is now at @index, and its listeners follow its @joiners. NULL is a free entry. */
void mcg_listeners_note(struct mcg_table *table, u32 index, const struct mlx4_mgm *entry,
			u32 joiners)
{
	const struct mcg_place *place = &table->places[index];
	struct mcg_receiver *receiver;
	unsigned long key;

	mcg_for_each_receiver(table, key, receiver) {
		if (receiver->listening)
			__assign_bit(index, receiver->listening,
				     entry && is_on(receiver, place->port, place->steer) &&
				     mcg_entry_find(entry, receiver->qpn) >= (int)joiners);
	}
}

void mcg_listeners_move(struct mcg_table *table, u32 from, u32 to)
{
	struct mcg_receiver *receiver;
	unsigned long key;

	mcg_for_each_receiver(table, key, receiver) {
		if (receiver->listening)
			__assign_bit(to, receiver->listening, test_bit(from, receiver->listening));
	}
}

/* Makes the default entry what the records ask for, unless it is that already. Uses entry_box. */
int mcg_receivers_write_default(struct mcg_table *table, u8 port, enum mlx4_steer_type steer)
{
	struct mlx4_mgm *entry = table->entry_box->buf;
	struct mcg_receiver *receiver;
	bool differs = false;
	unsigned long key;
	int err;

	memset(entry, 0, mlx4_get_mgm_entry_size(table->dev));
	mcg_entry_set_count(entry, 0, MLX4_PROT_ETH);
	mcg_for_each_receiver(table, key, receiver) {
		if (is_on(receiver, port, steer) && receiver->entryless)
			add_if_room(table, entry, receiver->qpn);
	}
	mcg_listeners_add(table, port, steer, entry);

	mcg_for_each_receiver(table, key, receiver) {
		if (is_on(receiver, port, steer))
			differs |= receiver->in_default != mcg_entry_has(entry, receiver->qpn);
	}
	if (!differs)
		return 0;
	err = mcg_table_write_default(table, port, steer, table->entry_box);
	if (err)
		return err;

	mcg_for_each_receiver(table, key, receiver) {
		if (is_on(receiver, port, steer))
			receiver->in_default = mcg_entry_has(entry, receiver->qpn);
	}
	mcg_card_changed(table->card);
	return 0;
}

static bool is_unused(const struct mcg_table *table, const struct mcg_receiver *receiver)
{
	return !receiver->promiscuous && !receiver->in_default && !receiver->waiters &&
	       (!receiver->listening ||
		bitmap_empty(receiver->listening, mcg_table_entries(table)));
}

/* Ends every operation, so a default entry that the card failed to take is soon tried again. */
void mcg_receivers_tidy(struct mcg_table *table)
{
	struct mcg_receiver *receiver;
	enum mlx4_steer_type steer;
	unsigned long key;
	u8 port;

	if (xa_empty(&table->card->receivers))
		return;
	for (port = 1; mcg_table_has_port(table, port); port++) {
		for (steer = 0; steer < MLX4_NUM_STEERS; steer++)
			mcg_receivers_write_default(table, port, steer);
	}
	mcg_for_each_receiver(table, key, receiver) {
		if (is_unused(table, receiver))
			mcg_receiver_forget(table, receiver);
	}
}
