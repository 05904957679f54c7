/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_TABLE_H
#define MCG_TABLE_H

#include "card.h"
#include "fullness.h"
#include "records.h"

/* How often to try a step that its caller will never repeat. */
#define MCG_TRIES	4
/* The mark of a join that waits, in mcg_table.members. */
#define MCG_WAITING	XA_MARK_1

struct mcg_figure {
	u64 value;
	enum mlx4_mcg_attr attr;
	bool wide;
};

/* Part of a card's summary, as netlink attributes. */
struct mcg_figures {
	u32 count;
	struct mcg_figure items[32];
};

/* One group as the card has it. */
struct mcg_view {
	struct mcg_request name;
	struct mcg_match match;
	u32 index;
	u32 count;
	bool has_priorities;
	u32 qpns[MLX4_MAX_QP_PER_MGM];
	u16 priorities[MLX4_MAX_QP_PER_MGM];
	u8 functions[MLX4_MAX_QP_PER_MGM];
};

/* How one mode of steering puts the records on the card. It decides nothing of who gives way. */
struct mcg_steering {
	/* Its record of a group begins with a struct mcg_group, and so many idle ones are kept. */
	size_t group_bytes;
	u32 idle_groups;
	/* mcg_vf_groups and mcg_vf_qps apply. */
	bool has_caps;
	/* The card does not say whether a group or the table is full. */
	bool infers;
	/* The unicast default takes multicast too, and a host with VFs may use it. */
	bool catch_all;

	int (*add_group)(struct mcg_table *table, struct mcg_group *group);
	void (*drop_group)(struct mcg_table *table, struct mcg_group *group);
	/*
	 * Unseats the members that want no seat, and seats the others in their order while there
	 * are slots. Returns -ENOSPC if there is no entry for them, and -EDQUOT if a fresh one
	 * would take of the reserve.
	 */
	int (*sync)(struct mcg_table *table, struct mcg_group *group);
	/* Without an entry: whether sync() is worth a try, and which group alone has its head. */
	bool (*has_room)(struct mcg_table *table, const struct mcg_group *group);
	struct mcg_group *(*rival)(struct mcg_table *table, const struct mcg_group *group);
	/* Makes each receiver's in_default what it was dealt. */
	int (*write_default)(struct mcg_table *table, u8 port, enum mlx4_steer_type steer);
	/* Marks the groups stale that a change of the receiver's promiscuous mode touches. */
	void (*relisten)(struct mcg_table *table, const struct mcg_receiver *receiver,
			 enum mlx4_steer_type steer);

	void (*gather)(struct mcg_table *table, struct mcg_figures *figures);
	/* The first group whose index is at least @from, if there is one. */
	bool (*view)(struct mcg_table *table, unsigned long from, struct mcg_view *view);
	void (*free)(struct mcg_table *table);
};

/* One card's joins while it is up. Everything here is under card->lock. */
struct mcg_table {
	const struct mcg_steering *steering;
	struct mcg_card *card;
	struct mlx4_dev *dev;
	/* Kept, so that a leave cannot fail for want of memory. */
	struct mlx4_cmd_mailbox *box;
	bool sriov;
	bool spill;
	bool isolation;
	/* The slots of an entry. */
	u32 capacity;

	/*
	 * The steering sets these: the entries that a hash addresses, if any; those that any group
	 * can use; and how many of these a VF's MCG_OTHER leaves alone. devlink reads the counts
	 * without the lock.
	 */
	u32 heads;
	u32 heads_used;
	u32 limit;
	u32 used;
	u32 reserve;

	struct rhashtable groups;
	struct list_head queues[MCG_STANDINGS];
	struct list_head stale;
	u32 idle;
	struct mcg_fullness fullness;
	bool high_water;

	/* By id. */
	struct xarray members;
	struct list_head guarded;
	u32 waiting;

	/* By port, in the order in which they came or turned promiscuous. */
	struct list_head receivers[MLX4_MAX_PORTS];
	bool defaults_stale;
	/* A command has timed out since the table was locked. */
	bool timed_out;
	struct mcg_holder holders[MLX4_MFUNC_MAX];
};

int mcg_table_init(struct mcg_table *table, struct mcg_card *card,
		   const struct mcg_steering *steering);
void mcg_table_free(struct mcg_table *table);
struct mcg_table *mcg_table_lock(struct mcg_card *card);
void mcg_table_unlock(struct mcg_table *table);
int mcg_table_command(struct mcg_table *table, u16 op, u64 in, u32 modifier, u8 op_modifier,
		      u64 *out);

struct mcg_group *mcg_table_find(struct mcg_table *table, const struct mcg_request *name);
struct mcg_group *mcg_table_get(struct mcg_table *table, const struct mcg_request *name);
void mcg_table_trim(struct mcg_table *table);

/* cmd.c's function, which sends a command as it is. */
extern typeof(__mlx4_cmd) mcg_stock_cmd;

/* The card has been reset, and its table is lost. */
static inline bool mcg_table_is_dead(const struct mcg_table *table)
{
	return table->card->persist->state & MLX4_DEVICE_STATE_INTERNAL_ERROR;
}

static inline bool mcg_table_may_retry(const struct mcg_table *table, int err)
{
	return err == -EIO && !table->timed_out && !mcg_table_is_dead(table);
}

static inline bool mcg_table_has_port(const struct mcg_table *table, int port)
{
	return port >= 1 && port <= table->dev->caps.num_ports;
}

static inline struct mcg_interface *mcg_interface_of(struct mcg_table *table, u8 function, u8 port)
{
	return &table->holders[function].interfaces[port - 1];
}

static inline void mcg_figures_add(struct mcg_figures *figures, enum mlx4_mcg_attr attr, bool wide,
				   u64 value)
{
	if (!WARN_ON_ONCE(figures->count == ARRAY_SIZE(figures->items)))
		figures->items[figures->count++] = (struct mcg_figure){ value, attr, wide };
}

#define mcg_figure_u32(figures, attr, value)	mcg_figures_add(figures, attr, false, value)
#define mcg_figure_u64(figures, attr, value)	mcg_figures_add(figures, attr, true, value)

/* For anything that a user can provoke at will. */
#define mcg_warn_ratelimited(table, format, ...) \
	dev_warn_ratelimited(&(table)->card->persist->pdev->dev, format, ##__VA_ARGS__)

#endif /* MCG_TABLE_H */
