// SPDX-License-Identifier: GPL-2.0-only
/* The generic netlink family. include/mlx4_mcg_netlink.h is its contract. */
#include "abi/attributes.h"
#include "abi/dump.h"
#include "abi/netlink.h"
#include "abi/relay.h"
#include "compat.h"

static struct genl_family family;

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

/* A reply, or without @info an event. */
static struct sk_buff *new_message(size_t bytes, const struct genl_info *info,
				   enum mlx4_mcg_cmd cmd, void **header)
{
	struct sk_buff *skb = genlmsg_new(bytes, GFP_KERNEL);

	if (skb)
		*header = genlmsg_put(skb, info ? info->snd_portid : 0, info ? info->snd_seq : 0,
				      &family, 0, cmd);
	return skb;
}

static int put_summary(struct sk_buff *skb, struct mcg_card *card)
{
	bool overflowed;

	if (mutex_lock_killable(&card->lock))
		return -EINTR;
	overflowed = mcg_put_summary(skb, card);
	mutex_unlock(&card->lock);
	return overflowed ? -EMSGSIZE : 0;
}

static int get_table(struct sk_buff *request, struct genl_info *info)
{
	struct mcg_card *card = get_named_card(info->attrs, info->extack);
	struct sk_buff *reply;
	void *header;
	int err;

	if (IS_ERR(card))
		return PTR_ERR(card);
	reply = new_message(GENLMSG_DEFAULT_SIZE, info, MLX4_MCG_CMD_GET_TABLE, &header);
	err = reply ? put_summary(reply, card) : -ENOMEM;
	mcg_card_put(card);
	if (err) {
		nlmsg_free(reply);
		return err;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static int start_dump(struct netlink_callback *cb)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	struct mcg_card *card = NULL;
	struct mcg_dump *dump;

	if (request->cmd != MLX4_MCG_CMD_GET_TABLE)
		card = get_named_card(genl_info_dump(cb)->attrs, cb->extack);
	if (IS_ERR(card))
		return PTR_ERR(card);
	dump = mcg_dump_new(&family, cb, card);
	if (!dump)
		return -ENOMEM;
	if (!dump->privileged)
		return mcg_relay_start(dump, NETLINK_CB(cb->skb).sk);
	cb->args[0] = (long)dump;
	cb->min_dump_alloc = MCG_DUMP_MESSAGE_BYTES;
	return 0;
}

static int continue_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mcg_dump *dump = (struct mcg_dump *)cb->args[0];
	int err = mcg_dump_fill(dump, skb);

	/* So that the closing message is marked, if none before it could be. */
	cb->prev_seq = 1;
	cb->seq = 1 + dump->interrupted;
	return err == -EMSGSIZE && skb->len ? skb->len : err;
}

static int end_dump(struct netlink_callback *cb)
{
	mcg_dump_free((struct mcg_dump *)cb->args[0]);
	return 0;
}

void mcg_netlink_event(struct mcg_card *card, enum mlx4_mcg_cmd cmd,
		       const struct mcg_request *request, const struct mcg_shortage *shortage)
{
	struct sk_buff *skb;
	void *header;

	if (!genl_has_listeners(&family, &init_net, 0))
		return;
	skb = new_message(MCG_EVENT_BYTES, NULL, cmd, &header);
	if (!skb || mcg_put_event(skb, card, cmd, request, shortage)) {
		nlmsg_free(skb);
		/* Listeners see an overrun. */
		genl_set_err(&family, &init_net, 0, 0, -ENOBUFS);
		return;
	}
	genlmsg_end(skb, header);
	genlmsg_multicast(&family, skb, 0, 0, GFP_KERNEL);
}

static const struct nla_policy policy[MLX4_MCG_A_DEVICE + 1] = {
	[MLX4_MCG_A_DEVICE] = {
		.type = NLA_NUL_STRING,
		.len = sizeof_field(struct mcg_card, name) - 1,
	},
};

#define DUMP	.start = start_dump, .dumpit = continue_dump, .done = end_dump

static const struct genl_ops ops[] = {
	{ .cmd = MLX4_MCG_CMD_GET_TABLE, DUMP, .doit = get_table },
	{ .cmd = MLX4_MCG_CMD_GET_GROUPS, DUMP },
	{ .cmd = MLX4_MCG_CMD_GET_WAITING, DUMP },
	{ .cmd = MLX4_MCG_CMD_GET_FUNCTIONS, DUMP },
	{ .cmd = MLX4_MCG_CMD_GET_REFUSALS, DUMP },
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
	mcg_relay_stop_all();
}
