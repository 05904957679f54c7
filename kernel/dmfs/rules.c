// SPDX-License-Identifier: GPL-2.0-only
/* Putting rules on the card, and taking them off. Only the firmware knows what it has room for. */
#include <linux/mlx4/cmd.h>

#include "dmfs/match.h"
#include "dmfs/rules.h"
#include "member.h"
#include "receiver.h"

static int attach(struct mcg_table *table, const void *rule, u32 bytes, u64 *id)
{
	memcpy(table->box->buf, rule, bytes);
	memset(table->box->buf + bytes, 0, MLX4_MAILBOX_SIZE - bytes);
	return mcg_table_command(table, MLX4_QP_FLOW_STEERING_ATTACH, table->box->dma,
				 bytes / sizeof(u32), 0, id);
}

static int detach(struct mcg_table *table, u64 id)
{
	int err = mcg_table_command(table, MLX4_QP_FLOW_STEERING_DETACH, id, 0, 0, NULL);

	/* The card knows no such rule. */
	return err == -EINVAL || err == -EBADF ? 0 : err;
}

static int unseat(struct dmfs_table *dmfs, struct mcg_member *member)
{
	int err = detach(&dmfs->table, dmfs_rule_of(member)->card_id);

	if (err)
		return err;
	member->seated = false;
	dmfs->rules--;
	if (!--member->group->size) {
		dmfs->table.used--;
		dmfs->freed++;
	}
	return 0;
}

static int seat(struct dmfs_table *dmfs, struct mcg_member *member)
{
	struct dmfs_rule *rule = dmfs_rule_of(member);
	int err = attach(&dmfs->table, rule->sent, rule->bytes, &rule->card_id);

	if (err)
		return err;
	member->seated = true;
	dmfs->rules++;
	if (!member->group->size++) {
		dmfs->table.used++;
		dmfs->freed -= !!dmfs->freed;
	}
	return 0;
}

/*
 * A frame that has a rule never reaches a default one. So an interface that asked for all
 * multicast needs a rule of its own in each group that only other interfaces have joined.
 */
static const struct mcg_receiver *listener_for(struct mcg_table *table,
					       const struct mcg_group *group)
{
	const struct mcg_receiver *receiver;
	const struct mcg_member *member;
	bool joined = false;

	mcg_for_each_member(member, group) {
		if (!mcg_member_wants_seat(table, member) || member->kind != MCG_MULTICAST)
			continue;
		if (!mcg_is_vf(member->function))
			return NULL;
		joined |= member->seated;
	}
	if (!joined || group->name.match)
		return NULL;
	mcg_for_each_receiver(receiver, table, group->name.port) {
		if (receiver->promiscuous[MLX4_MC_STEER] || receiver->promiscuous[MLX4_UC_STEER])
			return receiver;
	}
	return NULL;
}

static int add_listener(struct dmfs_table *dmfs, struct dmfs_group *record, u32 qpn)
{
	struct {
		struct mlx4_net_trans_rule_hw_ctrl control;
		struct mlx4_net_trans_rule_hw_eth eth;
	} rule = {
		.control.prio = cpu_to_be16(MLX4_DOMAIN_NIC),
		.control.flags = MCG_RULE_ALLOWS_LOOPBACK,
		.control.port = record->group.name.port,
		.control.qpn = cpu_to_be32(qpn),
		.eth.size = sizeof(rule.eth) / sizeof(u32),
		.eth.id = cpu_to_be16(__sw_id_hw[MLX4_NET_TRANS_RULE_ID_ETH]),
	};
	int err;

	memcpy(rule.eth.dst_mac, mcg_request_mac(&record->group.name), ETH_ALEN);
	memset(rule.eth.dst_mac_msk, 0xff, ETH_ALEN);
	err = attach(&dmfs->table, &rule, sizeof(rule), &record->listener_id);
	/* It has only the room that the joins leave over. */
	if (err)
		return err == -ENOMEM ? 0 : err;
	record->has_listener = true;
	record->listener_qpn = qpn;
	dmfs->rules++;
	mcg_card_changed(dmfs->table.card);
	return 0;
}

static int drop_listener(struct dmfs_table *dmfs, struct dmfs_group *record)
{
	int err = detach(&dmfs->table, record->listener_id);

	if (err)
		return err;
	record->has_listener = false;
	dmfs->rules--;
	mcg_card_changed(dmfs->table.card);
	return 0;
}

/* The firmware gives one answer for a full match and a full table. A match that exists fits. */
static int sync_members(struct dmfs_table *dmfs, struct dmfs_group *record)
{
	struct mcg_group *group = &record->group;
	struct mcg_table *table = &dmfs->table;
	struct mcg_member *member;
	int failure = 0, err;
	bool refused = false;

	mcg_for_each_member(member, group) {
		if (member->seated && !mcg_member_wants_seat(table, member))
			failure = unseat(dmfs, member) ?: failure;
	}
	mcg_for_each_member(member, group) {
		/* The card has the last word on each new rule, as it has on the stock driver. */
		if (member->seated || !mcg_member_wants_seat(table, member) ||
		    (refused && !member->fresh))
			continue;
		err = seat(dmfs, member);
		if (err == -ENOMEM && record->has_listener)
			err = drop_listener(dmfs, record) ?: seat(dmfs, member);
		refused |= err == -ENOMEM;
		if (err != -ENOMEM)
			failure = failure ?: err;
	}
	if (failure || !refused || group->size)
		return failure;
	dmfs->filled = true;
	dmfs->freed = 0;
	return -ENOSPC;
}

int dmfs_sync(struct mcg_table *table, struct mcg_group *group)
{
	const struct mcg_receiver *listener = listener_for(table, group);
	struct dmfs_group *record = dmfs_group_of(group);
	struct dmfs_table *dmfs = dmfs_table_of(table);
	int err = 0;

	if (record->has_listener && (!listener || listener->qp->qpn != record->listener_qpn))
		err = drop_listener(dmfs, record);
	err = err ?: sync_members(dmfs, record);
	if (err || record->has_listener)
		return err;
	listener = listener_for(table, group);
	return listener ? add_listener(dmfs, record, listener->qp->qpn) : 0;
}

/* The rule that promiscuous or all-multicast mode uses. */
struct mlx4_net_trans_rule_hw_ctrl dmfs_default_rule(u8 port, enum mlx4_steer_type steer, u32 qpn)
{
	return (struct mlx4_net_trans_rule_hw_ctrl){
		.type = steer == MLX4_UC_STEER ? MLX4_MCG_RULE_ALL_DEFAULT :
						 MLX4_MCG_RULE_MULTICAST_DEFAULT,
		.flags = MCG_RULE_ALLOWS_LOOPBACK,
		.port = port,
		.qpn = cpu_to_be32(qpn),
	};
}

static int write_one_default(struct mcg_table *table, struct mcg_receiver *receiver,
			     enum mlx4_steer_type steer)
{
	struct mlx4_net_trans_rule_hw_ctrl rule =
		dmfs_default_rule(receiver->port, steer, receiver->qp->qpn);
	int err = receiver->dealt[steer] ?
		  attach(table, &rule, sizeof(rule), &receiver->handle[steer]) :
		  detach(table, receiver->handle[steer]);

	if (!err)
		receiver->in_default[steer] = receiver->dealt[steer];
	return err;
}

/*
 * Rules go before others come, so that there is room. But a promiscuous QP loses its multicast
 * to another QP's default rule for it, so its own is the first to come and the last to go.
 */
static int turn_of(const struct mcg_receiver *receiver, enum mlx4_steer_type steer, bool emptying)
{
	if (receiver->dealt[steer])
		return receiver->promiscuous[MLX4_UC_STEER] ? 1 : 2;
	return receiver->promiscuous[MLX4_UC_STEER] && emptying;
}

int dmfs_write_default(struct mcg_table *table, u8 port, enum mlx4_steer_type steer)
{
	struct mcg_receiver *receiver;
	bool emptying = true;
	int turn, err;

	mcg_for_each_receiver(receiver, table, port)
		emptying &= !receiver->dealt[steer];
	for (turn = 0; turn <= 2; turn++) {
		mcg_for_each_receiver(receiver, table, port) {
			if (receiver->dealt[steer] == receiver->in_default[steer] ||
			    turn_of(receiver, steer, emptying) != turn)
				continue;
			err = write_one_default(table, receiver, steer);
			if (err)
				return err;
		}
	}
	return 0;
}
