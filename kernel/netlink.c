// SPDX-License-Identifier: GPL-2.0-only
/* The generic netlink family. include/mlx4_mcg_netlink.h is its contract. */
#include <linux/mlx4/cmd.h>

#include "compat.h"
#include "netlink.h"

static_assert((int)MLX4_MCG_PROTOCOL_IB_IPV6 == MLX4_PROT_IB_IPV6);
static_assert((int)MLX4_MCG_PROTOCOL_ETH == MLX4_PROT_ETH);
static_assert((int)MLX4_MCG_PROTOCOL_IB_IPV4 == MLX4_PROT_IB_IPV4);
static_assert((int)MLX4_MCG_PROTOCOL_FCOE == MLX4_PROT_FCOE);

/* The largest entry's members, and ample room for the attributes around them. */
#define GROUP_MESSAGE_BYTES	(sizeof(struct mlx4_mgm) + 256)

struct group_dump {
	struct mcg_card *card;
	u32 next_index;
	bool with_members;
};

static struct genl_family family;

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

static bool put_occupancy(struct sk_buff *skb, const struct mcg_table *table)
{
	return nla_put_u32(skb, MLX4_MCG_A_HEADS, table->heads) ||
	       nla_put_u32(skb, MLX4_MCG_A_HEADS_USED, table->heads_used) ||
	       nla_put_u32(skb, MLX4_MCG_A_OVERFLOW, table->overflow) ||
	       nla_put_u32(skb, MLX4_MCG_A_OVERFLOW_USED, table->overflow_used) ||
	       nla_put_u32(skb, MLX4_MCG_A_FULLEST, table->fullest) ||
	       nla_put_u32(skb, MLX4_MCG_A_FULLEST_PEAK, table->fullest_peak);
}

static bool put_counters(struct sk_buff *skb, const struct mcg_card *card)
{
	const u64 *refused = card->refusals;

	return put_u64(skb, MLX4_MCG_A_ATTACHES, card->attaches) ||
	       put_u64(skb, MLX4_MCG_A_DETACHES, card->detaches) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED_GROUP_FULL, refused[MCG_REFUSED_GROUP_FULL]) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED_TABLE_FULL, refused[MCG_REFUSED_TABLE_FULL]) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED_FIRMWARE, refused[MCG_REFUSED_FIRMWARE]) ||
	       put_u64(skb, MLX4_MCG_A_REFUSED_CORRUPT, refused[MCG_REFUSED_CORRUPT]);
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
	err = end_message(skb, header,
			  !header || nla_put_string(skb, MLX4_MCG_A_DEVICE, card->name) ||
			  put_if_known(skb, MLX4_MCG_A_ASKED_LOG_SIZE, card->asked.log_size) ||
			  put_if_known(skb, MLX4_MCG_A_ASKED_LOG_NUM, card->asked.log_num) ||
			  (card->facts.up && put_facts(skb, &card->facts)) ||
			  (card->table && (put_occupancy(skb, card->table) ||
					   put_counters(skb, card) ||
					   put_cache(skb, &card->table->cache))));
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
	dump->with_members = netlink_capable(cb->skb, CAP_NET_ADMIN);
	cb->min_dump_alloc = GROUP_MESSAGE_BYTES;
	return 0;
}

static int done_groups(struct netlink_callback *cb)
{
	mcg_card_put(group_dump_of(cb)->card);
	return 0;
}

static bool put_members(struct sk_buff *skb, const struct mlx4_mgm *entry)
{
	u32 count = mcg_entry_count(entry), slot;
	struct nlattr *attr = nla_reserve(skb, MLX4_MCG_A_MEMBERS, count * sizeof(u32));

	for (slot = 0; attr && slot < count; slot++)
		((u32 *)nla_data(attr))[slot] = mcg_entry_qpn(entry, slot);
	return !attr;
}

static int put_group(struct sk_buff *skb, struct netlink_callback *cb, struct mcg_table *table,
		     u32 index)
{
	const struct mcg_place *place = &table->places[index];
	const struct mlx4_mgm *entry = table->entry_box->buf;
	void *header;
	int err;

	err = mcg_table_read(table, index, table->entry_box);
	if (err || !mcg_entry_count(entry))
		return err;

	header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family,
			     NLM_F_MULTI, MLX4_MCG_CMD_GET_GROUPS);
	err = end_message(skb, header,
			  !header || nla_put_u32(skb, MLX4_MCG_A_INDEX, index) ||
			  put_group_name(skb, entry->gid, mcg_entry_protocol(entry), place->port,
					 place->steer) ||
			  nla_put_u32(skb, MLX4_MCG_A_MEMBER_COUNT, mcg_entry_count(entry)) ||
			  (group_dump_of(cb)->with_members && put_members(skb, entry)));
	/* Only now: the flag is given once, and would be lost with a cancelled message. */
	if (!err)
		genl_dump_check_consistent(cb, header);
	return err;
}

/* Returns 1 after a group, 0 at the table's end, or an error. */
static int put_next_group(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct group_dump *dump = group_dump_of(cb);
	struct mcg_table *table = dump->card->table;
	int err;

	lockdep_assert_held(&dump->card->lock);
	if (!table)
		return dump->card->facts.up ? -EOPNOTSUPP : -EAGAIN;
	cb->seq = dump->card->generation;

	for (; dump->next_index < mcg_table_entries(table); dump->next_index++) {
		if (!table->places[dump->next_index].members)
			continue;
		err = put_group(skb, cb, table, dump->next_index);
		if (err)
			return err;
		dump->next_index++;
		return 1;
	}
	return 0;
}

/* The lock is taken anew for each group, so a join waits for one read at most. */
static int dump_groups(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mcg_card *card = group_dump_of(cb)->card;
	int ret;

	do {
		if (mutex_lock_killable(&card->lock))
			return -EINTR;
		ret = put_next_group(skb, cb);
		mutex_unlock(&card->lock);
		cond_resched();
	} while (ret > 0);
	return end_page(skb, ret);
}

void mcg_netlink_event(struct mcg_card *card, enum mlx4_mcg_cmd cmd,
		       const struct mcg_request *request, enum mlx4_mcg_scope scope, u32 used,
		       u32 capacity)
{
	struct sk_buff *skb;
	void *header;

	if (!genl_has_listeners(&family, &init_net, 0))
		return;
	skb = genlmsg_new(256, GFP_KERNEL);
	if (!skb)
		goto lost;
	header = genlmsg_put(skb, 0, 0, &family, 0, cmd);
	if (end_message(skb, header,
			!header || nla_put_string(skb, MLX4_MCG_A_DEVICE, card->name) ||
			put_group_name(skb, request->gid, request->prot, request->port,
				       request->steer) ||
			nla_put_u32(skb, MLX4_MCG_A_QPN, request->qpn) ||
			nla_put_u32(skb, MLX4_MCG_A_SCOPE, scope) ||
			nla_put_u32(skb, MLX4_MCG_A_USED, used) ||
			nla_put_u32(skb, MLX4_MCG_A_CAPACITY, capacity)))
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
