/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_GROUP_H
#define MCG_GROUP_H

#include "chain.h"

int mcg_group_load(struct mcg_table *table, const struct mcg_request *group,
		   struct mcg_cursor *at);
int mcg_group_store(struct mcg_table *table, const struct mcg_request *group,
		    struct mcg_cursor *at);
int mcg_group_remove(struct mcg_table *table, struct mcg_cursor *at);
u32 mcg_group_count_others(struct mcg_table *table, const struct mcg_request *request,
			   const struct mcg_cursor *at);
void mcg_group_report_join(struct mcg_table *table, const struct mcg_request *request, u32 index);

/* The group has no entry, and cannot get one. */
static inline bool mcg_group_lacks_room(const struct mcg_table *table,
					const struct mcg_request *request,
					const struct mcg_cursor *at)
{
	return at->index < 0 && mcg_table_is_full(table, request->function);
}

#endif /* MCG_GROUP_H */
