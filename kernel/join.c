// SPDX-License-Identifier: GPL-2.0-only
/* Every operation on the table, in either mode of steering. */
#include "admission.h"
#include "group.h"
#include "join.h"
#include "placement.h"
#include "qps.h"
#include "receiver.h"
#include "report.h"

/* Of the joins that wait: the host's; those that each VF is sure of; and all the VFs'. */
#define HOST_WAITERS	65536
#define WAITERS_PER_VF	1024
#define VF_WAITERS	65536

static bool has_record_to_spare(const struct mcg_table *table, const struct mcg_member *member)
{
	u32 own = table->holders[member->function].waiting;

	if (mcg_member_is_own(member))
		return true;
	if (!mcg_is_vf(member->function))
		return own <= HOST_WAITERS;
	return own <= WAITERS_PER_VF ||
	       table->waiting - table->holders[MCG_HOST].waiting <= VF_WAITERS;
}

/* mlx4_en never repeats a join, so one that has no seat is kept until it gets one. */
static bool keep(struct mcg_table *table, struct mcg_member *member, int err)
{
	if (member->kind == MCG_OTHER || !has_record_to_spare(table, member) ||
	    (mcg_is_failure(err) && err != -EIO))
		return false;
	mcg_receivers_write(table);
	if (member->barred || !mcg_request_is_unicast(&member->group->name) ||
	    (member->kind == MCG_OWN_ADDRESS && table->sriov))
		return true;
	/* Told of an error, mlx4_en turns promiscuous or tries later, which may help it more. */
	return mcg_member_may_spill(table, member) ? mcg_member_is_spilled(member) : table->spill;
}

static void report_failure(struct mcg_table *table, struct mcg_member *member, int err)
{
	struct mcg_request request = mcg_member_request(member);

	member->cause = MLX4_MCG_CAUSE_FIRMWARE;
	/* In DMFS this is a rule that the card's mode does not allow, and no fault. */
	if (err != -ENXIO)
		mcg_report_failure(table->card, &request, err == -EUCLEAN, err);
}

/* A full entry or table is ENOMEM, since ENOSPC would reach a VF as an internal error. */
static int errno_for(const struct mcg_member *member, int err)
{
	if (mcg_is_failure(err))
		return err == -EUCLEAN ? -EINVAL : err;
	return member->cause == MLX4_MCG_CAUSE_FOREIGN_ADDRESS ? -EPERM : -ENOMEM;
}

static enum mlx4_mcg_cause cause_of(int err)
{
	if (!err)
		return MLX4_MCG_CAUSE_GROUP_FULL;
	return err == -EDQUOT ? MLX4_MCG_CAUSE_HOST_RESERVE : MLX4_MCG_CAUSE_TABLE_FULL;
}

static int enter(struct mcg_table *table, struct mcg_member *member)
{
	struct mcg_group *group = member->group;
	struct mcg_shortage shortage;
	int err = 0;

	if (mcg_admission_decide(table, member, &shortage)) {
		err = mcg_placement_place(table, group, member->kind == MCG_OTHER ? 1 : MCG_TRIES);
		if (member->seated)
			return 0;
		shortage = mcg_shortage_of(table, group, cause_of(err));
	} else {
		member->fresh = false;
		mcg_group_review(table, group);
	}

	if (!keep(table, member, err))
		mcg_member_retire(table, member);
	if (mcg_is_failure(err))
		report_failure(table, member, err);
	else
		mcg_member_report(table, member, shortage);
	if (!member->gone)
		return 0;
	err = errno_for(member, err);
	mcg_group_review(table, group);
	return err;
}

/*
 * @member is zeroed and from kmalloc(). After an error it has been freed. Otherwise the
 * join is in the table or waits, and @member says which.
 */
int mcg_join(struct mcg_table *table, struct mcg_member *member, const struct mcg_request *request)
{
	int err = mcg_member_add(table, member, request);

	if (err)
		kfree(member);
	else
		err = enter(table, member);
	mcg_placement_settle(table);
	return err;
}

static void retire(struct mcg_table *table, struct mcg_member *member)
{
	mcg_member_retire(table, member);
	if (member->kind == MCG_OWN_ADDRESS)
		mcg_admission_review_addresses(table);
	mcg_admission_after_leave(table, member->function, member->group);
}

/* No caller repeats a leave. After an error the next operation on the table finishes it. */
int mcg_leave(struct mcg_table *table, struct mcg_member *member)
{
	struct mcg_group *group = member->group;
	bool needs_command = member->seated;
	u32 id = member->id;
	int err = 0;

	retire(table, member);
	if (needs_command)
		err = mcg_placement_place(table, group, MCG_TRIES);
	else
		mcg_group_review(table, group);
	mcg_placement_settle(table);

	/* Callers must be able to close down on a dead card, whose table is lost anyway. */
	return xa_load(&table->members, id) && !mcg_table_is_dead(table) ? err : 0;
}

static int start_listening(struct mcg_table *table, const struct mcg_request *request)
{
	struct mcg_qp *qp = mcg_qp_get(table, request->qpn, request->function);
	struct mcg_receiver *receiver = qp ? mcg_receiver_get(table, qp, request->port) : NULL;

	if (!receiver) {
		if (qp)
			mcg_qp_put(table, qp);
		return -ENOMEM;
	}
	if (!receiver->promiscuous[request->steer] &&
	    mcg_receivers_promiscuous(table, request->port, request->steer) == table->capacity)
		return -ENOMEM;
	mcg_receiver_listen(table, receiver, request->steer, true);
	return 0;
}

/* Turns promiscuous mode on or off for the request's QP, port and kind of steering. */
int mcg_listen(struct mcg_table *table, const struct mcg_request *request, bool on)
{
	struct mcg_qp *qp = mcg_qp_find(table->card, request->qpn);
	struct mcg_receiver *receiver = qp ? qp->receivers[request->port - 1] : NULL;
	int err = 0, settle_err;

	if (on)
		err = start_listening(table, request);
	else if (receiver)
		mcg_receiver_listen(table, receiver, request->steer, false);
	settle_err = mcg_placement_settle(table);
	return err ?: settle_err;
}

static void bury(struct mcg_table *table, struct mcg_qp *qp)
{
	struct mcg_member *member;
	int port, steer;

	list_for_each_entry(member, &qp->members, in_qp) {
		retire(table, member);
		mcg_group_mark_stale(table, member->group);
	}
	for (port = 0; port < MLX4_MAX_PORTS; port++) {
		for (steer = 0; qp->receivers[port] && steer < MLX4_NUM_STEERS; steer++)
			mcg_receiver_listen(table, qp->receivers[port], steer, false);
	}
}

static void end_burial(struct mcg_table *table)
{
	int err = mcg_placement_settle(table);

	if (err && !mcg_table_is_dead(table))
		mcg_warn_ratelimited(table, "A QP is destroyed, but the card may still steer to it (%d)\n",
				     err);
	mcg_table_unlock(table);
}

/* mlx4_en stops an all-multicast port without ending that mode. The number will be another's. */
void mcg_qp_destroyed(struct mcg_card *card, u32 qpn)
{
	struct mcg_table *table;
	struct mcg_qp *qp;

	/* Nearly every QP has no record, and must not wait for the table. */
	table = mcg_qp_find(card, qpn) ? mcg_table_lock(card) : NULL;
	if (!table)
		return;
	qp = mcg_qp_find(card, qpn);
	if (qp)
		bury(table, qp);
	end_burial(table);
}

/* The resource tracker has undone its joins, but knows nothing of promiscuous QPs. */
void mcg_vf_reset(struct mcg_card *card, u8 function)
{
	struct mcg_table *table = mcg_table_lock(card);
	struct mcg_qp *qp;
	unsigned long qpn;
	int port;

	if (!table)
		return;
	xa_for_each(&card->qps, qpn, qp) {
		if (qp->function == function)
			bury(table, qp);
	}
	for (port = 1; port <= MLX4_MAX_PORTS; port++)
		eth_zero_addr(mcg_interface_of(table, function, port)->former);
	mcg_admission_review_addresses(table);
	card->functions[function].promisc_denied = 0;
	end_burial(table);
}

/* Zero takes the assignment back. */
void mcg_vf_assigned(struct mcg_card *card, u8 function, u8 port, u64 mac)
{
	struct mcg_table *table = mcg_table_lock(card);
	u8 address[ETH_ALEN];

	if (!table)
		return;
	u64_to_ether_addr(mac, address);
	mcg_admission_assign(table, function, port, address);
	mcg_placement_settle(table);
	mcg_table_unlock(table);
}

void mcg_vf_caps_changed(struct mcg_card *card)
{
	struct mcg_table *table = mcg_table_lock(card);

	if (!table)
		return;
	mcg_admission_review_caps(table);
	mcg_placement_settle(table);
	mcg_table_unlock(table);
}
