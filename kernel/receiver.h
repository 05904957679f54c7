/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_RECEIVER_H
#define MCG_RECEIVER_H

#include "table.h"

#define mcg_for_each_receiver(receiver, table, port) \
	list_for_each_entry(receiver, &(table)->receivers[(port) - 1], node)

bool mcg_receiver_is_allowed(struct mcg_table *table, const struct mcg_qp *qp, u8 port);
struct mcg_receiver *mcg_receiver_get(struct mcg_table *table, struct mcg_qp *qp, u8 port);
void mcg_receiver_listen(struct mcg_table *table, struct mcg_receiver *receiver,
			 enum mlx4_steer_type steer, bool on);

int mcg_receivers_write(struct mcg_table *table);
void mcg_receivers_trim(struct mcg_table *table);
u32 mcg_receivers_promiscuous(struct mcg_table *table, u8 port, enum mlx4_steer_type steer);
u32 mcg_receivers_spilled(struct mcg_table *table);

#endif /* MCG_RECEIVER_H */
