/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_PROMISC_H
#define MCG_PROMISC_H

#include "table.h"

int mcg_promisc_set(struct mlx4_dev *dev, u8 port, enum mlx4_steer_type steer, u32 qpn, bool on);
void mcg_promisc_bury_qp(struct mlx4_dev *dev, u32 qpn);
void mcg_promisc_bury_function(struct mlx4_dev *dev, u8 function);

#endif /* MCG_PROMISC_H */
