/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_MEMBER_H
#define MCG_MEMBER_H

#include "table.h"

#define mcg_for_each_member(member, group) list_for_each_entry(member, &(group)->members, in_group)

int mcg_member_add(struct mcg_table *table, struct mcg_member *member,
		   const struct mcg_request *request);
struct mcg_member *mcg_member_find(struct mcg_table *table, const struct mcg_request *request);
void mcg_member_admit(struct mcg_table *table, struct mcg_member *member);
void mcg_member_bar(struct mcg_table *table, struct mcg_member *member, enum mlx4_mcg_cause cause);
void mcg_member_retire(struct mcg_table *table, struct mcg_member *member);
void mcg_member_recount(struct mcg_table *table, struct mcg_member *member);

u32 mcg_member_siblings(const struct mcg_member *member);
enum mlx4_mcg_cause mcg_member_cause(const struct mcg_member *member);
void mcg_member_report(struct mcg_table *table, struct mcg_member *member,
		       struct mcg_shortage shortage);
struct mcg_shortage mcg_shortage_of(const struct mcg_table *table, const struct mcg_group *group,
				    enum mlx4_mcg_cause cause);

static inline bool mcg_member_wants_seat(const struct mcg_table *table,
					 const struct mcg_member *member)
{
	return !member->gone && !member->barred && !member->yielding && !member->group->yielding &&
	       (member->seated || member->fresh || table->spill);
}

/* Under SR-IOV the default entry would bring a VF the unicast of the others. */
static inline bool mcg_member_may_spill(const struct mcg_table *table,
					const struct mcg_member *member)
{
	return table->spill && member->receiver &&
	       (member->group->name.steer == MLX4_MC_STEER || !table->sriov ||
		(table->steering->catch_all && !mcg_is_vf(member->function)));
}

static inline bool mcg_member_is_spilled(const struct mcg_member *member)
{
	return member->entryless && member->receiver->in_default[member->group->name.steer];
}

static inline enum mlx4_mcg_state mcg_member_state(const struct mcg_member *member)
{
	if (member->gone || (member->seated && !member->barred))
		return MLX4_MCG_STATE_IN_TABLE;
	return mcg_member_is_spilled(member) ? MLX4_MCG_STATE_SPILLED : MLX4_MCG_STATE_DEAF;
}

#endif /* MCG_MEMBER_H */
