/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_LIFECYCLE_H
#define MCG_LIFECYCLE_H

#include "card.h"

/* All of these need the devlink lock. */
int mcg_lifecycle_bind(struct mlx4_dev *dev);
void mcg_lifecycle_unbind(struct mcg_card *card);
int mcg_lifecycle_start_table(struct mcg_card *card);
void mcg_lifecycle_start_flows(struct mcg_card *card);
void mcg_lifecycle_stop(struct mcg_card *card);

#endif /* MCG_LIFECYCLE_H */
