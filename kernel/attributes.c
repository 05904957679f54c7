// SPDX-License-Identifier: GPL-2.0-only
/* The contents of each netlink message. */
#include "attributes.h"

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

static bool put_fullness(struct sk_buff *skb, const struct mcg_fullness *fullness)
{
	return nla_put_u32(skb, MLX4_MCG_A_FULLEST, fullness->fullest) ||
	       nla_put_u32(skb, MLX4_MCG_A_FULLEST_PEAK, fullness->peak);
}

static bool put_occupancy(struct sk_buff *skb, struct mcg_table *table)
{
	u32 spilled = mcg_waiters_spilled(table);

	return nla_put_u32(skb, MLX4_MCG_A_HEADS, table->heads) ||
	       nla_put_u32(skb, MLX4_MCG_A_HEADS_USED, table->heads_used) ||
	       nla_put_u32(skb, MLX4_MCG_A_OVERFLOW, table->overflow) ||
	       nla_put_u32(skb, MLX4_MCG_A_OVERFLOW_USED, table->overflow_used) ||
	       put_fullness(skb, &table->fullness) ||
	       put_waiting(skb, spilled, table->waiter_count - spilled);
}

static bool put_flows(struct sk_buff *skb, struct mcg_flows *flows)
{
	u32 spilled, deaf;

	mcg_flows_count_waiters(flows, &spilled, &deaf);
	return put_fullness(skb, &flows->fullness) || put_waiting(skb, spilled, deaf) ||
	       nla_put_u32(skb, MLX4_MCG_A_GROUPS, flows->groups) ||
	       nla_put_u32(skb, MLX4_MCG_A_MEMBERSHIPS, flows->rules) ||
	       nla_put_u32(skb, MLX4_MCG_A_MISSED, flows->missed);
}

static bool put_counters(struct sk_buff *skb, const struct mcg_card *card)
{
	const u64 *refused = card->refusals;

	return put_u64(skb, MLX4_MCG_A_ATTACHES, card->attaches) ||
	       put_u64(skb, MLX4_MCG_A_DETACHES, card->detaches) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED_GROUP_FULL, refused[MLX4_MCG_CAUSE_GROUP_FULL]) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED_TABLE_FULL, refused[MLX4_MCG_CAUSE_TABLE_FULL]) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED_FIRMWARE, refused[MLX4_MCG_CAUSE_FIRMWARE]) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED_CORRUPT, refused[MLX4_MCG_CAUSE_CORRUPT]);
}

static bool put_vf_limits(struct sk_buff *skb, const struct mcg_card *card)
{
	const u64 *refused = card->refusals;

	return nla_put_u32(skb, MLX4_MCG_A_VF_GROUPS, READ_ONCE(card->vf_groups)) ||
	       nla_put_u32(skb, MLX4_MCG_A_VF_QPS, READ_ONCE(card->vf_qps)) ||
	       nla_put_u32(skb, MLX4_MCG_A_HOST_RESERVE, card->table->host_reserve) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED_VF_GROUPS, refused[MLX4_MCG_CAUSE_VF_GROUPS]) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED_VF_QPS, refused[MLX4_MCG_CAUSE_VF_QPS]) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED_HOST_RESERVE, refused[MLX4_MCG_CAUSE_HOST_RESERVE]);
}

static bool put_sriov(struct sk_buff *skb, const struct mcg_card *card)
{
	return card->facts.vfs && (nla_put_u32(skb, MLX4_MCG_A_VFS, card->facts.vfs) ||
				   (card->table && put_vf_limits(skb, card)));
}

static bool put_cache(struct sk_buff *skb, const struct mcg_cache *cache)
{
	return nla_put_u32(skb, MLX4_MCG_A_CACHE_STATE, cache->state) ||
	       put_u64(skb, MLX4_MCG_A_CACHE_BYTES, cache->bytes) ||
	       put_u64(skb, MLX4_MCG_A_CACHE_HITS, cache->hits) ||
	       put_u64(skb, MLX4_MCG_A_CACHE_MISSES, cache->misses) ||
	       put_u64(skb, MLX4_MCG_A_CACHE_CHECKS,
		       cache->audits[MCG_CACHED_ENTRY] + cache->audits[MCG_CACHED_HASH]) ||
	       put_u64(skb, MLX4_MCG_A_CACHE_MISMATCHES, cache->mismatches);
}

static bool put_group_name(struct sk_buff *skb, const u8 *gid, enum mlx4_protocol prot, u8 port,
			   enum mlx4_steer_type steer)
{
	return nla_put(skb, MLX4_MCG_A_GID, MCG_GID_BYTES, gid) ||
	       nla_put_u32(skb, MLX4_MCG_A_PROTOCOL, prot) ||
	       put_if_known(skb, MLX4_MCG_A_PORT, port) ||
	       (prot == MLX4_PROT_ETH && steer == MLX4_UC_STEER &&
		nla_put_flag(skb, MLX4_MCG_A_UNICAST));
}

static bool put_match(struct sk_buff *skb, const struct mcg_request *request)
{
	return put_group_name(skb, request->gid, request->prot, request->port, request->steer) ||
	       (request->match && nla_put(skb, MLX4_MCG_A_MATCH | NLA_F_NESTED,
					  request->match->length, request->match->fields));
}

static bool put_request(struct sk_buff *skb, const struct mcg_card *card,
			const struct mcg_request *request, bool with_qp)
{
	return put_match(skb, request) ||
	       (with_qp && nla_put_u32(skb, MLX4_MCG_A_QPN, request->qpn)) ||
	       ((card->facts.vfs || mcg_is_vf(request->function)) &&
		nla_put_u32(skb, MLX4_MCG_A_FUNCTION, request->function));
}

static void *reserve(struct sk_buff *skb, int type, size_t bytes)
{
	struct nlattr *attr = nla_reserve(skb, type, bytes);

	return attr ? nla_data(attr) : NULL;
}

static bool put_members(struct sk_buff *skb, struct mcg_card *card, const struct mlx4_mgm *entry)
{
	u32 count = mcg_entry_count(entry), slot;
	u32 *qpns = reserve(skb, MLX4_MCG_A_MEMBERS, count * sizeof(*qpns));
	u8 *functions;

	for (slot = 0; qpns && slot < count; slot++)
		qpns[slot] = mcg_entry_qpn(entry, slot);
	if (!qpns || !card->facts.vfs)
		return !qpns;
	functions = reserve(skb, MLX4_MCG_A_MEMBER_FUNCTIONS, count);
	for (slot = 0; functions && slot < count; slot++)
		functions[slot] = mcg_function_owning(card->dev, qpns[slot]);
	return !functions;
}

static bool put_rules(struct sk_buff *skb, const struct mcg_card *card, const struct mcg_flow *flow)
{
	u32 count = min_t(u32, flow->members, MLX4_MAX_QP_PER_MGM), slot = 0;
	u32 *qpns = reserve(skb, MLX4_MCG_A_MEMBERS, count * sizeof(*qpns));
	u16 *priorities = reserve(skb, MLX4_MCG_A_MEMBER_PRIORITIES, count * sizeof(*priorities));
	u8 *functions = card->facts.vfs ? reserve(skb, MLX4_MCG_A_MEMBER_FUNCTIONS, count) : NULL;
	const struct mcg_rule *rule;

	if (!qpns || !priorities || (card->facts.vfs && !functions))
		return true;
	list_for_each_entry(rule, &flow->rules, sibling) {
		qpns[slot] = rule->target.qpn;
		priorities[slot] = rule->target.priority;
		if (functions)
			functions[slot] = rule->function;
		if (++slot == count)
			break;
	}
	return false;
}

/* DMFS keeps one default rule for all frames and one for multicast. */
static u32 count_listeners(struct mcg_card *card, u8 port, enum mlx4_steer_type steer)
{
	const struct mlx4_dev *dev = card->dev;

	if (card->table)
		return mcg_receivers_promiscuous(card->table, port, steer);
	return READ_ONCE(dev->regid_promisc_array[port]) ||
	       (steer == MLX4_MC_STEER && READ_ONCE(card->default_rules[port - 1].asked) &&
		READ_ONCE(dev->regid_allmulti_array[port]));
}

static bool put_steering(struct sk_buff *skb, struct mcg_card *card, u8 port)
{
	return nla_put_u32(skb, MLX4_MCG_A_MULTICAST_LISTENERS,
			   count_listeners(card, port, MLX4_MC_STEER)) ||
	       nla_put_u32(skb, MLX4_MCG_A_UNICAST_LISTENERS,
			   count_listeners(card, port, MLX4_UC_STEER)) ||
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
	if (mlx4_is_slave(card->dev))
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
	       (card->table && (put_occupancy(skb, card->table) || put_counters(skb, card) ||
				put_cache(skb, &card->table->cache))) ||
	       (card->flows && (put_flows(skb, card->flows) || put_counters(skb, card))) ||
	       put_sriov(skb, card);
}

bool mcg_put_group(struct sk_buff *skb, const struct mcg_table *table, u32 index,
		   const struct mlx4_mgm *entry, bool with_qps)
{
	const struct mcg_place *place = &table->places[index];

	return nla_put_u32(skb, MLX4_MCG_A_INDEX, index) ||
	       put_group_name(skb, entry->gid, mcg_entry_protocol(entry), place->port,
			      place->steer) ||
	       nla_put_u32(skb, MLX4_MCG_A_MEMBER_COUNT, mcg_entry_count(entry)) ||
	       (with_qps && put_members(skb, table->card, entry));
}

bool mcg_put_flow(struct sk_buff *skb, const struct mcg_card *card, const struct mcg_flow *flow,
		  bool with_qps)
{
	struct mcg_request name = mcg_match_request(&flow->match, mcg_flow_port(flow), 0, MCG_HOST);

	return nla_put_u32(skb, MLX4_MCG_A_INDEX, flow->index) || put_match(skb, &name) ||
	       nla_put_u32(skb, MLX4_MCG_A_MEMBER_COUNT, flow->members) ||
	       (with_qps && put_rules(skb, card, flow));
}

bool mcg_put_waiter(struct sk_buff *skb, const struct mcg_card *card,
		    const struct mcg_request *request, enum mlx4_mcg_state state, bool with_qps)
{
	return put_request(skb, card, request, with_qps) ||
	       nla_put_u32(skb, MLX4_MCG_A_STATE, state);
}

bool mcg_put_function(struct sk_buff *skb, const struct mcg_card *card, u8 function)
{
	const struct mcg_function *held = &card->functions[function];

	return nla_put_u32(skb, MLX4_MCG_A_FUNCTION, function) ||
	       nla_put_u32(skb, MLX4_MCG_A_PORTS, mcg_function_ports(card->dev, function)) ||
	       nla_put_u32(skb, MLX4_MCG_A_GROUPS, held->groups) ||
	       nla_put_u32(skb, MLX4_MCG_A_MEMBERSHIPS, held->memberships) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED, held->refusals) ||
	       nla_put_u32(skb, MLX4_MCG_A_PROMISC_DENIED, held->promisc_denied);
}

static bool put_level(struct sk_buff *skb, const struct mcg_shortage *shortage)
{
	return nla_put_u32(skb, MLX4_MCG_A_SCOPE, shortage->scope) ||
	       nla_put_u32(skb, MLX4_MCG_A_USED, shortage->used) ||
	       nla_put_u32(skb, MLX4_MCG_A_CAPACITY, shortage->capacity);
}

/* A failed command has no capacity. */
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
