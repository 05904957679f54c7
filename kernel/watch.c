// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the record of flow rules in step with the commands that pass. It learns of
 * each after the card has answered, so it neither delays nor changes a command.
 */
#include "flows.h"
#include "function.h"
#include "report.h"
#include "watch.h"

static unsigned long key_of(u64 dma)
{
	return dma / MLX4_MAILBOX_SIZE;
}

/*
 * A command names its mailbox only by the DMA address. The pool hands out the same
 * few again and again, so the pairs are kept until the card goes down.
 */
void mcg_watch_mailbox(struct mcg_card *card, const struct mlx4_cmd_mailbox *box)
{
	if (xa_load(&card->mailboxes, key_of(box->dma)) != box->buf)
		xa_store(&card->mailboxes, key_of(box->dma), box->buf, GFP_KERNEL);
}

static void forget(struct mcg_flows *flows, struct mcg_rule *rule)
{
	const struct mcg_flow *flow = rule->flow;
	struct mcg_request request = mcg_match_request(&flow->match, rule->target.port,
						       rule->target.qpn, rule->function);

	mcg_report_detach(flows->card, &request, flow->index, flow->members - 1);
	mcg_rule_remove(flows, rule);
}

static void miss(struct mcg_flows *flows)
{
	flows->missed++;
	dev_warn_ratelimited(&flows->card->dev->persist->pdev->dev,
			     "No memory to record a flow rule: the list of groups is incomplete\n");
}

static void report_join(struct mcg_flows *flows, const struct mcg_request *request,
			struct mcg_flow *flow)
{
	u32 capacity = mcg_flows_capacity(flows), entries = mcg_flows_entries(flows);

	mcg_report_attach(flows->card, request, flow->index, flow->members);
	if (!flow->high_water && mcg_is_high(flow->members, capacity)) {
		flow->high_water = true;
		mcg_report_high_water(flows->card, request, MLX4_MCG_SCOPE_GROUP, flow->members,
				      capacity);
	}
	if (!flows->high_water && mcg_is_high(flows->groups, entries)) {
		flows->high_water = true;
		mcg_report_high_water(flows->card, request, MLX4_MCG_SCOPE_TABLE, flows->groups,
				      entries);
	}
}

/* flow_spill.c reports that refusal, once it knows what becomes of the address. */
static bool is_interface_join(const struct mcg_card *card, u8 port)
{
	return port >= 1 && port <= MLX4_MAX_PORTS &&
	       READ_ONCE(card->default_rules[port - 1].joining) == current;
}

static void note_answer(struct mcg_flows *flows, const void *sent, size_t bytes, int err, u64 id)
{
	struct mcg_card *card = flows->card;
	struct mcg_shortage shortage;
	struct mcg_request request;
	struct mcg_target target;
	struct mcg_match match;
	struct mcg_rule *rule;

	target = mcg_match_parse(&match, sent, bytes);
	request = mcg_match_request(&match, target.port, target.qpn,
				    mcg_function_to_charge(card->dev, target.qpn));
	if (!err) {
		rule = mcg_rule_add(flows, id, &match, target, request.function);
		if (rule)
			report_join(flows, &request, rule->flow);
		else
			miss(flows);
	} else if (err != -ENOMEM) {
		mcg_report_failure(card, &request, false, err);
	} else if (!is_interface_join(card, target.port)) {
		shortage = mcg_flows_infer_shortage(flows, &match);
		mcg_report_shortage(card, &request, &shortage);
	}
}

void mcg_watch_attach(struct mcg_card *card, u64 mailbox, size_t bytes, int err, u64 id)
{
	const void *sent = xa_load(&card->mailboxes, key_of(mailbox));
	struct mcg_flows *flows = mcg_flows_lock(card);
	struct mcg_rule *former;

	if (!flows)
		return;
	/* The card has reused the id, and the thread that freed it has yet to say so. */
	former = err ? NULL : mcg_rule_find(flows, id);
	if (former)
		forget(flows, former);

	if (sent)
		note_answer(flows, sent, bytes, err, id);
	else if (!err)
		miss(flows);
	mcg_flows_unlock(flows);
}

/* @sent is card->rule_clock from before the command. A younger record is of another rule. */
void mcg_watch_detach(struct mcg_card *card, u64 id, s64 sent)
{
	struct mcg_flows *flows = mcg_flows_lock(card);
	struct mcg_rule *rule;

	if (!flows)
		return;
	rule = mcg_rule_find(flows, id);
	if (rule && rule->born <= sent)
		forget(flows, rule);
	else if (!rule && flows->missed)
		flows->missed--;
	mcg_flows_unlock(flows);
}
