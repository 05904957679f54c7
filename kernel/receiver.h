/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_RECEIVER_H
#define MCG_RECEIVER_H

#include "table.h"

/* A QP that wants more of one port's unicast or multicast than its joins' slots bring. */
struct mcg_receiver {
	u32 qpn;
	u8 function;
	u8 port;
	enum mlx4_steer_type steer;
	bool promiscuous;
	/* What the card's default entry was last told. */
	bool in_default;
	/* Its joins that wait for a slot, and those of them whose group has no entry. */
	u32 waiters;
	u32 entryless;
	/* By index: the entries in which it has a slot without having joined. May be NULL. */
	unsigned long *listening;
};

#define mcg_for_each_receiver(table, key, receiver) \
	xa_for_each(&(table)->card->receivers, key, receiver)

struct mcg_receiver *mcg_receiver_of_qp(struct mcg_card *card, u32 qpn);

/* The rest need the table locked. */
struct mcg_receiver *mcg_receiver_find(struct mcg_table *table, u8 port,
				       enum mlx4_steer_type steer, u32 qpn);
struct mcg_receiver *mcg_receiver_get(struct mcg_table *table, u8 port,
				      enum mlx4_steer_type steer, u32 qpn);
void mcg_receiver_forget(struct mcg_table *table, struct mcg_receiver *receiver);
u32 mcg_receivers_promiscuous(struct mcg_table *table, u8 port, enum mlx4_steer_type steer);

int mcg_receivers_write_default(struct mcg_table *table, u8 port, enum mlx4_steer_type steer);
void mcg_receivers_tidy(struct mcg_table *table);

void mcg_listeners_strip(struct mcg_table *table, u32 index, struct mlx4_mgm *entry);
void mcg_listeners_add(struct mcg_table *table, u8 port, enum mlx4_steer_type steer,
		       struct mlx4_mgm *entry);
void mcg_listeners_note(struct mcg_table *table, u32 index, const struct mlx4_mgm *entry,
			u32 joiners);
void mcg_listeners_move(struct mcg_table *table, u32 from, u32 to);

#endif /* MCG_RECEIVER_H */
