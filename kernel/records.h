/* SPDX-License-Identifier: GPL-2.0-only */
/* What the driver remembers of every join, whether or not the card holds it. */
#ifndef MCG_RECORDS_H
#define MCG_RECORDS_H

#include <linux/list.h>
#include <linux/rhashtable-types.h>

#include "request.h"

/* What a join is, which never changes. Free slots are dealt in this order. */
enum mcg_kind {
	/* A function has one of each of these two on a port, and is cut off without them. */
	MCG_OWN_ADDRESS,
	MCG_OWN_BROADCAST,
	/* Not mlx4_en's: verbs, IPoIB, raw QPs, ethtool, the firmware. */
	MCG_OTHER,
	/* mlx4_en's further unicast addresses. */
	MCG_SECONDARY,
	/* mlx4_en's multicast, which can be received without an entry. */
	MCG_MULTICAST,
};

/* A group is in one of these queues. */
enum mcg_standing {
	/* It has an entry, which gives way in this order. Its firmest member decides. */
	MCG_HOLDS_MULTICAST,
	MCG_HOLDS_VF_JOIN,
	MCG_HOLDS_SECONDARY,
	MCG_HOLDS_FAST,
	/* It has none, and gets one in this order. Its neediest member decides. */
	MCG_AWAITS_ADDRESS,
	MCG_AWAITS_OTHER,
	MCG_AWAITS_MULTICAST,
	MCG_AWAITS_NOTHING,
	/* It has no member. */
	MCG_IDLE,
	MCG_STANDINGS
};

struct mcg_group {
	/* Of this, only what names a group counts, and on Ethernet the port and the steering. */
	struct mcg_request name;
	struct rhash_head node;
	/* In the order of their kinds, and then of their arrival. */
	struct list_head members;
	enum mcg_standing standing;
	enum mcg_standing queue;
	struct list_head in_queue;
	/* Linked while the card may differ from what the members want. */
	struct list_head stale;
	/* Its entry is being given up. */
	bool yielding;
	bool high_water;
	u32 counted_size;

	/* The steering sets these. The size counts listeners too, and is zero without an entry. */
	u32 size;
	u32 index;
	/* Freeing its entry would make no room for any group but one with the same hash. */
	bool alone;
};

/* One QP's join, or one flow rule. */
struct mcg_member {
	struct mcg_group *group;
	struct list_head in_group;
	struct mcg_qp *qp;
	struct list_head in_qp;
	/* NULL for MCG_OTHER. */
	struct mcg_receiver *receiver;
	/* Linked while a limit bars it; and while it is a VF's join of a unicast address. */
	struct list_head capped;
	struct list_head guarded;
	u32 id;
	enum mcg_kind kind;
	/* Why it is barred, or last found no room. */
	enum mlx4_mcg_cause cause;
	u8 function;
	u8 port;
	u8 block_loopback : 1;
	u8 outranks : 1;

	/* The card holds it. The steering sets this, and may use the next as it likes. */
	u8 seated : 1;
	u8 chosen : 1;
	/* It has yet to be offered to the card. */
	u8 fresh : 1;
	/* A limit or the isolation keeps it off the card. */
	u8 barred : 1;
	/* Its slot is being given up. */
	u8 yielding : 1;
	/* It has left, and its record goes once the card has let go of it. */
	u8 gone : 1;

	/* What the counts hold of it. */
	u8 charged : 1;
	u8 was_seated : 1;
	u8 waiting : 1;
	u8 entryless : 1;
};

/* A QP that may get frames of one port without a slot for them. The arrays are by steering. */
struct mcg_receiver {
	struct mcg_qp *qp;
	struct list_head node;
	u8 function;
	u8 port;
	u32 members;
	/* Its joins that need the default entry. */
	u32 entryless[MLX4_NUM_STEERS];
	bool promiscuous[MLX4_NUM_STEERS];
	/* It has been dealt a slot in the default entry. */
	bool dealt[MLX4_NUM_STEERS];

	/* The steering sets the first, and may use the second as it likes. */
	bool in_default[MLX4_NUM_STEERS];
	u64 handle[MLX4_NUM_STEERS];
};

struct mcg_qp {
	u32 qpn;
	u8 function;
	struct list_head members;
	struct mcg_receiver *receivers[MLX4_MAX_PORTS];
};

/* A function's mlx4_en on one port. An address that is all zeros is none. */
struct mcg_interface {
	struct mcg_member *address;
	struct mcg_member *broadcast;
	/* The QP that last joined either. */
	u32 qpn;
	u32 secondaries;
	/* The host's own address, or the one that the host has assigned to the VF. */
	u8 assigned[ETH_ALEN];
	/* Assigned to the VF before that, and still in use. */
	u8 former[ETH_ALEN];
};

/* What the host, or one of its VFs, holds. */
struct mcg_holder {
	u32 groups;
	u32 memberships;
	u32 waiting;
	u32 receivers;
	/* Its joins that a limit bars, oldest first. */
	struct list_head capped;
	struct mcg_interface interfaces[MLX4_MAX_PORTS];
};

static inline bool mcg_member_is_own(const struct mcg_member *member)
{
	return member->kind <= MCG_OWN_BROADCAST;
}

static inline struct mcg_request mcg_member_request(const struct mcg_member *member)
{
	struct mcg_request request = member->group->name;

	request.qpn = member->qp->qpn;
	request.port = member->port;
	request.function = member->function;
	request.from_interface = member->kind != MCG_OTHER;
	return request;
}

#endif /* MCG_RECORDS_H */
