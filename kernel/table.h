/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_TABLE_H
#define MCG_TABLE_H

#include "cache.h"
#include "card.h"
#include "entry.h"

/* What the driver remembers of each entry, so that counting never asks the card. */
struct mcg_place {
	u16 members;
	/* From 1. Zero if unknown, or if both ports have joined. */
	u8 port;
	u8 ethernet : 1;
	u8 steer : 1;
	u8 high_water : 1;
};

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

	struct mcg_place *places;
	/* How many groups have each number of members, from 1 to capacity. */
	u32 *groups_by_size;
	/* devlink reads these two without the lock. */
	u32 heads_used;
	u32 overflow_used;
	u32 fullest;
	u32 fullest_peak;
	bool high_water;

	/* Kept, so that a detach cannot fail for want of memory. */
	struct mlx4_cmd_mailbox *entry_box;
	struct mlx4_cmd_mailbox *neighbour_box;
	struct mlx4_cmd_mailbox *hash_box;

	/* Set by mcg_table_corrupt(), to tell that error from a failed command. */
	bool saw_corruption;
	struct list_head promisc_qps;
	struct mcg_cache cache;
};

/* A QP and the group that it joins or leaves. */
struct mcg_request {
	const u8 *gid;
	enum mlx4_protocol prot;
	enum mlx4_steer_type steer;
	u8 port;
	u32 qpn;
	bool block_loopback;
};

int mcg_table_create(struct mcg_card *card);
void mcg_table_destroy(struct mcg_card *card);
struct mcg_table *mcg_table_lock(struct mlx4_dev *dev);
void mcg_table_unlock(struct mcg_table *table);

int mcg_table_hash(struct mcg_table *table, const struct mcg_request *request, u32 *head);
int mcg_table_read(struct mcg_table *table, u32 index, struct mlx4_cmd_mailbox *box);
int mcg_table_write(struct mcg_table *table, u32 index, struct mlx4_cmd_mailbox *box);
int mcg_table_write_default(struct mcg_table *table, u8 port, enum mlx4_steer_type steer,
			    struct mlx4_cmd_mailbox *box);
int mcg_table_corrupt(struct mcg_table *table, u32 index, const char *what);

void mcg_table_count(struct mcg_table *table, u32 index, u32 members);
int mcg_table_take_overflow(struct mcg_table *table);
void mcg_table_free_overflow(struct mcg_table *table, u32 index);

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
