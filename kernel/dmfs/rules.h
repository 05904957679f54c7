/* SPDX-License-Identifier: GPL-2.0-only */
/* The flow rules, which the firmware will not list. Everything here is under card->lock. */
#ifndef MCG_DMFS_RULES_H
#define MCG_DMFS_RULES_H

#include "table.h"

struct dmfs_rule {
	struct mcg_member member;
	/* The card's name for it, which is new each time that it is seated. */
	u64 card_id;
	/* With the member's id, its caller's name for it. */
	u32 serial;
	u32 bytes;
	/* What the card is sent. */
	u8 sent[] __aligned(4);
};

struct dmfs_group {
	struct mcg_group group;
	/* The host's interface has a rule for it without a join. The size leaves that out. */
	bool has_listener;
	u32 listener_qpn;
	u64 listener_id;
};

struct dmfs_table {
	struct mcg_table table;
	struct xarray by_index;
	u32 rules;
	u32 last_serial;
	/* The card has refused a new match, and since then so many fewer are in use. */
	bool filled;
	u32 freed;
};

#define dmfs_table_of(pointer)	container_of(pointer, struct dmfs_table, table)
#define dmfs_group_of(pointer)	container_of(pointer, struct dmfs_group, group)
#define dmfs_rule_of(pointer)	container_of(pointer, struct dmfs_rule, member)

/* These two are struct mcg_steering's. */
int dmfs_sync(struct mcg_table *table, struct mcg_group *group);
int dmfs_write_default(struct mcg_table *table, u8 port, enum mlx4_steer_type steer);

struct mlx4_net_trans_rule_hw_ctrl dmfs_default_rule(u8 port, enum mlx4_steer_type steer, u32 qpn);

#endif /* MCG_DMFS_RULES_H */
