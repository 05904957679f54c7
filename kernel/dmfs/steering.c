// SPDX-License-Identifier: GPL-2.0-only
/* The life of the record of flow rules, and what it shows of itself. */
#include "dmfs/match.h"
#include "dmfs/rules.h"
#include "dmfs/steering.h"
#include "group.h"
#include "receiver.h"

/* The first indexes are those of the default rules that mlx4_en and the module share. */
#define DEFAULTS	(MLX4_MAX_PORTS * MLX4_NUM_STEERS)

static int add_group(struct mcg_table *table, struct mcg_group *group)
{
	return xa_alloc(&dmfs_table_of(table)->by_index, &group->index, group,
			XA_LIMIT(DEFAULTS, INT_MAX), GFP_KERNEL);
}

static void drop_group(struct mcg_table *table, struct mcg_group *group)
{
	xa_erase(&dmfs_table_of(table)->by_index, group->index);
}

static bool has_room(struct mcg_table *table, const struct mcg_group *group)
{
	return !dmfs_table_of(table)->filled || dmfs_table_of(table)->freed;
}

static struct mcg_group *rival(struct mcg_table *table, const struct mcg_group *group)
{
	return NULL;
}

/* Without VFs a port has no other interface, in whose groups it could listen. */
static void relisten(struct mcg_table *table, const struct mcg_receiver *receiver,
		     enum mlx4_steer_type steer)
{
	struct mcg_group *group;
	unsigned long index;

	if (!table->sriov)
		return;
	xa_for_each(&dmfs_table_of(table)->by_index, index, group) {
		if (group->size && group->name.port == receiver->port &&
		    group->name.steer == MLX4_MC_STEER)
			mcg_group_mark_stale(table, group);
	}
}

static void show_rule(struct mcg_view *view, u32 qpn, u16 priority, u8 function)
{
	if (view->count == ARRAY_SIZE(view->qpns))
		return;
	view->qpns[view->count] = qpn;
	view->priorities[view->count] = priority;
	view->functions[view->count++] = function;
}

#define port_of_default(index)	((index) / MLX4_NUM_STEERS + 1)
#define steer_of_default(index)	((index) % MLX4_NUM_STEERS)

static void view_default(struct mcg_table *table, u32 index, struct mcg_view *view)
{
	struct mlx4_net_trans_rule_hw_ctrl rule =
		dmfs_default_rule(port_of_default(index), steer_of_default(index), 0);
	struct mcg_receiver *receiver;

	view->name = mcg_match_parse(&view->match, &rule, sizeof(rule));
	view->index = index;
	mcg_for_each_receiver(receiver, table, rule.port) {
		if (receiver->in_default[steer_of_default(index)])
			show_rule(view, receiver->qp->qpn, 0, receiver->function);
	}
}

static void view_match(const struct mcg_group *group, struct mcg_view *view)
{
	const struct mlx4_net_trans_rule_hw_ctrl *control;
	struct mcg_member *member;

	view->name = group->name;
	view->name.port = mcg_group_port(group);
	view->index = group->index;
	mcg_for_each_member(member, group) {
		control = (const void *)dmfs_rule_of(member)->sent;
		if (member->seated)
			show_rule(view, member->qp->qpn, be16_to_cpu(control->prio),
				  member->function);
	}
	if (dmfs_group_of(group)->has_listener)
		show_rule(view, dmfs_group_of(group)->listener_qpn, MLX4_DOMAIN_NIC, MCG_HOST);
}

static bool view_group(struct mcg_table *table, unsigned long index, struct mcg_view *view)
{
	const struct mcg_group *group;

	view->has_priorities = true;
	view->count = 0;
	for (; !view->count && index < DEFAULTS; index++)
		view_default(table, index, view);
	for (; !view->count; index++) {
		group = xa_find(&dmfs_table_of(table)->by_index, &index, ULONG_MAX, XA_PRESENT);
		if (!group)
			return false;
		view_match(group, view);
	}
	return true;
}

static void gather(struct mcg_table *table, struct mcg_figures *figures)
{
	u32 groups = table->used, rules = dmfs_table_of(table)->rules, index, count;
	struct mcg_receiver *receiver;

	for (index = 0; index < DEFAULTS; index++) {
		count = 0;
		mcg_for_each_receiver(receiver, table, port_of_default(index))
			count += receiver->in_default[steer_of_default(index)];
		groups += !!count;
		rules += count;
	}
	mcg_figure_u32(figures, MLX4_MCG_A_GROUPS, groups);
	mcg_figure_u32(figures, MLX4_MCG_A_MEMBERSHIPS, rules);
	mcg_figure_u32(figures, MLX4_MCG_A_MISSED, 0);
}

static void free_table(struct mcg_table *table)
{
	xa_destroy(&dmfs_table_of(table)->by_index);
	kvfree(dmfs_table_of(table));
}

static const struct mcg_steering steering = {
	.group_bytes = sizeof(struct dmfs_group),
	.infers = true,
	.catch_all = true,
	.add_group = add_group,
	.drop_group = drop_group,
	.sync = dmfs_sync,
	.has_room = has_room,
	.rival = rival,
	.write_default = dmfs_write_default,
	.relisten = relisten,
	.gather = gather,
	.view = view_group,
	.free = free_table,
};

/* NULL without memory. */
struct mcg_table *mcg_dmfs_alloc(struct mcg_card *card)
{
	struct dmfs_table *dmfs = kvzalloc(sizeof(*dmfs), GFP_KERNEL);

	if (!dmfs || mcg_table_init(&dmfs->table, card, &steering)) {
		kvfree(dmfs);
		return NULL;
	}
	xa_init_flags(&dmfs->by_index, XA_FLAGS_ALLOC);
	dmfs->table.limit = card->dev->caps.num_mgms + card->dev->caps.num_amgms;
	return &dmfs->table;
}
