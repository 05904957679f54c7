/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_GROUP_H
#define MCG_GROUP_H

#include "member.h"

enum mcg_standing mcg_standing_of_seated(const struct mcg_member *member);
void mcg_group_review(struct mcg_table *table, struct mcg_group *group);
void mcg_group_requeue(struct mcg_table *table, struct mcg_group *group);
int mcg_group_sync(struct mcg_table *table, struct mcg_group *group, int tries);
u8 mcg_group_port(const struct mcg_group *group);

/* The next mcg_placement_settle() puts it right on the card. */
static inline void mcg_group_mark_stale(struct mcg_table *table, struct mcg_group *group)
{
	if (list_empty(&group->stale))
		list_add_tail(&group->stale, &table->stale);
}

static inline bool mcg_group_waits(const struct mcg_group *group)
{
	return group->standing >= MCG_AWAITS_ADDRESS && group->standing <= MCG_AWAITS_MULTICAST;
}

/* Of a result of mcg_group_sync(): the card failed, and did not just lack room. */
static inline bool mcg_is_failure(int err)
{
	return err && err != -ENOSPC && err != -EDQUOT;
}

#endif /* MCG_GROUP_H */
