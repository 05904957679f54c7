// SPDX-License-Identifier: GPL-2.0-only
/*
 * Promiscuous QPs under B0 steering. A frame goes to the entry that matches it,
 * or else to the port's default entry, so such a QP must be in the default entry
 * and in every Ethernet entry of its port and kind. It only listens there, unless
 * it has also joined; a group lasts as long as some QP has joined it.
 */
#include <linux/bitmap.h>
#include <linux/mlx4/cmd.h>

#include "promisc.h"
#include "report.h"

struct promisc_qp {
	struct list_head list;
	u32 qpn;
	u8 port;
	enum mlx4_steer_type steer;
	/* False before it is added, and after a removal that the card left unfinished. */
	bool active;
	/* By index: the groups that it joined itself. */
	unsigned long joined[];
};

static bool covers(const struct mcg_table *table, const struct promisc_qp *qp, u32 index)
{
	const struct mcg_place *place = &table->places[index];

	return place->members && place->ethernet && place->port == qp->port &&
	       place->steer == qp->steer;
}

static struct promisc_qp *find(struct mcg_table *table, u8 port, enum mlx4_steer_type steer,
			       u32 qpn)
{
	struct promisc_qp *qp;

	lockdep_assert_held(&table->card->lock);
	list_for_each_entry(qp, &table->promisc_qps, list) {
		if (qp->qpn == qpn && qp->port == port && qp->steer == steer)
			return qp;
	}
	return NULL;
}

static struct promisc_qp *find_in_group(struct mcg_table *table, u32 index, u32 qpn)
{
	const struct mcg_place *place = &table->places[index];

	return place->ethernet ? find(table, place->port, place->steer, qpn) : NULL;
}

bool mcg_promisc_listens(struct mcg_table *table, u32 index, u32 qpn)
{
	struct promisc_qp *qp = find_in_group(table, index, qpn);

	return qp && qp->active;
}

/* Whether any member but @qpn is more than a listener. */
bool mcg_promisc_others_joined(struct mcg_table *table, u32 index, const struct mlx4_mgm *entry,
			       u32 qpn)
{
	struct promisc_qp *qp;
	u32 slot, member;

	for (slot = 0; slot < mcg_entry_count(entry); slot++) {
		member = mcg_entry_qpn(entry, slot);
		qp = find_in_group(table, index, member);
		if (member != qpn && (!qp || test_bit(index, qp->joined)))
			return true;
	}
	return false;
}

void mcg_promisc_set_joined(struct mcg_table *table, u32 index, u32 qpn, bool joined)
{
	struct promisc_qp *qp = find_in_group(table, index, qpn);

	if (qp)
		__assign_bit(index, qp->joined, joined);
}

void mcg_promisc_reset_group(struct mcg_table *table, u32 index)
{
	struct promisc_qp *qp;

	list_for_each_entry(qp, &table->promisc_qps, list)
		__clear_bit(index, qp->joined);
}

void mcg_promisc_move_group(struct mcg_table *table, u32 from, u32 to)
{
	struct promisc_qp *qp;

	list_for_each_entry(qp, &table->promisc_qps, list)
		__assign_bit(to, qp->joined, test_bit(from, qp->joined));
}

/* Adds the active QPs of a port and kind to @entry. False if they do not fit. */
static bool add_active(struct mcg_table *table, u8 port, enum mlx4_steer_type steer,
		       struct mlx4_mgm *entry)
{
	struct promisc_qp *qp;

	list_for_each_entry(qp, &table->promisc_qps, list) {
		if (!qp->active || qp->port != port || qp->steer != steer ||
		    mcg_entry_find(entry, qp->qpn) >= 0)
			continue;
		if (mcg_entry_count(entry) == table->capacity)
			return false;
		mcg_entry_add(entry, qp->qpn, false);
	}
	return true;
}

/* Completes the entry of a new group. False if the listeners do not fit. */
bool mcg_promisc_add_listeners(struct mcg_table *table, const struct mcg_request *request,
			       struct mlx4_mgm *entry)
{
	return request->prot != MLX4_PROT_ETH ||
	       add_active(table, request->port, request->steer, entry);
}

/* Lists or unlists @qp in the default entry. */
static int set_active(struct mcg_table *table, struct promisc_qp *qp, bool active)
{
	struct mlx4_mgm *entry = table->entry_box->buf;
	int err = -ENOMEM;

	qp->active = active;
	memset(entry, 0, sizeof(*entry));
	mcg_entry_set_count(entry, 0, MLX4_PROT_ETH);
	if (add_active(table, qp->port, qp->steer, entry))
		err = mcg_table_write_default(table, qp->port, qp->steer, table->entry_box);
	if (err)
		qp->active = !active;
	return err;
}

typedef int (*group_step)(struct mcg_table *table, struct promisc_qp *qp, u32 index,
			  struct mlx4_mgm *entry);

/* Reads each group that @qp covers and has not joined, and hands it to @step. */
static int visit_groups(struct mcg_table *table, struct promisc_qp *qp, group_step step,
			bool stop_at_error)
{
	int first_err = 0, err;
	u32 index;

	for (index = 0; index < mcg_table_entries(table); index++) {
		if (!covers(table, qp, index) || test_bit(index, qp->joined))
			continue;
		err = mcg_table_read(table, index, table->entry_box) ?:
		      step(table, qp, index, table->entry_box->buf);
		first_err = first_err ?: err;
		if (err && stop_at_error)
			break;
		cond_resched();
	}
	return first_err;
}

static int refuse_if_full(struct mcg_table *table, struct promisc_qp *qp, u32 index,
			  struct mlx4_mgm *entry)
{
	struct mcg_request request = {
		.gid = entry->gid,
		.prot = MLX4_PROT_ETH,
		.steer = qp->steer,
		.port = qp->port,
		.qpn = qp->qpn,
	};

	if (mcg_entry_count(entry) < table->capacity)
		return 0;
	mcg_report_refusal(table, &request, index, MCG_REFUSED_GROUP_FULL, -ENOMEM);
	return -ENOMEM;
}

/* Before any write: which groups it has joined already, and whether the rest have room. */
static int survey(struct mcg_table *table, struct promisc_qp *qp, u32 index,
		  struct mlx4_mgm *entry)
{
	if (mcg_entry_find(entry, qp->qpn) < 0)
		return refuse_if_full(table, qp, index, entry);
	__set_bit(index, qp->joined);
	return 0;
}

static int start_listening(struct mcg_table *table, struct promisc_qp *qp, u32 index,
			   struct mlx4_mgm *entry)
{
	int err;

	if (!mcg_entry_count(entry) || mcg_entry_find(entry, qp->qpn) >= 0)
		return 0;
	err = refuse_if_full(table, qp, index, entry);
	if (err)
		return err;
	mcg_entry_add(entry, qp->qpn, false);
	return mcg_table_write(table, index, table->entry_box);
}

static int stop_listening(struct mcg_table *table, struct promisc_qp *qp, u32 index,
			  struct mlx4_mgm *entry)
{
	int slot = mcg_entry_find(entry, qp->qpn);

	/* Alone only if the card lost the QP that joined; an empty entry would cut the chain. */
	if (slot < 0 || mcg_entry_count(entry) == 1)
		return 0;
	mcg_entry_drop(entry, slot);
	return mcg_table_write(table, index, table->entry_box);
}

static void forget(struct promisc_qp *qp)
{
	list_del(&qp->list);
	kvfree(qp);
}

/* If the card fails us, the record stays: its leftovers must not pass for joins. */
static int withdraw(struct mcg_table *table, struct promisc_qp *qp)
{
	int err = visit_groups(table, qp, stop_listening, false);

	if (!err)
		forget(qp);
	return err;
}

static struct promisc_qp *enrol(struct mcg_table *table, u8 port, enum mlx4_steer_type steer,
				u32 qpn)
{
	struct promisc_qp *qp;
	int err;

	qp = kvzalloc(struct_size(qp, joined, BITS_TO_LONGS(mcg_table_entries(table))), GFP_KERNEL);
	if (!qp)
		return ERR_PTR(-ENOMEM);
	qp->qpn = qpn;
	qp->port = port;
	qp->steer = steer;

	err = visit_groups(table, qp, survey, true);
	if (err) {
		kvfree(qp);
		return ERR_PTR(err);
	}
	list_add_tail(&qp->list, &table->promisc_qps);
	return qp;
}

static int add_locked(struct mcg_table *table, u8 port, enum mlx4_steer_type steer, u32 qpn)
{
	struct promisc_qp *qp = find(table, port, steer, qpn) ?: enrol(table, port, steer, qpn);
	int err;

	if (IS_ERR(qp))
		return PTR_ERR(qp);
	if (qp->active)
		return 0;
	err = visit_groups(table, qp, start_listening, true) ?: set_active(table, qp, true);
	if (err)
		withdraw(table, qp);
	return err;
}

static int remove_locked(struct mcg_table *table, u8 port, enum mlx4_steer_type steer, u32 qpn)
{
	struct promisc_qp *qp = find(table, port, steer, qpn);
	int err;

	/* mlx4_en removes even after a failed add. */
	if (!qp) {
		mcg_warn_ratelimited(table, "QP %x is not promiscuous QP\n", qpn);
		return 0;
	}
	err = qp->active ? set_active(table, qp, false) : 0;
	return err ?: withdraw(table, qp);
}

int mcg_promisc_set(struct mlx4_dev *dev, int port, enum mlx4_steer_type steer, u32 qpn, bool on)
{
	struct mcg_table *table = mcg_table_lock(dev);
	int err = -EINVAL;

	if (!table)
		return -ENODEV;
	/* A VF chooses all three values. */
	qpn &= MGM_QPN_MASK;
	if (mcg_table_has_port(table, port) && (u32)steer < MLX4_NUM_STEERS)
		err = on ? add_locked(table, port, steer, qpn) :
			   remove_locked(table, port, steer, qpn);
	mcg_table_unlock(table);
	return err;
}

void mcg_promisc_forget_all(struct mcg_table *table)
{
	struct promisc_qp *qp, *next;

	list_for_each_entry_safe(qp, next, &table->promisc_qps, list)
		forget(qp);
}
