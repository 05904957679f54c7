/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_PLACEMENT_H
#define MCG_PLACEMENT_H

#include "table.h"

int mcg_placement_place(struct mcg_table *table, struct mcg_group *group, int tries);
int mcg_placement_settle(struct mcg_table *table);

#endif /* MCG_PLACEMENT_H */
