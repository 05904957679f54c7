// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a VF may join, whether or not there is room: no other function's own address, and
 * no more than its limits. Lowering a limit takes nothing away, but a join whose address
 * becomes another function's is withdrawn.
 */
#include "admission.h"
#include "group.h"

static bool same_mac(const u8 *a, const u8 *b)
{
	return !memcmp(a, b, ETH_ALEN) && memchr_inv(a, 0, ETH_ALEN);
}

static bool uses(const struct mcg_interface *interface, const u8 *mac)
{
	return interface->address &&
	       same_mac(mcg_request_mac(&interface->address->group->name), mac);
}

/* It goes by the address alone, since firmware may ignore the rest of a GID. */
static bool is_guarded(const struct mcg_table *table, const struct mcg_member *member)
{
	const struct mcg_request *name = &member->group->name;

	return table->isolation && mcg_is_vf(member->function) && mcg_request_is_ethernet(name) &&
	       !is_multicast_ether_addr(mcg_request_mac(name));
}

/* An address that a VF chose for itself may be shared, but not taken away from it. */
static bool is_foreign(struct mcg_table *table, const struct mcg_member *member)
{
	const u8 *mac = mcg_request_mac(&member->group->name);
	const struct mcg_interface *other;
	int function;

	if (!is_guarded(table, member) ||
	    same_mac(mcg_interface_of(table, member->function, member->port)->assigned, mac))
		return false;
	for (function = 0; function < MLX4_MFUNC_MAX; function++) {
		other = mcg_interface_of(table, function, member->port);
		if (function != member->function &&
		    (same_mac(other->assigned, mac) || same_mac(other->former, mac) ||
		     (member->outranks && uses(other, mac) && !other->address->barred)))
			return true;
	}
	return false;
}

static bool is_capped(struct mcg_table *table, const struct mcg_member *member,
		      struct mcg_shortage *limit)
{
	u32 siblings;

	if (!table->steering->has_caps || !mcg_is_vf(member->function) || mcg_member_is_own(member))
		return false;
	siblings = mcg_member_siblings(member);
	if (siblings) {
		limit->cause = MLX4_MCG_CAUSE_VF_QPS;
		limit->scope = MLX4_MCG_SCOPE_GROUP;
		limit->used = siblings;
		limit->capacity = READ_ONCE(table->card->vf_qps);
	} else {
		limit->cause = MLX4_MCG_CAUSE_VF_GROUPS;
		limit->scope = MLX4_MCG_SCOPE_TABLE;
		limit->used = table->holders[member->function].groups;
		limit->capacity = READ_ONCE(table->card->vf_groups);
	}
	return limit->capacity && limit->used >= limit->capacity;
}

static bool is_barred(struct mcg_table *table, const struct mcg_member *member,
		      struct mcg_shortage *shortage)
{
	*shortage = (struct mcg_shortage){ .cause = MLX4_MCG_CAUSE_FOREIGN_ADDRESS };
	return is_foreign(table, member) ||
	       (!member->charged && is_capped(table, member, shortage));
}

static void reconsider(struct mcg_table *table, struct mcg_member *member)
{
	bool was_barred = member->barred;
	struct mcg_shortage shortage;

	if (is_barred(table, member, &shortage)) {
		if (was_barred && member->cause == shortage.cause)
			return;
		mcg_member_bar(table, member, shortage.cause);
		if (!was_barred)
			mcg_member_report(table, member, shortage);
	} else if (was_barred) {
		mcg_member_admit(table, member);
		/* Without promotion it still gets the one chance that any join has. */
		member->fresh = !table->spill;
	} else {
		return;
	}
	mcg_group_mark_stale(table, member->group);
	mcg_card_changed(table->card);
}

void mcg_admission_review_addresses(struct mcg_table *table)
{
	struct mcg_member *member;

	list_for_each_entry(member, &table->guarded, guarded) {
		bool was_charged = member->charged;

		reconsider(table, member);
		if (was_charged && !member->charged)
			mcg_admission_after_leave(table, member->function, member->group);
	}
}

/* The host's address stays its own while its link is down, until it takes another. */
static void take_address(struct mcg_table *table, const struct mcg_member *member)
{
	struct mcg_interface *interface = mcg_interface_of(table, member->function, member->port);
	const u8 *mac = mcg_request_mac(&member->group->name);

	if (!mcg_is_vf(member->function))
		memcpy(interface->assigned, mac, ETH_ALEN);
	else if (!same_mac(interface->former, mac))
		eth_zero_addr(interface->former);
}

/* For a new member. If it is barred, returns false and says why. */
bool mcg_admission_decide(struct mcg_table *table, struct mcg_member *member,
			  struct mcg_shortage *shortage)
{
	if (is_barred(table, member, shortage))
		mcg_member_bar(table, member, shortage->cause);
	else
		mcg_member_admit(table, member);
	if (is_guarded(table, member))
		list_add_tail(&member->guarded, &table->guarded);
	if (member->kind == MCG_OWN_ADDRESS) {
		take_address(table, member);
		mcg_admission_review_addresses(table);
	}
	return !member->barred;
}

/* A VF goes on using its old address until it restarts. */
void mcg_admission_assign(struct mcg_table *table, u8 function, u8 port, const u8 *mac)
{
	struct mcg_interface *interface = mcg_interface_of(table, function, port);

	if (!memcmp(interface->assigned, mac, ETH_ALEN))
		return;
	if (uses(interface, interface->assigned))
		memcpy(interface->former, interface->assigned, ETH_ALEN);
	memcpy(interface->assigned, mac, ETH_ALEN);
	mcg_admission_review_addresses(table);
}

static void reconsider_in(struct mcg_table *table, u8 function, struct mcg_group *group)
{
	struct mcg_member *member;

	mcg_for_each_member(member, group) {
		if (member->function == function && !list_empty(&member->capped))
			reconsider(table, member);
	}
}

static bool is_at_its_groups(struct mcg_table *table, u8 function)
{
	u32 limit = READ_ONCE(table->card->vf_groups);

	return limit && table->holders[function].groups >= limit;
}

/* Oldest first. Unless @all, it ends once the VF may enter no further group. */
static void lift_caps(struct mcg_table *table, u8 function, bool all)
{
	struct list_head *capped = &table->holders[function].capped;
	struct mcg_member *member;
	LIST_HEAD(rest);

	list_splice_init(capped, &rest);
	while (!list_empty(&rest) && (all || !is_at_its_groups(table, function))) {
		member = list_first_entry(&rest, struct mcg_member, capped);
		list_move_tail(&member->capped, capped);
		reconsider_in(table, function, member->group);
	}
	list_splice_tail(&rest, capped);
}

void mcg_admission_after_leave(struct mcg_table *table, u8 function, struct mcg_group *group)
{
	if (list_empty(&table->holders[function].capped))
		return;
	reconsider_in(table, function, group);
	lift_caps(table, function, false);
}

void mcg_admission_review_caps(struct mcg_table *table)
{
	int function;

	for (function = 0; function < MLX4_MFUNC_MAX; function++)
		lift_caps(table, function, true);
}
