// SPDX-License-Identifier: GPL-2.0-only
/* Joining and leaving a group. */
#include <linux/mlx4/cmd.h>

#include "attach.h"
#include "firmware.h"
#include "group.h"
#include "quota.h"
#include "report.h"
#include "spill.h"
#include "waiter.h"

static int fail(struct mcg_table *table, const struct mcg_request *request, int err)
{
	mcg_report_failure(table->card, request, table->saw_corruption, err);
	return err;
}

/* For a QP that has no slot in the group, which is loaded. */
static int add(struct mcg_table *table, const struct mcg_request *request, struct mcg_cursor *at)
{
	int ret;

	if (mcg_group_lacks_room(table, request, at) &&
	    mcg_spill_make_room(table, request, at->head)) {
		ret = mcg_group_load(table, request, at);
		if (ret)
			return fail(table, request, ret);
	}
	if (mcg_group_lacks_room(table, request, at) ||
	    mcg_entry_count(at->box->buf) == table->capacity)
		return mcg_spill_refuse(table, request, at);

	mcg_entry_add(at->box->buf, request->qpn, request->block_loopback);
	ret = mcg_group_store(table, request, at);
	if (ret < 0)
		return fail(table, request, ret);
	if (table->places[at->index].port != request->port)
		table->places[at->index].port = 0;
	mcg_group_report_join(table, request, at->index);
	return 0;
}

static int join(struct mcg_table *table, const struct mcg_request *request, struct mcg_cursor *at)
{
	bool has_slot, repeated;
	u32 others;
	int err;

	err = mcg_group_load(table, request, at);
	if (err)
		return fail(table, request, err);
	has_slot = mcg_entry_has(at->box->buf, request->qpn);
	repeated = has_slot || mcg_waiter_find(table, request, at->head);
	/*
	 * The resource tracker would give the same answer, but first undo the join and
	 * keep its own record of it. A VF could pile those up without end.
	 */
	if (repeated && mlx4_is_master(table->dev) && !table->has_strays)
		return -EEXIST;
	if (has_slot) {
		mcg_group_report_join(table, request, at->index);
		return 0;
	}

	others = mcg_group_count_others(table, request, at);
	if (!mcg_quota_admits(table->card, request, others))
		return -ENOMEM;
	err = add(table, request, at);
	if (!err && !repeated && mlx4_is_master(table->dev))
		mcg_function_joined(table->card, request->function, others);
	return err;
}

/* A VF chooses the protocol and the port. An entry has two bits for the first. */
static bool is_valid(const struct mcg_table *table, const struct mcg_request *request)
{
	return (u32)request->prot <= MLX4_PROT_FCOE &&
	       (!mcg_request_is_ethernet(request) || mcg_table_has_port(table, request->port));
}

int mcg_attach(struct mlx4_dev *dev, const struct mcg_request *request)
{
	struct mcg_table *table = mcg_table_lock(dev);
	struct mcg_cursor at;
	int err = -EINVAL;

	if (!table)
		return -ENODEV;
	if (is_valid(table, request)) {
		err = join(table, request, &at);
		mcg_spill_settle(table, at.head);
	}
	mcg_table_unlock(table);
	return err;
}

static int drop(struct mcg_table *table, const struct mcg_request *request, struct mcg_cursor *at)
{
	struct mcg_waiter *waiter = mcg_waiter_find(table, request, at->head);
	int slot, ret;

	if (waiter) {
		mcg_waiter_remove(table, waiter);
		return 0;
	}

	slot = mcg_entry_find(at->box->buf, request->qpn);
	if (slot < 0) {
		mcg_warn_ratelimited(table, "QP %06x not found in MGM of group %pI6c\n",
				     request->qpn, request->gid);
		return -EINVAL;
	}
	mcg_entry_drop(at->box->buf, slot);
	ret = mcg_group_store(table, request, at);
	if (ret < 0)
		return ret;
	mcg_report_detach(table->card, request, at->index,
			  ret ? table->places[at->index].members : 0);
	return 0;
}

static int leave(struct mcg_table *table, const struct mcg_request *request, struct mcg_cursor *at)
{
	u32 others;
	int err;

	err = mcg_group_load(table, request, at);
	if (err)
		return err;
	others = mcg_group_count_others(table, request, at);
	err = drop(table, request, at);
	if (!err && mlx4_is_master(table->dev))
		mcg_function_left(table->card, request->function, others);
	return err;
}

/*
 * No caller repeats a detach. uverbs forgets the membership beforehand, so after
 * a failure the QP can never be destroyed.
 */
int mcg_detach(struct mlx4_dev *dev, const struct mcg_request *request)
{
	struct mcg_table *table = mcg_table_lock(dev);
	int tries = MCG_LAST_CHANCE_TRIES, err;
	struct mcg_cursor at;

	if (!table)
		return -ENODEV;
	do {
		err = leave(table, request, &at);
	} while (err && err != -EINVAL && --tries);
	table->has_strays |= err && (err != -EINVAL || table->saw_corruption);
	mcg_spill_settle(table, at.head);

	/* Callers must be able to close down on a dead card, whose table is lost anyway. */
	if (mcg_table_is_dead(table))
		err = 0;
	mcg_table_unlock(table);
	return err;
}
