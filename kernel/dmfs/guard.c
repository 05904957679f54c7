// SPDX-License-Identifier: GPL-2.0-only
/* The checks on a flow rule that a VF has written. */
#include <linux/mlx4/cmd.h>

#include "dmfs/guard.h"
#include "dmfs/match.h"

#define CONTROL_BYTES	sizeof(struct mlx4_net_trans_rule_hw_ctrl)
/*
 * The resource tracker walks a rule in steps of the largest header's size, whatever it
 * holds. It adds up a byte from each step as a length in words, and copies that much. The
 * first is a true length, and three more cannot take the sum past the mailbox.
 */
#define HEADER_ROOM	(4 * sizeof(struct _rule_hw))

static_assert(CONTROL_BYTES + sizeof(struct _rule_hw) + 3 * U8_MAX * 4 <= MLX4_MAILBOX_SIZE);

static bool is_kind(const struct _rule_hw *header, enum mlx4_net_trans_rule_id id)
{
	return be16_to_cpu(header->id) == __sw_id_hw[id];
}

/* Whether the stock code can safely walk it. Clears whatever follows the rule in the mailbox. */
bool mcg_guard_bound(void *mailbox, u32 words)
{
	const struct _rule_hw *header = mailbox + CONTROL_BYTES;
	size_t room = CONTROL_BYTES + HEADER_ROOM, bytes, at, known;

	/* The resource tracker puts an Ethernet header in front of any other. */
	if (!is_kind(header, MLX4_NET_TRANS_RULE_ID_ETH) &&
	    !is_kind(header, MLX4_NET_TRANS_RULE_ID_IB))
		room -= sizeof(header->eth);
	if (words > room / sizeof(u32))
		return false;
	bytes = words * sizeof(u32);
	for (at = CONTROL_BYTES; at < bytes; at += header->size * sizeof(u32)) {
		header = mailbox + at;
		known = mcg_match_header_bytes(header);
		if (!header->size || (known && header->size * sizeof(u32) != known))
			return false;
	}
	if (at != bytes)
		return false;
	memset(mailbox + bytes, 0, MLX4_MAILBOX_SIZE - bytes);
	return true;
}

static bool is_whole(const void *mask, size_t bytes)
{
	return !memchr_inv(mask, 0xff, bytes);
}

static bool confine_ethernet(struct mlx4_net_trans_rule_hw_ctrl *control,
			     const struct mlx4_net_trans_rule_hw_eth *eth)
{
	bool takes_broadcast = true;
	int at;

	for (at = 0; at < ETH_ALEN; at++)
		takes_broadcast &= !(eth->dst_mac_msk[at] & ~eth->dst_mac[at]);
	/* With a priority of its own it would take broadcasts away from every other function. */
	if (takes_broadcast && be16_to_cpu(control->prio) < MLX4_DOMAIN_NIC)
		control->prio = cpu_to_be16(MLX4_DOMAIN_NIC);
	return is_whole(eth->dst_mac_msk, ETH_ALEN) || eth->dst_mac[0] & eth->dst_mac_msk[0] & 1;
}

/* Verbs also takes an IPv4 group that is mapped into IPv6 for multicast. */
static bool names_only_multicast(const struct mlx4_net_trans_rule_hw_ib *ib)
{
	static const u8 mapped[12] = { [10] = 0xff, [11] = 0xff };

	return (ib->dst_gid[0] & ib->dst_gid_msk[0]) == 0xff ||
	       (is_whole(ib->dst_gid_msk, MCG_GID_BYTES) &&
		!memcmp(ib->dst_gid, mapped, sizeof(mapped)) && ib->dst_gid[12] >> 4 == 0xe);
}

static bool names_its_own_qp(const struct mlx4_net_trans_rule_hw_ctrl *control,
			     const struct mlx4_net_trans_rule_hw_ib *ib)
{
	return !((~be32_to_cpu(ib->qpn_mask) | be32_to_cpu(ib->l3_qpn ^ control->qpn)) &
		 MGM_QPN_MASK);
}

/*
 * Whether the rule can match only multicast, one unicast address or its own QP, and may
 * lower its priority. Further headers only narrow a rule. Whose address it is, the table
 * decides, since that can change.
 */
bool mcg_guard_confine(struct mlx4_net_trans_rule_hw_ctrl *control, u32 bytes)
{
	const struct _rule_hw *first = (const struct _rule_hw *)(control + 1);

	if ((control->type != MLX4_MCG_RULE_REGULAR &&
	     control->type != MLX4_MCG_RULE_MULTICAST_DEFAULT) ||
	    control->flags & MCG_RULE_EXCLUSIVE || control->funcid || control->vep)
		return false;
	if (bytes >= CONTROL_BYTES + sizeof(first->eth) &&
	    is_kind(first, MLX4_NET_TRANS_RULE_ID_ETH))
		return confine_ethernet(control, &first->eth);
	return bytes >= CONTROL_BYTES + sizeof(first->ib) &&
	       is_kind(first, MLX4_NET_TRANS_RULE_ID_IB) &&
	       (names_only_multicast(&first->ib) || names_its_own_qp(control, &first->ib));
}
