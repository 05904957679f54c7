/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_PROMISC_H
#define MCG_PROMISC_H

#include "table.h"

int mcg_promisc_set(struct mlx4_dev *dev, int port, enum mlx4_steer_type steer, u32 qpn, bool on);
void mcg_promisc_forget_all(struct mcg_table *table);

/* For attach and detach, with the table locked. A group is named by its index. */
bool mcg_promisc_add_listeners(struct mcg_table *table, const struct mcg_request *request,
			       struct mlx4_mgm *entry);
bool mcg_promisc_listens(struct mcg_table *table, u32 index, u32 qpn);
bool mcg_promisc_others_joined(struct mcg_table *table, u32 index, const struct mlx4_mgm *entry,
			       u32 qpn);
void mcg_promisc_set_joined(struct mcg_table *table, u32 index, u32 qpn, bool joined);
void mcg_promisc_reset_group(struct mcg_table *table, u32 index);
void mcg_promisc_move_group(struct mcg_table *table, u32 from, u32 to);

#endif /* MCG_PROMISC_H */
