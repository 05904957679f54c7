// SPDX-License-Identifier: GPL-2.0-only
/* The stock driver's commands on flow rules: what each rule is, and what its sender is told. */
#include "dmfs/guard.h"
#include "dmfs/match.h"
#include "dmfs/rules.h"
#include "dmfs/steering.h"
#include "join.h"
#include "receiver.h"
#include "report.h"

/*
 * The resource tracker gives any rule of a VF's for one multicast address the priority of
 * mlx4_en's joins. So only the QP tells those of ethtool apart.
 */
static bool is_from_interface(struct mcg_table *table, const struct mcg_request *request,
			      const struct mlx4_net_trans_rule_hw_ctrl *control)
{
	if (!mcg_request_is_ethernet(request) || !mcg_table_has_port(table, request->port) ||
	    be16_to_cpu(control->prio) != MLX4_DOMAIN_NIC ||
	    control->flags != MCG_RULE_ALLOWS_LOOPBACK)
		return false;
	if (request->steer == MLX4_UC_STEER || is_broadcast_ether_addr(mcg_request_mac(request)))
		return !request->match;
	return (!request->match || mcg_match_is_tunnel(request->match)) &&
	       request->qpn == mcg_interface_of(table, request->function, request->port)->qpn;
}

static int attach(struct mcg_table *table, struct dmfs_rule *rule, u8 function, u64 *handle)
{
	struct mlx4_net_trans_rule_hw_ctrl *control = (void *)rule->sent;
	struct mcg_shortage foreign = { .cause = MLX4_MCG_CAUSE_FOREIGN_ADDRESS };
	struct mcg_match match;
	struct mcg_request request = mcg_match_parse(&match, rule->sent, rule->bytes);
	int err;

	request.function = function;
	if (mcg_is_vf(function) && table->isolation &&
	    !(mcg_table_has_port(table, request.port) && mcg_guard_confine(control, rule->bytes))) {
		mcg_report_shortage(table->card, &request, &foreign);
		kfree(rule);
		return -EPERM;
	}
	request.outranks = be16_to_cpu(control->prio) < MLX4_DOMAIN_NIC;
	request.from_interface = is_from_interface(table, &request, control);

	/* No handle is zero, which callers take for none. */
	rule->serial = ++dmfs_table_of(table)->last_serial ?: 1;
	err = mcg_join(table, &rule->member, &request);
	if (!err)
		*handle = (u64)rule->serial << 32 | rule->member.id;
	return err;
}

int mcg_dmfs_attach(struct mcg_card *card, const void *sent, u32 bytes, u8 function, u64 *handle)
{
	struct mcg_table *table;
	struct dmfs_rule *rule;
	int err;

	if (bytes < sizeof(struct mlx4_net_trans_rule_hw_ctrl) || bytes > MLX4_MAILBOX_SIZE)
		return -EINVAL;
	rule = kzalloc(struct_size(rule, sent, bytes), GFP_KERNEL);
	if (!rule)
		return -ENOMEM;
	rule->bytes = bytes;
	memcpy(rule->sent, sent, bytes);

	table = mcg_table_lock(card);
	if (!table) {
		kfree(rule);
		return -ENODEV;
	}
	err = attach(table, rule, function, handle);
	mcg_table_unlock(table);
	return err;
}

/* A rule may have gone before, with its QP or with the whole table. */
int mcg_dmfs_detach(struct mcg_card *card, u64 handle)
{
	struct mcg_table *table = mcg_table_lock(card);
	struct mcg_member *member;
	int err = 0;

	if (!table)
		return 0;
	member = xa_load(&table->members, lower_32_bits(handle));
	if (member && dmfs_rule_of(member)->serial == upper_32_bits(handle))
		err = mcg_leave(table, member);
	mcg_table_unlock(table);
	return err;
}

int mcg_dmfs_start_listening(struct mcg_card *card, u8 port, enum mlx4_steer_type steer, u32 qpn)
{
	struct mcg_request request = { .port = port, .steer = steer, .qpn = qpn };
	struct mcg_table *table = mcg_table_lock(card);
	int err;

	if (!table)
		return -ENODEV;
	err = mcg_table_has_port(table, port) ? mcg_listen(table, &request, true) : -EINVAL;
	mcg_table_unlock(table);
	return err;
}

static int stop_listening(struct mcg_table *table, u8 port, enum mlx4_steer_type steer)
{
	struct mcg_request request = { .port = port, .steer = steer };
	struct mcg_receiver *receiver;

	mcg_for_each_receiver(receiver, table, port) {
		if (!receiver->promiscuous[steer])
			continue;
		request.qpn = receiver->qp->qpn;
		return mcg_listen(table, &request, false);
	}
	return 0;
}

/* Only the host's mlx4_en listens so, and it does not name its QP again. */
int mcg_dmfs_stop_listening(struct mcg_card *card, u8 port, enum mlx4_steer_type steer)
{
	struct mcg_table *table = mcg_table_lock(card);
	int err;

	if (!table)
		return -ENODEV;
	err = mcg_table_has_port(table, port) ? stop_listening(table, port, steer) : -EINVAL;
	mcg_table_unlock(table);
	return err;
}
