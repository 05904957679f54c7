/* SPDX-License-Identifier: GPL-2.0-only */
/* The hooks that stand in for a static function or a macro, and so have no type to take. */
#ifndef MCG_UNTYPED_HOOKS_H
#define MCG_UNTYPED_HOOKS_H

#include "mlx4.h"

int mcg_hook_add_promisc_qp(struct mlx4_dev *dev, u8 port, enum mlx4_steer_type steer, u32 qpn);
int mcg_hook_remove_promisc_qp(struct mlx4_dev *dev, u8 port, enum mlx4_steer_type steer, u32 qpn);
bool mcg_hook_contain(struct mlx4_dev *dev);

#endif /* MCG_UNTYPED_HOOKS_H */
