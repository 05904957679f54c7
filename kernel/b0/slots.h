/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_B0_SLOTS_H
#define MCG_B0_SLOTS_H

#include "b0/layout.h"

/* These are struct mcg_steering's. */
int b0_sync(struct mcg_table *table, struct mcg_group *group);
int b0_write_default(struct mcg_table *table, u8 port, enum mlx4_steer_type steer);
void b0_relisten(struct mcg_table *table, const struct mcg_receiver *receiver,
		 enum mlx4_steer_type steer);

#endif /* MCG_B0_SLOTS_H */
