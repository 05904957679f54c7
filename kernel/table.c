// SPDX-License-Identifier: GPL-2.0-only
/* The table's life, its lock, its way to the card, and its index of groups. */
#include <linux/jhash.h>
#include <linux/mlx4/cmd.h>
#include <linux/rhashtable.h>

#include "table.h"

/* The shortest of the command interface's time-outs is ten seconds. */
#define TIMED_OUT_AFTER		(8 * HZ)

static u32 hash_name(const void *key, u32 length, u32 seed)
{
	const struct mcg_request *name = key;

	if (name->match)
		return jhash(name->match, sizeof(*name->match), seed);
	return jhash(name->gid, sizeof(name->gid), seed);
}

static int compare_name(struct rhashtable_compare_arg *arg, const void *object)
{
	const struct mcg_group *group = object;

	return !mcg_same_group(arg->key, &group->name);
}

static const struct rhashtable_params by_name = {
	.key_offset = offsetof(struct mcg_group, name),
	.key_len = sizeof(struct mcg_request),
	.head_offset = offsetof(struct mcg_group, node),
	.hashfn = hash_name,
	.obj_cmpfn = compare_name,
	.automatic_shrinking = true,
};

struct mcg_group *mcg_table_find(struct mcg_table *table, const struct mcg_request *name)
{
	lockdep_assert_held(&table->card->lock);
	return rhashtable_lookup_fast(&table->groups, name, by_name);
}

/* Makes an idle group if need be, or returns NULL. */
struct mcg_group *mcg_table_get(struct mcg_table *table, const struct mcg_request *name)
{
	size_t bytes = table->steering->group_bytes;
	struct mcg_group *group = mcg_table_find(table, name);

	if (group)
		return group;
	group = kzalloc(bytes + (name->match ? sizeof(*name->match) : 0), GFP_KERNEL);
	if (!group)
		return NULL;
	group->name = *name;
	if (name->match)
		group->name.match = memcpy((u8 *)group + bytes, name->match, sizeof(*name->match));
	INIT_LIST_HEAD(&group->members);
	INIT_LIST_HEAD(&group->stale);
	if (table->steering->add_group(table, group))
		goto err_free;
	if (rhashtable_insert_fast(&table->groups, &group->node, by_name))
		goto err_drop;

	group->standing = MCG_IDLE;
	group->queue = MCG_IDLE;
	list_add_tail(&group->in_queue, &table->queues[MCG_IDLE]);
	table->idle++;
	return group;

err_drop:
	table->steering->drop_group(table, group);
err_free:
	kfree(group);
	return NULL;
}

static void free_group(void *group, void *context)
{
	struct mcg_table *table = context;

	table->steering->drop_group(table, group);
	kfree(group);
}

/* Only here is a group freed, so a pointer to one is good until the operation ends. */
void mcg_table_trim(struct mcg_table *table)
{
	struct mcg_group *group;

	for (; table->idle > table->steering->idle_groups; table->idle--) {
		group = list_first_entry(&table->queues[MCG_IDLE], struct mcg_group, in_queue);
		list_del(&group->in_queue);
		list_del(&group->stale);
		/* Lookups hold the card's lock, and a resize that of the bucket which it reads. */
		rhashtable_remove_fast(&table->groups, &group->node, by_name);
		free_group(group, table);
	}
}

/* @table is zeroed. After a failure it needs only to be freed as memory. */
int mcg_table_init(struct mcg_table *table, struct mcg_card *card,
		   const struct mcg_steering *steering)
{
	struct mlx4_dev *dev = card->dev;
	int each, err;

	table->steering = steering;
	table->card = card;
	table->dev = dev;
	table->sriov = mlx4_is_master(dev);
	table->spill = mcg_param_spill;
	table->isolation = mcg_param_vf_isolation;
	table->capacity = dev->caps.num_qp_per_mgm;
	xa_init_flags(&table->members, XA_FLAGS_ALLOC);
	INIT_LIST_HEAD(&table->stale);
	INIT_LIST_HEAD(&table->guarded);
	for (each = 0; each < MCG_STANDINGS; each++)
		INIT_LIST_HEAD(&table->queues[each]);
	for (each = 0; each < MLX4_MFUNC_MAX; each++)
		INIT_LIST_HEAD(&table->holders[each].capped);
	for (each = 0; each < MLX4_MAX_PORTS; each++) {
		INIT_LIST_HEAD(&table->receivers[each]);
		u64_to_ether_addr(dev->caps.def_mac[each + 1],
				  mcg_interface_of(table, MCG_HOST, each + 1)->assigned);
	}

	table->box = mlx4_alloc_cmd_mailbox(dev);
	if (IS_ERR(table->box))
		return PTR_ERR(table->box);
	err = mcg_fullness_init(&table->fullness, MLX4_MAX_QP_PER_MGM);
	if (err)
		goto err_box;
	err = rhashtable_init(&table->groups, &by_name);
	if (err)
		goto err_fullness;
	return 0;

err_fullness:
	mcg_fullness_destroy(&table->fullness);
err_box:
	mlx4_free_cmd_mailbox(dev, table->box);
	return err;
}

/* Before the command interface goes, since the mailbox is from its pool. It sends no command. */
void mcg_table_free(struct mcg_table *table)
{
	struct mcg_member *member;
	unsigned long index;
	struct mcg_qp *qp;
	int port;

	xa_for_each(&table->members, index, member)
		kfree(member);
	xa_destroy(&table->members);
	xa_for_each(&table->card->qps, index, qp) {
		for (port = 0; port < MLX4_MAX_PORTS; port++)
			kfree(qp->receivers[port]);
		kfree(xa_erase(&table->card->qps, index));
	}
	rhashtable_free_and_destroy(&table->groups, free_group, table);
	mcg_fullness_destroy(&table->fullness);
	mlx4_free_cmd_mailbox(table->dev, table->box);
	table->steering->free(table);
}

/* The table, locked; or NULL if the card has none just now. */
struct mcg_table *mcg_table_lock(struct mcg_card *card)
{
	mutex_lock(&card->lock);
	if (!card->table) {
		mutex_unlock(&card->lock);
		return NULL;
	}
	card->table->timed_out = false;
	return card->table;
}

void mcg_table_unlock(struct mcg_table *table)
{
	mutex_unlock(&table->card->lock);
}

/*
 * With internal_err_reset=0 a hung card stays in service, and a time-out has no
 * errno of its own. After one, the rest of the operation fails at once, so that
 * nobody waits longer than on the stock driver, which stops at its first error.
 */
int mcg_table_command(struct mcg_table *table, u16 op, u64 in, u32 modifier, u8 op_modifier,
		      u64 *out)
{
	bool immediate = op == MLX4_CMD_MGID_HASH || op == MLX4_QP_FLOW_STEERING_ATTACH;
	unsigned long deadline = jiffies + TIMED_OUT_AFTER;
	int err;

	lockdep_assert_held(&table->card->lock);
	if (table->timed_out)
		return -EIO;
	err = mcg_stock_cmd(table->dev, in, out, immediate, modifier, op_modifier, op,
			    MLX4_CMD_TIME_CLASS_A, MLX4_CMD_NATIVE);
	table->timed_out = err && time_after(jiffies, deadline);
	return err;
}
