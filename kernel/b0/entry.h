/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_B0_ENTRY_H
#define MCG_B0_ENTRY_H

#include "b0/layout.h"

int b0_entry_hash(struct b0_table *b0, const struct mcg_request *name, u32 *head);
int b0_entry_write(struct b0_table *b0, const struct b0_group *record, u32 index,
		   struct b0_slots slots, u32 link);
int b0_entry_clear(struct b0_table *b0, const struct b0_group *record);
int b0_entry_write_default(struct b0_table *b0, u8 port, enum mlx4_steer_type steer,
			   struct b0_slots slots);

static inline __be32 b0_slot(u32 qpn, bool block_loopback)
{
	return cpu_to_be32(qpn | (u32)block_loopback << MGM_BLCK_LB_BIT);
}

static inline u32 b0_slot_qpn(__be32 slot)
{
	return be32_to_cpu(slot) & MGM_QPN_MASK;
}

static inline bool b0_slots_have(struct b0_slots slots, u32 qpn)
{
	u32 slot;

	for (slot = 0; slot < slots.count; slot++) {
		if (b0_slot_qpn(slots.qps[slot]) == qpn)
			return true;
	}
	return false;
}

static inline bool b0_slots_equal(struct b0_slots a, struct b0_slots b)
{
	return a.count == b.count && (!a.count || !memcmp(a.qps, b.qps, a.count * sizeof(*a.qps)));
}

#endif /* MCG_B0_ENTRY_H */
