/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_CARD_H
#define MCG_CARD_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/ratelimit.h>
#include <linux/xarray.h>

#include "filter.h"
#include "mlx4.h"
#include "mlx4_mcg_netlink.h"
#include "params.h"
#include "request.h"

/* What sysfs and netlink say of a card. Zero is unknown. */
struct mcg_facts {
	bool up;
	enum mlx4_mcg_steering steering;
	u32 entry_size;
	u32 qps_per_group;
	u32 entries;
	u32 icm_bytes;
	u32 max_qps_per_group;
	u32 max_groups;
	u32 limited_by;
	u32 vfs;
};

/* The working state of one attempt to bring the card up. */
struct mcg_sizing {
	struct mcg_shape stock;
	struct mcg_shape shape;
	u32 max_qps_per_group;
	u32 max_groups;
	u32 limited_by;
	/* Where in ICM every shape that may be retreated to fits. */
	u64 retreat_base;
	/* Valid from the profile to INIT_HCA. */
	struct mlx4_init_hca_param *init_hca;
};

/* What the host, or one of its VFs, holds. Kept only under SR-IOV. */
struct mcg_function {
	u32 groups;
	u32 memberships;
	u64 refusals;
	u32 receivers;
	/* A bit for each port on which it has asked for all unicast. */
	u8 promisc_denied;
	bool promisc_warned;
};

/* Why a port has its default rule for multicast in DMFS. mlx4_en's own lock guards this. */
struct mcg_default_rule {
	/* Set while mlx4_en joins an address. */
	struct task_struct *joining;
	bool asked;
	u32 waiters;
};

/*
 * Our state for one PCI function, from probe to remove. It cannot live in
 * mlx4_priv, which reload and error recovery zero.
 */
struct mcg_card {
	struct kref ref;
	u32 id;
	char name[32];
	/* Freed at remove: a mere reference may use it only under lock, while facts.up. */
	struct mlx4_dev *dev;
	struct mcg_filter filters[MLX4_MAX_PORTS];
	/* Only the recovery's work uses this. */
	bool recovery_has_lock;
	/* Zero is no limit. They can change at any time. */
	u32 vf_groups;
	u32 vf_qps;
	/* Under SR-IOV, the port of each QP that can join a group. */
	struct xarray qp_ports;
	/* In DMFS, each mailbox's buffer by its DMA address, and a clock that rules advance. */
	struct xarray mailboxes;
	atomic64_t rule_clock;
	struct mcg_default_rule default_rules[MLX4_MAX_PORTS];

	/* Under the devlink lock. */
	struct mcg_shape devlink_initial;
	struct mcg_sizing sizing;
	/* Why the attempt is to fail at its last step. */
	int late_error;

	/* Guards the rest, and is held across every command on the table. */
	struct mutex lock;
	/* Writers also hold the devlink lock, so either lock serves a reader. */
	struct mcg_shape asked;
	struct mcg_facts facts;
	/* NULL while the card is down, in DMFS and on a VF. */
	struct mcg_table *table;
	/* NULL unless the card is up in DMFS, and on a VF. */
	struct mcg_flows *flows;
	/* The table's struct mcg_receiver. Here, so that a dying QP can look without the lock. */
	struct xarray receivers;
	/* Changes with the table's contents, and is never zero. */
	u32 generation;
	u64 attaches;
	u64 detaches;
	u64 refusals[MCG_CAUSE_COUNT];
	struct list_head history;
	/* The host's lines and the VFs' are limited apart, so that a VF cannot hide the host's. */
	struct ratelimit_state host_lines[MCG_CAUSE_COUNT];
	struct ratelimit_state vf_lines[MCG_CAUSE_COUNT];
	struct mcg_function functions[MLX4_MFUNC_MAX];
};

struct mcg_card *mcg_card_create(struct mlx4_dev *dev);
void mcg_card_destroy(struct mcg_card *card);
bool mcg_card_announce(struct mcg_card *card);
void mcg_card_withdraw(struct mcg_card *card);

/* For callers that the bound device keeps safe. */
struct mcg_card *mcg_card_of(struct mlx4_dev *dev);

/* These take a reference. */
struct mcg_card *mcg_card_get_from(unsigned long *id);
struct mcg_card *mcg_card_get_by_name(const char *name);
void mcg_card_put(struct mcg_card *card);

const char *mcg_steering_name(enum mlx4_mcg_steering steering);

static inline void mcg_card_changed(struct mcg_card *card)
{
	lockdep_assert_held(&card->lock);
	card->generation = card->generation + 1 ?: 1;
}

#endif /* MCG_CARD_H */
