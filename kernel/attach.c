// SPDX-License-Identifier: GPL-2.0-only
/* Joining and leaving a group. A call that fails has changed nothing. */
#include <linux/mlx4/cmd.h>

#include "attach.h"
#include "chain.h"
#include "promisc.h"
#include "report.h"

/*
 * No caller repeats a detach. uverbs forgets the membership beforehand, so after
 * a failure the QP can never be destroyed.
 */
#define DETACH_TRIES 4

/* A full entry or table stays ENOMEM: under SR-IOV, ENOSPC reaches a VF as an internal error. */
static int refuse(enum mcg_refusal *cause, enum mcg_refusal full)
{
	*cause = full;
	return -ENOMEM;
}

static int create_group(struct mcg_table *table, const struct mcg_request *request,
			struct mcg_cursor *at, enum mcg_refusal *cause)
{
	struct mlx4_mgm *entry = at->box->buf;
	struct mcg_place *place;
	int err;

	memset(entry, 0, sizeof(*entry));
	memcpy(entry->gid, request->gid, sizeof(entry->gid));
	mcg_entry_set_count(entry, 0, request->prot);
	mcg_entry_add(entry, request->qpn, request->block_loopback);
	if (!mcg_promisc_add_listeners(table, request, entry))
		return refuse(cause, MCG_REFUSED_GROUP_FULL);

	if (at->index < 0)
		at->index = mcg_table_take_overflow(table);
	if (at->index < 0)
		return refuse(cause, MCG_REFUSED_TABLE_FULL);
	err = mcg_chain_insert(table, at);
	if (err)
		return err;

	place = &table->places[at->index];
	place->port = request->port;
	place->ethernet = request->prot == MLX4_PROT_ETH;
	place->steer = request->steer;
	mcg_promisc_reset_group(table, at->index);
	return 0;
}

static int join_group(struct mcg_table *table, const struct mcg_request *request,
		      struct mcg_cursor *at, enum mcg_refusal *cause)
{
	struct mcg_place *place = &table->places[at->index];
	struct mlx4_mgm *entry = at->box->buf;
	int err;

	if (mcg_entry_find(entry, request->qpn) >= 0)
		return 0;
	if (mcg_entry_count(entry) == table->capacity)
		return refuse(cause, MCG_REFUSED_GROUP_FULL);

	mcg_entry_add(entry, request->qpn, request->block_loopback);
	err = mcg_table_write(table, at->index, at->box);
	if (!err && place->port != request->port)
		place->port = 0;
	return err;
}

int mcg_attach(struct mlx4_dev *dev, const struct mcg_request *request)
{
	enum mcg_refusal cause = MCG_REFUSED_FIRMWARE;
	struct mcg_table *table;
	struct mcg_cursor at;
	int err;

	table = mcg_table_lock(dev);
	if (!table)
		return -ENODEV;
	if (request->prot == MLX4_PROT_ETH && !mcg_table_has_port(table, request->port)) {
		mcg_table_unlock(table);
		return -EINVAL;
	}

	table->saw_corruption = false;
	err = mcg_chain_find(table, request, &at);
	if (!err && at.found)
		err = join_group(table, request, &at, &cause);
	else if (!err)
		err = create_group(table, request, &at, &cause);

	if (err) {
		mcg_report_refusal(table, request, at.index,
				   table->saw_corruption ? MCG_REFUSED_CORRUPT : cause, err);
	} else {
		mcg_promisc_set_joined(table, at.index, request->qpn, true);
		mcg_report_attach(table, request, at.index);
	}
	mcg_table_unlock(table);
	return err;
}

/* Returns the members left, or an error. */
static int leave_group(struct mcg_table *table, const struct mcg_request *request,
		       struct mcg_cursor *at)
{
	struct mlx4_mgm *entry = at->box->buf;
	int slot = at->found ? mcg_entry_find(entry, request->qpn) : -1;
	int err;

	if (slot < 0) {
		mcg_warn_ratelimited(table, "QP %06x not found in MGM of group %pI6c\n",
				     request->qpn, request->gid);
		return -EINVAL;
	}
	if (!mcg_promisc_others_joined(table, at->index, entry, request->qpn))
		return mcg_chain_remove(table, at);

	/* A promiscuous QP stays in the entry, as a mere listener. */
	if (!mcg_promisc_listens(table, at->index, request->qpn)) {
		mcg_entry_drop(entry, slot);
		err = mcg_table_write(table, at->index, at->box);
		if (err)
			return err;
	}
	mcg_promisc_set_joined(table, at->index, request->qpn, false);
	return mcg_entry_count(entry);
}

static bool is_dead(const struct mlx4_dev *dev)
{
	return dev->persist->state & MLX4_DEVICE_STATE_INTERNAL_ERROR;
}

int mcg_detach(struct mlx4_dev *dev, const struct mcg_request *request)
{
	int tries = DETACH_TRIES, ret;
	struct mcg_table *table;
	struct mcg_cursor at;

	table = mcg_table_lock(dev);
	if (!table)
		return -ENODEV;
	do {
		ret = mcg_chain_find(table, request, &at) ?: leave_group(table, request, &at);
	} while (ret < 0 && ret != -EINVAL && !is_dead(dev) && --tries);
	if (ret >= 0)
		mcg_report_detach(table, request, at.index, ret);
	mcg_table_unlock(table);

	/* Callers must be able to close down on a dead card, whose table is lost anyway. */
	return ret >= 0 || is_dead(dev) ? 0 : ret;
}
