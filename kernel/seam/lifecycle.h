/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_LIFECYCLE_H
#define MCG_LIFECYCLE_H

#include "card.h"

/* All of these need the devlink lock. */
int mcg_lifecycle_bind(struct mlx4_dev *dev);
void mcg_lifecycle_unbind(struct mcg_card *card);
int mcg_lifecycle_start_table(struct mcg_card *card);
void mcg_lifecycle_stop(struct mcg_card *card);

/* The commands on flow rules that this function sends, if native, go to the card itself. */
static inline bool mcg_runs_dmfs(struct mlx4_dev *dev)
{
	return dev->caps.steering_mode == MLX4_STEERING_MODE_DEVICE_MANAGED && !mlx4_is_slave(dev);
}

#endif /* MCG_LIFECYCLE_H */
