// SPDX-License-Identifier: GPL-2.0-only
/* The contents of each netlink message. */
#include "abi/attributes.h"
#include "function.h"
#include "member.h"
#include "receiver.h"

static_assert((int)MLX4_MCG_PROTOCOL_IB_IPV6 == MLX4_PROT_IB_IPV6);
static_assert((int)MLX4_MCG_PROTOCOL_ETH == MLX4_PROT_ETH);
static_assert((int)MLX4_MCG_PROTOCOL_IB_IPV4 == MLX4_PROT_IB_IPV4);
static_assert((int)MLX4_MCG_PROTOCOL_FCOE == MLX4_PROT_FCOE);

static int put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, MLX4_MCG_A_PAD);
}

static int put_if_known(struct sk_buff *skb, int type, u32 value)
{
	return value ? nla_put_u32(skb, type, value) : 0;
}

static bool put_facts(struct sk_buff *skb, const struct mcg_facts *facts)
{
	return nla_put_u32(skb, MLX4_MCG_A_STEERING, facts->steering) ||
	       put_u64(skb, MLX4_MCG_A_UP_SINCE, facts->up_since) ||
	       put_if_known(skb, MLX4_MCG_A_ENTRY_SIZE, facts->entry_size) ||
	       put_if_known(skb, MLX4_MCG_A_QPS_PER_GROUP, facts->qps_per_group) ||
	       put_if_known(skb, MLX4_MCG_A_ENTRIES, facts->entries) ||
	       (facts->icm_bytes && put_u64(skb, MLX4_MCG_A_ICM_BYTES, facts->icm_bytes)) ||
	       put_if_known(skb, MLX4_MCG_A_MAX_QPS_PER_GROUP, facts->max_qps_per_group) ||
	       put_if_known(skb, MLX4_MCG_A_MAX_GROUPS, facts->max_groups) ||
	       nla_put_u32(skb, MLX4_MCG_A_LIMITED_BY, facts->limited_by);
}

static bool put_waiting(struct sk_buff *skb, u32 spilled, u32 deaf)
{
	return nla_put_u32(skb, MLX4_MCG_A_SPILLED, spilled) ||
	       nla_put_u32(skb, MLX4_MCG_A_DEAF, deaf);
}

static void gather_table(struct mcg_table *table, struct mcg_figures *figures)
{
	const struct mcg_card *card = table->card;
	u32 spilled = mcg_receivers_spilled(table);
	const u64 *refused = card->refusals;

	mcg_figure_u32(figures, MLX4_MCG_A_FULLEST, table->fullness.fullest);
	mcg_figure_u32(figures, MLX4_MCG_A_FULLEST_PEAK, table->fullness.peak);
	mcg_figure_u32(figures, MLX4_MCG_A_GROUPS_PEAK, table->fullness.groups_peak);
	mcg_figure_u32(figures, MLX4_MCG_A_SPILLED, spilled);
	mcg_figure_u32(figures, MLX4_MCG_A_DEAF, table->waiting - spilled);
	mcg_figure_u32(figures, MLX4_MCG_A_SPILL, table->spill);
	mcg_figure_u64(figures, MLX4_MCG_A_ATTACHES, card->attaches);
	mcg_figure_u64(figures, MLX4_MCG_A_DETACHES, card->detaches);
	mcg_figure_u64(figures, MLX4_MCG_A_REFUSED_GROUP_FULL, refused[MLX4_MCG_CAUSE_GROUP_FULL]);
	mcg_figure_u64(figures, MLX4_MCG_A_REFUSED_TABLE_FULL, refused[MLX4_MCG_CAUSE_TABLE_FULL]);
	mcg_figure_u64(figures, MLX4_MCG_A_REFUSED_FIRMWARE, refused[MLX4_MCG_CAUSE_FIRMWARE]);
	mcg_figure_u64(figures, MLX4_MCG_A_REFUSED_CORRUPT, refused[MLX4_MCG_CAUSE_CORRUPT]);
	if (!table->sriov)
		return;
	mcg_figure_u32(figures, MLX4_MCG_A_VF_ISOLATION, table->isolation);
	mcg_figure_u64(figures, MLX4_MCG_A_REFUSED_HOST_RESERVE,
		       refused[MLX4_MCG_CAUSE_HOST_RESERVE]);
	mcg_figure_u64(figures, MLX4_MCG_A_REFUSED_FOREIGN_ADDRESS,
		       refused[MLX4_MCG_CAUSE_FOREIGN_ADDRESS]);
}

static bool put_table(struct sk_buff *skb, struct mcg_table *table)
{
	struct mcg_figures figures = {};
	const struct mcg_figure *item;

	table->steering->gather(table, &figures);
	gather_table(table, &figures);
	for (item = figures.items; item < figures.items + figures.count; item++) {
		if (item->wide ? put_u64(skb, item->attr, item->value) :
				 nla_put_u32(skb, item->attr, item->value))
			return true;
	}
	return false;
}

static bool put_name(struct sk_buff *skb, const struct mcg_request *name)
{
	return nla_put(skb, MLX4_MCG_A_GID, MCG_GID_BYTES, name->gid) ||
	       nla_put_u32(skb, MLX4_MCG_A_PROTOCOL, name->prot) ||
	       put_if_known(skb, MLX4_MCG_A_PORT, name->port) ||
	       (mcg_request_is_unicast(name) && nla_put_flag(skb, MLX4_MCG_A_UNICAST)) ||
	       (name->match && nla_put(skb, MLX4_MCG_A_MATCH | NLA_F_NESTED, name->match->length,
				       name->match->fields));
}

static bool put_request(struct sk_buff *skb, const struct mcg_card *card,
			const struct mcg_request *request, bool with_qp)
{
	return put_name(skb, request) ||
	       (with_qp && nla_put_u32(skb, MLX4_MCG_A_QPN, request->qpn)) ||
	       ((card->facts.vfs || mcg_is_vf(request->function)) &&
		nla_put_u32(skb, MLX4_MCG_A_FUNCTION, request->function));
}

static bool put_steering(struct sk_buff *skb, struct mcg_card *card, u8 port)
{
	return nla_put_u32(skb, MLX4_MCG_A_MULTICAST_LISTENERS,
			   mcg_receivers_promiscuous(card->table, port, MLX4_MC_STEER)) ||
	       nla_put_u32(skb, MLX4_MCG_A_UNICAST_LISTENERS,
			   mcg_receivers_promiscuous(card->table, port, MLX4_UC_STEER)) ||
	       (READ_ONCE(card->filters[port - 1].bypassed) &&
		nla_put_flag(skb, MLX4_MCG_A_FILTER_BYPASSED));
}

static bool put_ethernet_port(struct sk_buff *skb, struct mcg_card *card, u8 port)
{
	const struct mlx4_port_info *info = &mlx4_priv(card->dev)->port[port];
	struct nlattr *nest = nla_nest_start(skb, MLX4_MCG_A_ETHERNET_PORT);

	if (!nest || nla_put_u32(skb, MLX4_MCG_A_PORT, port) ||
	    nla_put_u32(skb, MLX4_MCG_A_MACS, READ_ONCE(info->mac_table.total)) ||
	    nla_put_u32(skb, MLX4_MCG_A_MACS_MAX, info->mac_table.max) ||
	    nla_put_u32(skb, MLX4_MCG_A_VLANS, READ_ONCE(info->vlan_table.total)) ||
	    nla_put_u32(skb, MLX4_MCG_A_VLANS_MAX, info->vlan_table.max) ||
	    (card->facts.steering != MLX4_MCG_STEERING_A0 && put_steering(skb, card, port)))
		return true;
	nla_nest_end(skb, nest);
	return false;
}

static bool put_ethernet_ports(struct sk_buff *skb, struct mcg_card *card)
{
	int port;

	/* A VF's registrations are in its host's tables. */
	if (!card->table)
		return false;
	for (port = 1; port <= card->dev->caps.num_ports; port++) {
		if (READ_ONCE(card->dev->caps.port_type[port]) == MLX4_PORT_TYPE_ETH &&
		    put_ethernet_port(skb, card, port))
			return true;
	}
	return false;
}

bool mcg_put_summary(struct sk_buff *skb, struct mcg_card *card)
{
	lockdep_assert_held(&card->lock);
	return nla_put_string(skb, MLX4_MCG_A_DEVICE, card->name) ||
	       put_if_known(skb, MLX4_MCG_A_ASKED_LOG_SIZE, card->asked.log_size) ||
	       put_if_known(skb, MLX4_MCG_A_ASKED_LOG_NUM, card->asked.log_num) ||
	       (card->facts.up &&
		(put_facts(skb, &card->facts) || put_ethernet_ports(skb, card))) ||
	       (card->table && put_table(skb, card->table)) ||
	       put_if_known(skb, MLX4_MCG_A_VFS, card->facts.vfs) ||
	       put_u64(skb, MLX4_MCG_A_RESETS, card->resets);
}

static bool put_members(struct sk_buff *skb, const struct mcg_card *card,
			const struct mcg_view *view)
{
	return nla_put(skb, MLX4_MCG_A_MEMBERS, view->count * sizeof(u32), view->qpns) ||
	       (view->has_priorities && nla_put(skb, MLX4_MCG_A_MEMBER_PRIORITIES,
						view->count * sizeof(u16), view->priorities)) ||
	       (card->facts.vfs &&
		nla_put(skb, MLX4_MCG_A_MEMBER_FUNCTIONS, view->count, view->functions));
}

bool mcg_put_group(struct sk_buff *skb, const struct mcg_card *card, const struct mcg_view *view,
		   bool with_qps)
{
	return nla_put_u32(skb, MLX4_MCG_A_INDEX, view->index) || put_name(skb, &view->name) ||
	       nla_put_u32(skb, MLX4_MCG_A_MEMBER_COUNT, view->count) ||
	       (with_qps && put_members(skb, card, view));
}

bool mcg_put_waiter(struct sk_buff *skb, const struct mcg_card *card,
		    const struct mcg_member *member, bool with_qps)
{
	struct mcg_request request = mcg_member_request(member);

	return put_request(skb, card, &request, with_qps) ||
	       nla_put_u32(skb, MLX4_MCG_A_CAUSE, mcg_member_cause(member)) ||
	       nla_put_u32(skb, MLX4_MCG_A_STATE, mcg_member_state(member));
}

bool mcg_put_function(struct sk_buff *skb, const struct mcg_card *card, u8 function)
{
	const struct mcg_holder *holder = &card->table->holders[function];
	const struct mcg_function *befallen = &card->functions[function];

	return nla_put_u32(skb, MLX4_MCG_A_FUNCTION, function) ||
	       nla_put_u32(skb, MLX4_MCG_A_PORTS, mcg_function_ports(card->dev, function)) ||
	       nla_put_u32(skb, MLX4_MCG_A_GROUPS, holder->groups) ||
	       nla_put_u32(skb, MLX4_MCG_A_MEMBERSHIPS, holder->memberships) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED, befallen->refusals) ||
	       nla_put_u32(skb, MLX4_MCG_A_PROMISC_DENIED, befallen->promisc_denied);
}

static bool put_level(struct sk_buff *skb, const struct mcg_shortage *shortage)
{
	return nla_put_u32(skb, MLX4_MCG_A_SCOPE, shortage->scope) ||
	       nla_put_u32(skb, MLX4_MCG_A_USED, shortage->used) ||
	       nla_put_u32(skb, MLX4_MCG_A_CAPACITY, shortage->capacity);
}

/* Neither a failed command nor a foreign address has a capacity. */
static bool put_shortage(struct sk_buff *skb, const struct mcg_shortage *shortage)
{
	return nla_put_u32(skb, MLX4_MCG_A_CAUSE, shortage->cause) ||
	       (shortage->capacity && put_level(skb, shortage)) ||
	       (shortage->inferred && nla_put_flag(skb, MLX4_MCG_A_INFERRED)) ||
	       (shortage->state && nla_put_u32(skb, MLX4_MCG_A_STATE, shortage->state));
}

bool mcg_put_refusal(struct sk_buff *skb, const struct mcg_card *card,
		     const struct mcg_refusal *refusal, bool with_qps)
{
	return put_request(skb, card, &refusal->request, with_qps) ||
	       put_shortage(skb, &refusal->shortage) ||
	       put_u64(skb, MLX4_MCG_A_TIME, refusal->time) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED, refusal->count) ||
	       (with_qps && refusal->pid && (nla_put_u32(skb, MLX4_MCG_A_PID, refusal->pid) ||
					     nla_put_string(skb, MLX4_MCG_A_COMM, refusal->comm)));
}

bool mcg_put_event(struct sk_buff *skb, const struct mcg_card *card, enum mlx4_mcg_cmd cmd,
		   const struct mcg_request *request, const struct mcg_shortage *shortage)
{
	if (nla_put_string(skb, MLX4_MCG_A_DEVICE, card->name) ||
	    put_request(skb, card, request, true))
		return true;
	if (cmd == MLX4_MCG_CMD_HIGH_WATER)
		return put_level(skb, shortage);
	return put_shortage(skb, shortage) ||
	       (shortage->state && put_waiting(skb, shortage->spilled, shortage->deaf));
}
