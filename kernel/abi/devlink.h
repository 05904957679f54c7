/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_DEVLINK_H
#define MCG_DEVLINK_H

#include "card.h"

struct mcg_card *mcg_devlink_card(struct devlink *devlink);

/* All of these need the devlink lock. */
int mcg_devlink_add_params(struct mcg_card *card);
void mcg_devlink_remove_params(struct mcg_card *card);
void mcg_devlink_set_initial(struct mcg_card *card);
void mcg_devlink_latch(struct mcg_card *card);

int mcg_devlink_add_resources(struct mcg_card *card, struct mcg_table *table);
void mcg_devlink_remove_resources(struct mcg_card *card);

#endif /* MCG_DEVLINK_H */
