/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_RECOVERY_H
#define MCG_RECOVERY_H

#include "card.h"

void mcg_recovery_lock(struct mcg_card *card);
void mcg_recovery_unlock(struct mcg_card *card);
void mcg_recovery_give_up(struct mcg_card *card);
void mcg_recovery_enter_error_state(struct mcg_card *card);
void mcg_recovery_unmap_channel(struct mcg_card *card);
bool mcg_recovery_contain(struct mcg_card *card);

/* catas.c's function. */
extern typeof(mlx4_enter_error_state) mcg_stock_enter_error_state;

#endif /* MCG_RECOVERY_H */
