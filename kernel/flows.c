// SPDX-License-Identifier: GPL-2.0-only
/* The record of the card's flow rules, which the firmware will not list. It sends no command. */
#include <linux/rhashtable.h>

#include "flows.h"
#include "function.h"

static const struct rhashtable_params match_params = {
	.key_offset = offsetof(struct mcg_flow, match),
	.key_len = sizeof(struct mcg_match),
	.head_offset = offsetof(struct mcg_flow, node),
	.automatic_shrinking = true,
};

static const struct rhashtable_params id_params = {
	.key_offset = offsetof(struct mcg_rule, id),
	.key_len = sizeof(u64),
	.head_offset = offsetof(struct mcg_rule, node),
	.automatic_shrinking = true,
};

struct mcg_flows *mcg_flows_alloc(struct mcg_card *card)
{
	struct mcg_flows *flows = kzalloc(sizeof(*flows), GFP_KERNEL);

	if (!flows)
		return NULL;
	flows->card = card;
	xa_init_flags(&flows->by_index, XA_FLAGS_ALLOC);
	xa_init_flags(&flows->waiters, XA_FLAGS_ALLOC);
	if (mcg_fullness_init(&flows->fullness, MLX4_MAX_QP_PER_MGM))
		goto err_flows;
	if (rhashtable_init(&flows->by_match, &match_params))
		goto err_fullness;
	if (rhashtable_init(&flows->by_id, &id_params))
		goto err_matches;
	return flows;

err_matches:
	rhashtable_destroy(&flows->by_match);
err_fullness:
	mcg_fullness_destroy(&flows->fullness);
err_flows:
	kfree(flows);
	return NULL;
}

static void free_record(void *record, void *unused)
{
	kfree(record);
}

void mcg_flows_free(struct mcg_flows *flows)
{
	struct mcg_flow_waiter *waiter;
	unsigned long id;

	xa_for_each(&flows->waiters, id, waiter)
		kfree(waiter);
	xa_destroy(&flows->waiters);
	xa_destroy(&flows->by_index);
	rhashtable_free_and_destroy(&flows->by_id, free_record, NULL);
	rhashtable_free_and_destroy(&flows->by_match, free_record, NULL);
	mcg_fullness_destroy(&flows->fullness);
	kfree(flows);
}

/* The record, locked; or NULL if none is kept just now. */
struct mcg_flows *mcg_flows_lock(struct mcg_card *card)
{
	struct mcg_flows *flows;

	mutex_lock(&card->lock);
	flows = card->flows;
	if (!flows)
		mutex_unlock(&card->lock);
	return flows;
}

void mcg_flows_unlock(struct mcg_flows *flows)
{
	mutex_unlock(&flows->card->lock);
}

struct mcg_flow *mcg_flow_find(struct mcg_flows *flows, const struct mcg_match *match)
{
	lockdep_assert_held(&flows->card->lock);
	return rhashtable_lookup_fast(&flows->by_match, match, match_params);
}

struct mcg_rule *mcg_rule_find(struct mcg_flows *flows, u64 id)
{
	lockdep_assert_held(&flows->card->lock);
	return rhashtable_lookup_fast(&flows->by_id, &id, id_params);
}

/* Zero if both ports have joined. */
u8 mcg_flow_port(const struct mcg_flow *flow)
{
	u8 port = list_first_entry(&flow->rules, struct mcg_rule, sibling)->target.port;
	const struct mcg_rule *rule;

	list_for_each_entry(rule, &flow->rules, sibling) {
		if (rule->target.port != port)
			return 0;
	}
	return port;
}

static struct mcg_flow *get_flow(struct mcg_flows *flows, const struct mcg_match *match)
{
	struct mcg_flow *flow = mcg_flow_find(flows, match);

	if (flow)
		return flow;
	flow = kzalloc(sizeof(*flow), GFP_KERNEL);
	if (!flow)
		return NULL;
	flow->match = *match;
	INIT_LIST_HEAD(&flow->rules);
	if (xa_alloc(&flows->by_index, &flow->index, flow, xa_limit_31b, GFP_KERNEL))
		goto err_flow;
	if (rhashtable_insert_fast(&flows->by_match, &flow->node, match_params))
		goto err_index;
	flows->groups++;
	return flow;

err_index:
	xa_erase(&flows->by_index, flow->index);
err_flow:
	kfree(flow);
	return NULL;
}

/*
 * Lookups hold the card's lock, and a resize holds the lock of the bucket that it
 * reads. So nothing can still see a record that has been removed.
 */
static void put_flow(struct mcg_flows *flows, struct mcg_flow *flow)
{
	if (flow->members)
		return;
	rhashtable_remove_fast(&flows->by_match, &flow->node, match_params);
	xa_erase(&flows->by_index, flow->index);
	kfree(flow);
	flows->groups--;
	if (mcg_is_low(flows->groups, mcg_flows_entries(flows)))
		flows->high_water = false;
}

/* For a rule that is not among its flow's just now. */
static u32 count_others(const struct mcg_rule *rule)
{
	const struct mcg_rule *other;
	u32 count = 0;

	list_for_each_entry(other, &rule->flow->rules, sibling)
		count += other->function == rule->function;
	return count;
}

static void resize(struct mcg_flows *flows, struct mcg_flow *flow, int change)
{
	mcg_fullness_move(&flows->fullness, flow->members, flow->members + change);
	mcg_fullness_note_peak(&flows->fullness);
	flow->members += change;
	flows->rules += change;
	if (mcg_is_low(flow->members, mcg_flows_capacity(flows)))
		flow->high_water = false;
	mcg_card_changed(flows->card);
}

/* NULL without memory. No record may have that id. */
struct mcg_rule *mcg_rule_add(struct mcg_flows *flows, u64 id, const struct mcg_match *match,
			      struct mcg_target target, u8 function)
{
	struct mcg_rule *rule = kzalloc(sizeof(*rule), GFP_KERNEL);

	if (!rule)
		return NULL;
	rule->id = id;
	rule->born = atomic64_inc_return(&flows->card->rule_clock);
	rule->target = target;
	rule->function = function;
	rule->flow = get_flow(flows, match);
	if (!rule->flow)
		goto err_rule;
	if (rhashtable_insert_fast(&flows->by_id, &rule->node, id_params))
		goto err_flow;

	if (mlx4_is_master(flows->card->dev))
		mcg_function_joined(flows->card, function, count_others(rule));
	list_add_tail(&rule->sibling, &rule->flow->rules);
	resize(flows, rule->flow, 1);
	return rule;

err_flow:
	put_flow(flows, rule->flow);
err_rule:
	kfree(rule);
	return NULL;
}

void mcg_rule_remove(struct mcg_flows *flows, struct mcg_rule *rule)
{
	rhashtable_remove_fast(&flows->by_id, &rule->node, id_params);
	list_del(&rule->sibling);
	if (mlx4_is_master(flows->card->dev))
		mcg_function_left(flows->card, rule->function, count_others(rule));
	resize(flows, rule->flow, -1);
	put_flow(flows, rule->flow);
	kfree(rule);
}

/* The firmware gives one answer for a full match and a full table. */
struct mcg_shortage mcg_flows_infer_shortage(struct mcg_flows *flows,
					     const struct mcg_match *match)
{
	const struct mcg_flow *flow = mcg_flow_find(flows, match);
	struct mcg_shortage shortage = {
		.cause = MLX4_MCG_CAUSE_TABLE_FULL,
		.scope = MLX4_MCG_SCOPE_TABLE,
		.used = flows->groups,
		.capacity = mcg_flows_entries(flows),
		.inferred = true,
	};

	/* A match that exists needs no entry, even if a leave has just overtaken this refusal. */
	if (flow) {
		shortage.cause = MLX4_MCG_CAUSE_GROUP_FULL;
		shortage.scope = MLX4_MCG_SCOPE_GROUP;
		shortage.used = flow->members;
		shortage.capacity = mcg_flows_capacity(flows);
	}
	return shortage;
}

/* A frame goes to a default rule only if no other rule matches it. */
enum mlx4_mcg_state mcg_flow_waiter_state(struct mcg_flows *flows,
					  const struct mcg_flow_waiter *waiter)
{
	const struct mlx4_dev *dev = flows->card->dev;
	u8 port = waiter->request.port;
	bool has_default = READ_ONCE(dev->regid_allmulti_array[port]) ||
			   READ_ONCE(dev->regid_promisc_array[port]);

	return has_default && !mcg_flow_find(flows, &waiter->match) ? MLX4_MCG_STATE_SPILLED :
								      MLX4_MCG_STATE_DEAF;
}

void mcg_flows_count_waiters(struct mcg_flows *flows, u32 *spilled, u32 *deaf)
{
	struct mcg_flow_waiter *waiter;
	unsigned long id;

	*spilled = 0;
	*deaf = 0;
	xa_for_each(&flows->waiters, id, waiter) {
		if (mcg_flow_waiter_state(flows, waiter) == MLX4_MCG_STATE_SPILLED)
			(*spilled)++;
		else
			(*deaf)++;
	}
}
