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
	u64 up_since;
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

/* What has befallen the host, or one of its VFs, since the probe. */
struct mcg_function {
	u64 refusals;
	/* A bit for each port on which it has asked for all unicast. */
	u8 promisc_denied;
	bool promisc_warned;
};

/*
 * Our state for one PCI function, from probe to remove. It cannot live in
 * mlx4_priv, which reload and error recovery zero.
 *
 * The locks are taken in this order. Those marked are the stock driver's.
 *
 *	the devlink lock
 *	persist->interface_state_mutex		(stock)
 *	mlx4_en's state_lock			(stock)
 *	the module's lock on its parameters, or a filter's lock
 *	cmd.slave_cmd_mutex			(stock) held around a wrapped command
 *	a VF's mutex in the resource tracker	(stock)
 *	card->lock
 *	the command interface			(stock)
 *	card->channel_lock
 *	persist->device_state_mutex		(stock)
 *
 * So a command that is sent under card->lock must be a native one.
 */
struct mcg_card {
	struct kref ref;
	u32 id;
	char name[32];
	bool is_vf;
	/* Freed at remove: a mere reference may use it only under lock, while facts.up. */
	struct mlx4_dev *dev;
	/* As dev->persist, which reads as NULL for a moment whenever the card goes down. */
	struct mlx4_dev_persistent *persist;
	/* Keeps a VF's channel to its host mapped. */
	struct mutex channel_lock;
	struct mcg_filter filters[MLX4_MAX_PORTS];
	/* Only the recovery's work uses this. */
	bool recovery_has_lock;
	/* Zero is no limit. They can change at any time. */
	u32 vf_groups;
	u32 vf_qps;
	/* Under SR-IOV, the port of each QP that can join a group. */
	struct xarray qp_ports;
	/* In DMFS, each mailbox's buffer by its DMA address. */
	struct xarray mailboxes;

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
	/* NULL while the card is down, and on a VF. */
	struct mcg_table *table;
	/* The table's struct mcg_qp. Here, so that a dying QP can look without the lock. */
	struct xarray qps;
	/* Changes with the table's contents, and is never zero. */
	u32 generation;
	u64 attaches;
	u64 detaches;
	u64 resets;
	u64 refusals[MCG_CAUSE_COUNT];
	struct list_head history;
	/* Limited apart, so that neither a VF nor a harmless spill can hide the host's refusals. */
	struct ratelimit_state spill_lines;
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
