/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_FULLNESS_H
#define MCG_FULLNESS_H

#include <linux/slab.h>

#include "mlx4_mcg_netlink.h"

/* Knows the fullest group at all times, without a walk over the groups. */
struct mcg_fullness {
	/* How many groups have each number of members. */
	u32 *groups_by_size;
	u32 limit;
	u32 fullest;
	u32 peak;
	u32 groups;
	u32 groups_peak;
};

static inline int mcg_fullness_init(struct mcg_fullness *fullness, u32 limit)
{
	fullness->limit = limit;
	fullness->groups_by_size = kcalloc(limit + 1, sizeof(u32), GFP_KERNEL);
	return fullness->groups_by_size ? 0 : -ENOMEM;
}

static inline void mcg_fullness_destroy(struct mcg_fullness *fullness)
{
	kfree(fullness->groups_by_size);
}

/* A group had @from members and now has @to. Zero is no group. */
static inline void mcg_fullness_move(struct mcg_fullness *fullness, u32 from, u32 to)
{
	from = min(from, fullness->limit);
	to = min(to, fullness->limit);
	if (from)
		fullness->groups_by_size[from]--;
	if (to)
		fullness->groups_by_size[to]++;
	fullness->groups += !!to - !!from;
	fullness->fullest = max(fullness->fullest, to);
	while (fullness->fullest && !fullness->groups_by_size[fullness->fullest])
		fullness->fullest--;
}

static inline void mcg_fullness_note_peak(struct mcg_fullness *fullness)
{
	fullness->peak = max(fullness->peak, fullness->fullest);
	fullness->groups_peak = max(fullness->groups_peak, fullness->groups);
}

static inline bool mcg_is_high(u32 used, u32 capacity)
{
	return used * 100 >= capacity * MLX4_MCG_HIGH_WATER_PERCENT;
}

static inline bool mcg_is_low(u32 used, u32 capacity)
{
	return used * 100 < capacity * MLX4_MCG_LOW_WATER_PERCENT;
}

#endif /* MCG_FULLNESS_H */
