/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_TABLE_H
#define MCG_TABLE_H

#include <linux/hashtable.h>

#include "cache.h"
#include "card.h"
#include "fullness.h"
#include "function.h"

/* What the driver remembers of each entry, so that counting never asks the card. */
struct mcg_place {
	u16 members;
	/* From 1. Zero if unknown, or if both ports have joined. */
	u8 port;
	u8 ethernet : 1;
	u8 steer : 1;
	u8 high_water : 1;
	/* Another entry follows it in the chain. */
	u8 chained : 1;
	/* Its one QP gives it up to a join that cannot be spilled. */
	u8 lent : 1;
	u32 first_qpn;
};

#define MCG_WAITING_HASH_BITS	10

/*
 * One card's table while it is up. The first half is addressed by the
 * firmware's hash; a group that collides is chained into the second half.
 * Everything here is under card->lock.
 */
struct mcg_table {
	struct mcg_card *card;
	struct mlx4_dev *dev;
	u32 capacity;
	u32 heads;
	u32 overflow;
	/* The last overflow entries, which no VF gets. */
	u32 host_reserve;

	struct mcg_place *places;
	/* devlink reads these two without the lock. */
	u32 heads_used;
	u32 overflow_used;
	struct mcg_fullness fullness;
	bool high_water;
	/* A detach has failed for good, so an entry may hold a QP that nobody knows of. */
	bool has_strays;

	/* Kept, so that a detach cannot fail for want of memory. */
	struct mlx4_cmd_mailbox *entry_box;
	struct mlx4_cmd_mailbox *neighbour_box;
	struct mlx4_cmd_mailbox *hash_box;

	/* Since the table was locked: an entry made no sense; a command timed out. */
	bool saw_corruption;
	bool saw_timeout;

	/* Each struct mcg_waiter, by its id and by its head. */
	struct xarray waiters;
	DECLARE_HASHTABLE(waiters_by_head, MCG_WAITING_HASH_BITS);
	u32 waiter_count;
	/* From the first waiter on, new Ethernet entries are only lent. */
	bool has_overflowed;

	struct mcg_cache cache;
};

struct mcg_table *mcg_table_alloc(struct mcg_card *card);
void mcg_table_free(struct mcg_table *table);
struct mcg_table *mcg_table_begin(struct mcg_card *card);
struct mcg_table *mcg_table_lock(struct mlx4_dev *dev);
void mcg_table_unlock(struct mcg_table *table);

void mcg_table_count(struct mcg_table *table, u32 index, const struct mlx4_mgm *entry);
int mcg_table_take_overflow(struct mcg_table *table);
void mcg_table_free_overflow(struct mcg_table *table, u32 index);

/* The overflow entries that may be in use after @function has taken one. */
static inline u32 mcg_table_overflow_for(const struct mcg_table *table, u8 function)
{
	return table->overflow - (mcg_is_vf(function) ? table->host_reserve : 0);
}

static inline bool mcg_table_is_full(const struct mcg_table *table, u8 function)
{
	return table->overflow_used >= mcg_table_overflow_for(table, function);
}

/* The card has been reset, and its table is lost. */
static inline bool mcg_table_is_dead(const struct mcg_table *table)
{
	return table->dev->persist->state & MLX4_DEVICE_STATE_INTERNAL_ERROR;
}

static inline u32 mcg_table_entries(const struct mcg_table *table)
{
	return table->heads + table->overflow;
}

static inline bool mcg_table_has_port(const struct mcg_table *table, int port)
{
	return port >= 1 && port <= table->dev->caps.num_ports;
}

/* For anything that a user can provoke at will. */
#define mcg_warn_ratelimited(table, format, ...) \
	dev_warn_ratelimited(&(table)->dev->persist->pdev->dev, format, ##__VA_ARGS__)

#endif /* MCG_TABLE_H */
