/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_RECOVERY_H
#define MCG_RECOVERY_H

#include "mlx4.h"

void mcg_recovery_take_over(struct mlx4_dev_persistent *persist);
void mcg_recovery_give_up(struct mlx4_dev_persistent *persist);

#endif /* MCG_RECOVERY_H */
