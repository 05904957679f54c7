// SPDX-License-Identifier: GPL-2.0-only
/* The generic netlink family. include/mlx4_mcg_netlink.h is its contract. */
#include <linux/mlx4/cmd.h>

#include "attributes.h"
#include "compat.h"
#include "firmware.h"
#include "netlink.h"

#define EVENT_BYTES		(sizeof(struct mcg_match) + 256)
/* The largest group's QPs, priorities and functions, and ample room for what is around them. */
#define GROUP_MESSAGE_BYTES	(MLX4_MAX_QP_PER_MGM * (4 + 2 + 1) + EVENT_BYTES)

struct group_dump {
	struct mcg_card *card;
	/* An entry's index, a waiter's id, a function, or a place in the history. */
	unsigned long next;
	bool with_qps;
};

static struct genl_family family;

static int end_message(struct sk_buff *skb, void *header, bool overflowed)
{
	if (overflowed) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

static int put_table(struct sk_buff *skb, struct mcg_card *card, u32 portid, u32 seq, int flags)
{
	void *header;
	int err;

	if (mutex_lock_killable(&card->lock))
		return -EINTR;
	header = genlmsg_put(skb, portid, seq, &family, flags, MLX4_MCG_CMD_GET_TABLE);
	err = end_message(skb, header, !header || mcg_put_summary(skb, card));
	mutex_unlock(&card->lock);
	return err;
}

static struct mcg_card *get_named_card(struct nlattr * const *attrs, struct netlink_ext_ack *extack)
{
	struct nlattr *name = attrs ? attrs[MLX4_MCG_A_DEVICE] : NULL;
	struct mcg_card *card;

	if (!name) {
		NL_SET_ERR_MSG_MOD(extack, "The request names no device");
		return ERR_PTR(-EINVAL);
	}
	card = mcg_card_get_by_name(nla_data(name));
	if (!card) {
		NL_SET_ERR_MSG_ATTR(extack, name, "mlx4_core drives no such device");
		return ERR_PTR(-ENODEV);
	}
	return card;
}

static int get_table(struct sk_buff *request, struct genl_info *info)
{
	struct mcg_card *card = get_named_card(info->attrs, info->extack);
	struct sk_buff *reply;
	int err;

	if (IS_ERR(card))
		return PTR_ERR(card);
	reply = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	err = reply ? put_table(reply, card, info->snd_portid, info->snd_seq, 0) : -ENOMEM;
	mcg_card_put(card);
	if (err) {
		nlmsg_free(reply);
		return err;
	}
	return genlmsg_reply(reply, info);
}

/* A full page is no error: the dump goes on in the next. */
static int end_page(struct sk_buff *skb, int err)
{
	return err == -EMSGSIZE && skb->len ? skb->len : err;
}

static int dump_tables(struct sk_buff *skb, struct netlink_callback *cb)
{
	unsigned long id = cb->args[0];
	struct mcg_card *card;
	int err = 0;

	while (!err && (card = mcg_card_get_from(&id))) {
		err = put_table(skb, card, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				NLM_F_MULTI);
		mcg_card_put(card);
		if (!err)
			cb->args[0] = ++id;
	}
	return end_page(skb, err);
}

static struct group_dump *group_dump_of(struct netlink_callback *cb)
{
	BUILD_BUG_ON(sizeof(struct group_dump) > sizeof(cb->ctx));
	return (struct group_dump *)cb->ctx;
}

static int start_groups(struct netlink_callback *cb)
{
	struct mcg_card *card = get_named_card(genl_info_dump(cb)->attrs, cb->extack);
	struct group_dump *dump = group_dump_of(cb);

	if (IS_ERR(card))
		return PTR_ERR(card);
	dump->card = card;
	dump->with_qps = netlink_capable(cb->skb, CAP_NET_ADMIN);
	cb->min_dump_alloc = GROUP_MESSAGE_BYTES;
	return 0;
}

static int done_groups(struct netlink_callback *cb)
{
	mcg_card_put(group_dump_of(cb)->card);
	return 0;
}

static void *begin_item(struct sk_buff *skb, struct netlink_callback *cb, enum mlx4_mcg_cmd cmd)
{
	return genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family,
			   NLM_F_MULTI, cmd);
}

static int end_item(struct sk_buff *skb, struct netlink_callback *cb, void *header, bool overflowed)
{
	int err = end_message(skb, header, overflowed);

	if (err)
		return err;
	/* Only now: the flag is given once, and would be lost with a cancelled message. */
	genl_dump_check_consistent(cb, header);
	group_dump_of(cb)->next++;
	return 1;
}

/* Returns 1 after a message, 0 at the end, or an error. */
typedef int (*put_next_fn)(struct sk_buff *skb, struct netlink_callback *cb, struct mcg_card *card);

static int put_next_entry(struct sk_buff *skb, struct netlink_callback *cb, struct mcg_table *table)
{
	const struct mlx4_mgm *entry = table->entry_box->buf;
	struct group_dump *dump = group_dump_of(cb);
	void *header;
	int err;

	for (; dump->next < mcg_table_entries(table); dump->next++) {
		if (!table->places[dump->next].members)
			continue;
		err = mcg_table_read(table, dump->next, table->entry_box);
		if (err)
			return err;
		if (!mcg_entry_count(entry))
			continue;
		header = begin_item(skb, cb, MLX4_MCG_CMD_GET_GROUPS);
		return end_item(skb, cb, header, !header ||
				mcg_put_group(skb, table, dump->next, entry, dump->with_qps));
	}
	return 0;
}

static int put_next_flow(struct sk_buff *skb, struct netlink_callback *cb, struct mcg_flows *flows)
{
	struct group_dump *dump = group_dump_of(cb);
	struct mcg_flow *flow;
	void *header;

	flow = xa_find(&flows->by_index, &dump->next, ULONG_MAX, XA_PRESENT);
	if (!flow)
		return 0;
	header = begin_item(skb, cb, MLX4_MCG_CMD_GET_GROUPS);
	return end_item(skb, cb, header,
			!header || mcg_put_flow(skb, flows->card, flow, dump->with_qps));
}

static int why_no_groups(const struct mcg_card *card)
{
	return card->facts.up ? -EOPNOTSUPP : -EAGAIN;
}

static int put_next_group(struct sk_buff *skb, struct netlink_callback *cb, struct mcg_card *card)
{
	cb->seq = card->generation;
	if (card->table)
		return put_next_entry(skb, cb, mcg_table_begin(card));
	return card->flows ? put_next_flow(skb, cb, card->flows) : why_no_groups(card);
}

static int put_waiter(struct sk_buff *skb, struct netlink_callback *cb,
		      const struct mcg_request *request, enum mlx4_mcg_state state)
{
	void *header = begin_item(skb, cb, MLX4_MCG_CMD_GET_WAITING);
	struct group_dump *dump = group_dump_of(cb);

	return end_item(skb, cb, header,
			!header || mcg_put_waiter(skb, dump->card, request, state, dump->with_qps));
}

static int put_next_waiter(struct sk_buff *skb, struct netlink_callback *cb, struct mcg_card *card)
{
	unsigned long *next = &group_dump_of(cb)->next;
	struct mcg_flow_waiter *refused;
	struct mcg_waiter *waiter;

	cb->seq = card->generation;
	if (card->table) {
		waiter = xa_find(&card->table->waiters, next, ULONG_MAX, XA_PRESENT);
		return waiter ? put_waiter(skb, cb, &waiter->request, mcg_waiter_state(waiter)) : 0;
	}
	if (!card->flows)
		return why_no_groups(card);
	refused = xa_find(&card->flows->waiters, next, ULONG_MAX, XA_PRESENT);
	if (!refused)
		return 0;
	return put_waiter(skb, cb, &refused->request, mcg_flow_waiter_state(card->flows, refused));
}

static int put_next_function(struct sk_buff *skb, struct netlink_callback *cb,
			     struct mcg_card *card)
{
	unsigned long function = group_dump_of(cb)->next;
	void *header;

	if (!card->facts.vfs || function > card->facts.vfs)
		return 0;
	header = begin_item(skb, cb, MLX4_MCG_CMD_GET_FUNCTIONS);
	return end_item(skb, cb, header, !header || mcg_put_function(skb, card, function));
}

static int put_next_refusal(struct sk_buff *skb, struct netlink_callback *cb, struct mcg_card *card)
{
	struct group_dump *dump = group_dump_of(cb);
	struct mcg_refusal *refusal = mcg_history_at(&card->history, dump->next);
	void *header;

	if (!refusal)
		return 0;
	header = begin_item(skb, cb, MLX4_MCG_CMD_GET_REFUSALS);
	return end_item(skb, cb, header,
			!header || mcg_put_refusal(skb, card, refusal, dump->with_qps));
}

/* The lock is taken anew for each message, so a join waits for one read at most. */
static int dump_items(struct sk_buff *skb, struct netlink_callback *cb, put_next_fn put_next)
{
	struct mcg_card *card = group_dump_of(cb)->card;
	int ret;

	do {
		if (mutex_lock_killable(&card->lock))
			return -EINTR;
		ret = put_next(skb, cb, card);
		mutex_unlock(&card->lock);
		cond_resched();
	} while (ret > 0);
	return end_page(skb, ret);
}

static int dump_groups(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump_items(skb, cb, put_next_group);
}

static int dump_waiting(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump_items(skb, cb, put_next_waiter);
}

static int dump_functions(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump_items(skb, cb, put_next_function);
}

static int dump_refusals(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump_items(skb, cb, put_next_refusal);
}

void mcg_netlink_event(struct mcg_card *card, enum mlx4_mcg_cmd cmd,
		       const struct mcg_request *request, const struct mcg_shortage *shortage)
{
	struct sk_buff *skb;
	void *header;

	if (!genl_has_listeners(&family, &init_net, 0))
		return;
	skb = genlmsg_new(EVENT_BYTES, GFP_KERNEL);
	if (!skb)
		goto lost;
	header = genlmsg_put(skb, 0, 0, &family, 0, cmd);
	if (end_message(skb, header, !header || mcg_put_event(skb, card, cmd, request, shortage)))
		goto lost;
	genlmsg_multicast(&family, skb, 0, 0, GFP_KERNEL);
	return;

lost:
	nlmsg_free(skb);
	/* Listeners see an overrun. */
	genl_set_err(&family, &init_net, 0, 0, -ENOBUFS);
}

static const struct nla_policy policy[MLX4_MCG_A_DEVICE + 1] = {
	[MLX4_MCG_A_DEVICE] = {
		.type = NLA_NUL_STRING,
		.len = sizeof_field(struct mcg_card, name) - 1,
	},
};

static const struct genl_ops ops[] = {
	{
		.cmd = MLX4_MCG_CMD_GET_TABLE,
		.doit = get_table,
		.dumpit = dump_tables,
	},
	{
		.cmd = MLX4_MCG_CMD_GET_GROUPS,
		.start = start_groups,
		.dumpit = dump_groups,
		.done = done_groups,
	},
	{
		.cmd = MLX4_MCG_CMD_GET_WAITING,
		.start = start_groups,
		.dumpit = dump_waiting,
		.done = done_groups,
	},
	{
		.cmd = MLX4_MCG_CMD_GET_FUNCTIONS,
		.start = start_groups,
		.dumpit = dump_functions,
		.done = done_groups,
	},
	{
		.cmd = MLX4_MCG_CMD_GET_REFUSALS,
		.start = start_groups,
		.dumpit = dump_refusals,
		.done = done_groups,
	},
};

static const struct genl_multicast_group groups[] = {
	{ .name = MLX4_MCG_GENL_EVENTS, .flags = GENL_MCAST_CAP_NET_ADMIN },
};

static struct genl_family family __ro_after_init = {
	.name = MLX4_MCG_GENL_NAME,
	.version = MLX4_MCG_GENL_VERSION,
	.maxattr = ARRAY_SIZE(policy) - 1,
	.policy = policy,
	/* A slow card must not hold up every other family. */
	.parallel_ops = true,
	.module = THIS_MODULE,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

int mcg_netlink_register(void)
{
	return genl_register_family(&family);
}

void mcg_netlink_unregister(void)
{
	genl_unregister_family(&family);
}
