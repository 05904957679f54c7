// SPDX-License-Identifier: GPL-2.0-only
/* The life of the table that the driver runs, and what it shows of itself. */
#include "b0/chain.h"
#include "b0/entry.h"
#include "b0/slots.h"
#include "b0/steering.h"
#include "group.h"
#include "qps.h"

#define HOST_RESERVE	64
/* So that a group which comes and goes is hashed once. */
#define IDLE_GROUPS	1024

static int add_group(struct mcg_table *table, struct mcg_group *group)
{
	b0_table_of(table)->cache.bytes += sizeof(struct b0_group);
	return 0;
}

static void drop_group(struct mcg_table *table, struct mcg_group *group)
{
	struct b0_group *record = b0_group_of(group);

	b0_table_of(table)->cache.bytes -= sizeof(*record) + record->room * sizeof(*record->qps);
	hlist_del_init(&record->outside);
	kfree(record->qps);
}

static bool has_room(struct mcg_table *table, const struct mcg_group *group)
{
	const struct b0_chain *chain = b0_group_of(group)->chain;

	return !chain || b0_chain_has_room(b0_table_of(table), chain);
}

static struct mcg_group *rival(struct mcg_table *table, const struct mcg_group *group)
{
	struct b0_group *first = b0_group_of(group)->chain->first;

	return first && !first->next ? &first->group : NULL;
}

static void gather_limits(const struct mcg_table *table, struct mcg_figures *figures)
{
	const struct mcg_card *card = table->card;

	mcg_figure_u32(figures, MLX4_MCG_A_VF_GROUPS, READ_ONCE(card->vf_groups));
	mcg_figure_u32(figures, MLX4_MCG_A_VF_QPS, READ_ONCE(card->vf_qps));
	mcg_figure_u32(figures, MLX4_MCG_A_HOST_RESERVE, table->reserve);
	mcg_figure_u64(figures, MLX4_MCG_A_REFUSED_VF_GROUPS,
		       card->refusals[MLX4_MCG_CAUSE_VF_GROUPS]);
	mcg_figure_u64(figures, MLX4_MCG_A_REFUSED_VF_QPS, card->refusals[MLX4_MCG_CAUSE_VF_QPS]);
}

static void gather(struct mcg_table *table, struct mcg_figures *figures)
{
	const struct b0_cache *cache = &b0_table_of(table)->cache;

	mcg_figure_u32(figures, MLX4_MCG_A_HEADS, table->heads);
	mcg_figure_u32(figures, MLX4_MCG_A_HEADS_USED, table->heads_used);
	mcg_figure_u32(figures, MLX4_MCG_A_OVERFLOW, table->limit);
	mcg_figure_u32(figures, MLX4_MCG_A_OVERFLOW_USED, table->used);
	mcg_figure_u32(figures, MLX4_MCG_A_CACHE_STATE, cache->state);
	mcg_figure_u64(figures, MLX4_MCG_A_CACHE_BYTES,
		       cache->state == MLX4_MCG_CACHE_ON ? cache->bytes : 0);
	mcg_figure_u64(figures, MLX4_MCG_A_CACHE_HITS, cache->hits);
	mcg_figure_u64(figures, MLX4_MCG_A_CACHE_MISSES, cache->misses);
	mcg_figure_u64(figures, MLX4_MCG_A_CACHE_CHECKS, cache->checks);
	mcg_figure_u64(figures, MLX4_MCG_A_CACHE_MISMATCHES, cache->mismatches);
	if (table->sriov)
		gather_limits(table, figures);
}

static bool view_group(struct mcg_table *table, unsigned long index, struct mcg_view *view)
{
	struct b0_group **places = b0_table_of(table)->places;
	const struct b0_group *record = NULL;
	const struct mcg_qp *qp;
	u32 slot;

	for (; !record && index < table->heads + table->limit; index++)
		record = places[index];
	if (!record)
		return false;
	view->name = record->group.name;
	view->name.port = mcg_group_port(&record->group);
	view->index = record->group.index;
	view->count = record->group.size;
	view->has_priorities = false;
	for (slot = 0; slot < view->count; slot++) {
		view->qpns[slot] = b0_slot_qpn(record->qps[slot]);
		qp = mcg_qp_find(table->card, view->qpns[slot]);
		view->functions[slot] = qp ? qp->function : MLX4_MCG_FUNCTION_UNKNOWN;
	}
	return true;
}

static void free_table(struct mcg_table *table)
{
	struct b0_table *b0 = b0_table_of(table);

	kfree(b0->scratch);
	kvfree(b0->free);
	kvfree(b0->places);
	kvfree(b0->chains);
	kvfree(b0);
}

static const struct mcg_steering steering = {
	.group_bytes = sizeof(struct b0_group),
	.idle_groups = IDLE_GROUPS,
	.has_caps = true,
	.add_group = add_group,
	.drop_group = drop_group,
	.sync = b0_sync,
	.has_room = has_room,
	.rival = rival,
	.write_default = b0_write_default,
	.relisten = b0_relisten,
	.gather = gather,
	.view = view_group,
	.free = free_table,
};

/* NULL without memory. */
struct mcg_table *mcg_b0_alloc(struct mcg_card *card)
{
	const struct mlx4_caps *caps = &card->dev->caps;
	struct b0_table *b0 = kvzalloc(sizeof(*b0), GFP_KERNEL);
	struct mcg_table *table;
	u32 each;

	if (!b0)
		return NULL;
	table = &b0->table;
	table->heads = caps->num_mgms;
	table->limit = caps->num_amgms;
	b0->chains = kvcalloc(table->heads, sizeof(*b0->chains), GFP_KERNEL);
	b0->places = kvcalloc(table->heads + table->limit, sizeof(*b0->places), GFP_KERNEL);
	b0->free = kvcalloc(table->limit, sizeof(*b0->free), GFP_KERNEL);
	b0->scratch = kcalloc(caps->num_qp_per_mgm, sizeof(*b0->scratch), GFP_KERNEL);
	if (!b0->chains || !b0->places || !b0->free || !b0->scratch ||
	    mcg_table_init(table, card, &steering)) {
		free_table(table);
		return NULL;
	}

	for (each = 0; each < table->limit; each++)
		b0->free[each] = table->heads + each;
	if (table->sriov)
		table->reserve = min_t(u32, HOST_RESERVE, table->limit / 8);
	b0->cache.state = mcg_param_cache ? MLX4_MCG_CACHE_ON : MLX4_MCG_CACHE_OFF;
	return table;
}
