/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_SIZING_H
#define MCG_SIZING_H

#include "card.h"
#include "fw.h"
#include "icm.h"

u64 mcg_sizing_make_profile(struct mcg_card *card, struct mlx4_profile *profile,
			    struct mlx4_dev_cap *dev_cap, struct mlx4_init_hca_param *init_hca);
int mcg_sizing_map_table(struct mcg_card *card);
int mcg_sizing_init_hca(struct mcg_card *card);

#endif /* MCG_SIZING_H */
