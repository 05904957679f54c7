/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_FLOWS_H
#define MCG_FLOWS_H

#include <linux/rhashtable-types.h>

#include "card.h"
#include "fullness.h"
#include "match.h"

/* The rules that match the same packets. It is DMFS's group. */
struct mcg_flow {
	struct mcg_match match;
	struct rhash_head node;
	struct list_head rules;
	u32 index;
	u32 members;
	bool high_water;
};

struct mcg_rule {
	/* The card's name for it. */
	u64 id;
	struct rhash_head node;
	struct list_head sibling;
	struct mcg_flow *flow;
	/* card->rule_clock when the record was made. */
	s64 born;
	struct mcg_target target;
	u8 function;
};

/* An address of mlx4_en's that the card refused. */
struct mcg_flow_waiter {
	struct mcg_request request;
	struct mcg_match match;
};

/* Our record of the card's rules in DMFS. Everything here is under card->lock. */
struct mcg_flows {
	struct mcg_card *card;
	struct rhashtable by_match;
	struct rhashtable by_id;
	struct xarray by_index;
	u32 groups;
	u32 rules;
	/* Rules in force that there was no memory to record. */
	u32 missed;
	struct mcg_fullness fullness;
	bool high_water;
	struct xarray waiters;
};

struct mcg_flows *mcg_flows_alloc(struct mcg_card *card);
void mcg_flows_free(struct mcg_flows *flows);
struct mcg_flows *mcg_flows_lock(struct mcg_card *card);
void mcg_flows_unlock(struct mcg_flows *flows);

struct mcg_flow *mcg_flow_find(struct mcg_flows *flows, const struct mcg_match *match);
u8 mcg_flow_port(const struct mcg_flow *flow);
struct mcg_rule *mcg_rule_find(struct mcg_flows *flows, u64 id);
struct mcg_rule *mcg_rule_add(struct mcg_flows *flows, u64 id, const struct mcg_match *match,
			      struct mcg_target target, u8 function);
void mcg_rule_remove(struct mcg_flows *flows, struct mcg_rule *rule);

struct mcg_shortage mcg_flows_infer_shortage(struct mcg_flows *flows,
					     const struct mcg_match *match);
enum mlx4_mcg_state mcg_flow_waiter_state(struct mcg_flows *flows,
					  const struct mcg_flow_waiter *waiter);
void mcg_flows_count_waiters(struct mcg_flows *flows, u32 *spilled, u32 *deaf);

static inline u32 mcg_flows_entries(const struct mcg_flows *flows)
{
	return flows->card->dev->caps.num_mgms + flows->card->dev->caps.num_amgms;
}

static inline u32 mcg_flows_capacity(const struct mcg_flows *flows)
{
	return flows->card->dev->caps.num_qp_per_mgm;
}

#endif /* MCG_FLOWS_H */
