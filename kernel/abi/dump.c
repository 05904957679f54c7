// SPDX-License-Identifier: GPL-2.0-only
/* The lists that netlink gives. They come from the driver's records, and cost the card nothing. */
#include "abi/attributes.h"
#include "abi/dump.h"

/* Takes over the reference to @card, also if it returns NULL for want of memory. */
struct mcg_dump *mcg_dump_new(const struct genl_family *family, const struct netlink_callback *cb,
			      struct mcg_card *card)
{
	struct mcg_dump *dump = kvzalloc(sizeof(*dump), GFP_KERNEL_ACCOUNT);
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);

	if (!dump) {
		if (card)
			mcg_card_put(card);
		return NULL;
	}
	dump->family = family;
	dump->cmd = request->cmd;
	dump->portid = NETLINK_CB(cb->skb).portid;
	dump->seq = cb->nlh->nlmsg_seq;
	dump->privileged = netlink_capable(cb->skb, CAP_NET_ADMIN);
	dump->card = card;
	return dump;
}

void mcg_dump_free(struct mcg_dump *dump)
{
	if (dump->card)
		mcg_card_put(dump->card);
	kvfree(dump);
}

/*
 * Each of these moves dump->next to the first item from there on, and puts it. It returns
 * -ENOENT if there is none, and -EMSGSIZE if it does not fit.
 */
typedef int (*put_next_fn)(struct mcg_dump *dump, struct sk_buff *skb, struct mcg_card *card);

static int unless_full(bool overflowed)
{
	return overflowed ? -EMSGSIZE : 0;
}

static int put_table(struct mcg_dump *dump, struct sk_buff *skb, struct mcg_card *card)
{
	return unless_full(mcg_put_summary(skb, card));
}

static int look_at_table(struct mcg_dump *dump, const struct mcg_card *card)
{
	dump->interrupted |= dump->generation && dump->generation != card->generation;
	dump->generation = card->generation;
	if (card->table)
		return 0;
	return card->facts.up ? -EOPNOTSUPP : -EAGAIN;
}

static int put_group(struct mcg_dump *dump, struct sk_buff *skb, struct mcg_card *card)
{
	int err = look_at_table(dump, card);

	if (err)
		return err;
	if (!card->table->steering->view(card->table, dump->next, &dump->view))
		return -ENOENT;
	dump->next = dump->view.index;
	return unless_full(mcg_put_group(skb, card, &dump->view, dump->privileged));
}

static int put_waiter(struct mcg_dump *dump, struct sk_buff *skb, struct mcg_card *card)
{
	int err = look_at_table(dump, card);
	struct mcg_member *member;

	if (err)
		return err;
	member = xa_find(&card->table->members, &dump->next, ULONG_MAX, MCG_WAITING);
	return member ? unless_full(mcg_put_waiter(skb, card, member, dump->privileged)) : -ENOENT;
}

static int put_function(struct mcg_dump *dump, struct sk_buff *skb, struct mcg_card *card)
{
	if (!card->facts.vfs || dump->next > card->facts.vfs)
		return -ENOENT;
	return unless_full(mcg_put_function(skb, card, dump->next));
}

static int put_refusal(struct mcg_dump *dump, struct sk_buff *skb, struct mcg_card *card)
{
	struct mcg_refusal *refusal = mcg_history_at(&card->history, dump->next);

	return refusal ? unless_full(mcg_put_refusal(skb, card, refusal, dump->privileged)) :
			 -ENOENT;
}

static const put_next_fn put_next[] = {
	[MLX4_MCG_CMD_GET_TABLE] = put_table,
	[MLX4_MCG_CMD_GET_GROUPS] = put_group,
	[MLX4_MCG_CMD_GET_WAITING] = put_waiter,
	[MLX4_MCG_CMD_GET_FUNCTIONS] = put_function,
	[MLX4_MCG_CMD_GET_REFUSALS] = put_refusal,
};

/* The lock is taken anew for each message, so that no join waits for a dump. */
static int put_message(struct mcg_dump *dump, struct sk_buff *skb, struct mcg_card *card)
{
	void *header = genlmsg_put(skb, dump->portid, dump->seq, dump->family, NLM_F_MULTI,
				   dump->cmd);
	int err;

	if (!header)
		return -EMSGSIZE;
	err = mutex_lock_killable(&card->lock);
	if (!err) {
		err = put_next[dump->cmd](dump, skb, card);
		mutex_unlock(&card->lock);
	}
	if (err) {
		genlmsg_cancel(skb, header);
		return err;
	}
	if (dump->interrupted)
		genlmsg_nlhdr(header)->nlmsg_flags |= NLM_F_DUMP_INTR;
	dump->interrupted = false;
	dump->next++;
	genlmsg_end(skb, header);
	return 0;
}

/* Returns zero at the end, -EMSGSIZE if there is more than @skb holds, or an error. */
int mcg_dump_fill(struct mcg_dump *dump, struct sk_buff *skb)
{
	struct mcg_card *card;
	int err;

	do {
		card = dump->card ?: mcg_card_get_from(&dump->next);
		if (!card)
			return 0;
		err = put_message(dump, skb, card);
		if (!dump->card)
			mcg_card_put(card);
		cond_resched();
	} while (!err);
	return err == -ENOENT ? 0 : err;
}
