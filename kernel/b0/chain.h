/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_B0_CHAIN_H
#define MCG_B0_CHAIN_H

#include "b0/layout.h"

int b0_chain_find(struct b0_table *b0, struct b0_group *record);
int b0_chain_insert(struct b0_table *b0, struct b0_group *record, struct b0_slots slots);
int b0_chain_remove(struct b0_table *b0, struct b0_group *record);
void b0_chain_set_firm(struct b0_table *b0, struct b0_group *record, bool firm);

static inline bool b0_chain_has_room(const struct b0_table *b0, const struct b0_chain *chain)
{
	return !chain->first || b0->table.used < b0->table.limit;
}

#endif /* MCG_B0_CHAIN_H */
