/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_ADMISSION_H
#define MCG_ADMISSION_H

#include "table.h"

bool mcg_admission_decide(struct mcg_table *table, struct mcg_member *member,
			  struct mcg_shortage *shortage);

/* These only mark the groups that they change, for mcg_placement_settle(). */
void mcg_admission_after_leave(struct mcg_table *table, u8 function, struct mcg_group *group);
void mcg_admission_review_caps(struct mcg_table *table);
void mcg_admission_review_addresses(struct mcg_table *table);
void mcg_admission_assign(struct mcg_table *table, u8 function, u8 port, const u8 *mac);

#endif /* MCG_ADMISSION_H */
