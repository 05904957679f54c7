/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table that the driver runs. Its first half is addressed by the firmware's hash, and a
 * group that collides is chained into the second half. Only the driver edits the chains, so
 * it knows them without asking the card. Everything here is under card->lock.
 */
#ifndef MCG_B0_LAYOUT_H
#define MCG_B0_LAYOUT_H

#include "table.h"

/* An entry's QPs, in the card's own form. */
struct b0_slots {
	u32 count;
	__be32 *qps;
};

struct b0_group {
	struct mcg_group group;
	/* NULL until the card has given its hash, which never changes. */
	struct b0_chain *chain;
	struct b0_group *next;
	/* Linked while it has a chain and no entry. */
	struct hlist_node outside;
	/* What was last written, of which group.size are in use. */
	__be32 *qps;
	u32 room;
	/* Its entry would not give way to a join through verbs. */
	bool firm;
};

struct b0_chain {
	struct b0_group *first;
	struct hlist_head outside;
	u32 firm;
};

/* With mcg_cache=1 the record of an entry stands in for reading it. */
struct b0_cache {
	enum mlx4_mcg_cache_state state;
	u64 bytes;
	u64 hits;
	u64 misses;
	u64 checks;
	u64 mismatches;
};

struct b0_table {
	struct mcg_table table;
	struct b0_chain *chains;
	/* By index. */
	struct b0_group **places;
	/* A ring of the free overflow entries, so that none is reused while the card walks it. */
	u32 *free;
	u32 first_free;
	/* The overflow entries that would be in use if all that can give way did. */
	u32 firm_overflow;
	/* Room for one entry's QPs. */
	__be32 *scratch;
	struct b0_cache cache;
};

#define b0_table_of(pointer)	container_of(pointer, struct b0_table, table)
#define b0_group_of(pointer)	container_of(pointer, struct b0_group, group)

static inline struct b0_slots b0_slots_of(const struct b0_group *record)
{
	return (struct b0_slots){ record->group.size, record->qps };
}

static inline u32 b0_link_to(const struct b0_group *record)
{
	return record ? record->group.index : 0;
}

#endif /* MCG_B0_LAYOUT_H */
