/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_ATTACH_H
#define MCG_ATTACH_H

#include "table.h"

int mcg_attach(struct mlx4_dev *dev, const struct mcg_request *request);
int mcg_detach(struct mlx4_dev *dev, const struct mcg_request *request);

#endif /* MCG_ATTACH_H */
