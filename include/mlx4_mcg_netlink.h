/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The "mlx4_mcg" generic netlink family: a read-only view of each card's
 * multicast group table. It exists while the module is loaded, in the initial
 * network namespace.
 *
 * All commands share one set of attributes, in host byte order. What the driver
 * does not know it leaves out: an absent attribute never means zero. Numbers
 * are never reused, so ignore attributes, commands and values that are new to
 * you.
 *
 * MLX4_MCG_CMD_GET_TABLE
 *	With DEVICE, the summary of that card; with NLM_F_DUMP, of every card.
 *	  always:		DEVICE
 *	  if set:		ASKED_LOG_SIZE, ASKED_LOG_NUM
 *	  while the card is up:	STEERING, and what is known of ENTRY_SIZE to
 *				MAX_GROUPS, and LIMITED_BY
 *	  while the driver runs the table, so neither in DMFS nor on a VF:
 *				HEADS to CACHE_MISMATCHES, SPILLED and DEAF
 *	  while the card is up, but not on a VF:
 *				an ETHERNET_PORT for each such port. It nests
 *				PORT, MACS to VLANS_MAX, and unless the steering
 *				is A0 the two LISTENERS and FILTER_BYPASSED.
 *	  in DMFS, but not on a VF:
 *				FULLEST to REFUSED_CORRUPT, SPILLED, DEAF,
 *				GROUPS, MEMBERSHIPS and MISSED
 *	  on a host with VFs:	VFS; outside DMFS also VF_GROUPS to
 *				REFUSED_HOST_RESERVE
 *
 * MLX4_MCG_CMD_GET_GROUPS
 *	NLM_F_DUMP only, with DEVICE. One message for each group, in table order:
 *	INDEX, GID, PROTOCOL, MEMBER_COUNT, PORT if known, UNICAST if so, and for
 *	a caller with CAP_NET_ADMIN, MEMBERS. A message can exceed 4 KiB.
 *	Joins go on between any two groups. Each message is true in itself, but if
 *	the table changed during the pass, some message or the final NLMSG_DONE
 *	carries NLM_F_DUMP_INTR, and a group may be missing or appear twice.
 *	On a host with VFs, MEMBER_FUNCTIONS comes with MEMBERS.
 *	In DMFS a group is what some rules match, and each rule is a member. INDEX
 *	is the driver's own number, and MEMBER_PRIORITIES comes with MEMBERS. Unless
 *	the rules match just one whole address there is a MATCH, and GID holds only
 *	the part of the destination address that they name.
 *
 * MLX4_MCG_CMD_GET_WAITING
 *	NLM_F_DUMP only, with DEVICE. One message for each QP that joined an
 *	Ethernet address and has no slot in the table: GID, PROTOCOL, PORT,
 *	UNICAST if so, STATE, FUNCTION on a host with VFs, and for a caller with
 *	CAP_NET_ADMIN, QPN. A deaf QP's group is also among GET_GROUPS if it has
 *	an entry, which is full. NLM_F_DUMP_INTR is as above. A module that knows
 *	this command has SPILLED in its summary.
 *
 * MLX4_MCG_CMD_GET_FUNCTIONS
 *	NLM_F_DUMP only, with DEVICE. If the summary has VFS, one message for the
 *	host and one for each VF: FUNCTION, PORTS, GROUPS, MEMBERSHIPS, REFUSED and
 *	PROMISC_DENIED. Joins that wait for a slot are counted too.
 *
 * MLX4_MCG_CMD_GET_REFUSALS
 *	NLM_F_DUMP only, with DEVICE. The last refusals since the probe, newest
 *	first. Each has what its event has, but for DEVICE, SPILLED and DEAF, and also
 *	TIME and REFUSED, since repeats share a message. PID and COMM are there if a
 *	process on this host asked. They and QPN need CAP_NET_ADMIN.
 *
 * Errors: EINVAL for a malformed request, ENODEV for an unknown DEVICE; from
 * GET_GROUPS and GET_WAITING also EOPNOTSUPP on a VF, EAGAIN while the card is
 * down, and whatever a read of the card returns.
 *
 * Events go to the multicast group "events", which needs CAP_NET_ADMIN. Each
 * has DEVICE, GID, PROTOCOL and QPN of the attach behind it, PORT if known,
 * UNICAST and MATCH if so, FUNCTION on a host with VFs, and USED and CAPACITY of
 * what SCOPE names. A refusal has its CAUSE, and in DMFS INFERRED. If it left the
 * QP waiting it also has its STATE, and the card's SPILLED and DEAF after it.
 *
 * MLX4_MCG_CMD_GROUP_FULL	An attach was refused: no slot in the group.
 * MLX4_MCG_CMD_TABLE_FULL	An attach was refused: no overflow entry, or
 *				none that a VF may take.
 * MLX4_MCG_CMD_VF_LIMIT	An attach was refused: the VF is at the limit
 *				that CAUSE names, which is CAPACITY.
 * MLX4_MCG_CMD_HIGH_WATER	An attach took a group, or the overflow entries,
 *				to MLX4_MCG_HIGH_WATER_PERCENT. It is sent again
 *				only after a fall below MLX4_MCG_LOW_WATER_PERCENT.
 */
#ifndef MLX4_MCG_NETLINK_H
#define MLX4_MCG_NETLINK_H

#define MLX4_MCG_GENL_NAME		"mlx4_mcg"
#define MLX4_MCG_GENL_VERSION		1
#define MLX4_MCG_GENL_EVENTS		"events"

#define MLX4_MCG_HIGH_WATER_PERCENT	90
#define MLX4_MCG_LOW_WATER_PERCENT	80

enum mlx4_mcg_cmd {
	MLX4_MCG_CMD_UNSPEC,
	MLX4_MCG_CMD_GET_TABLE,
	MLX4_MCG_CMD_GET_GROUPS,
	MLX4_MCG_CMD_GROUP_FULL,
	MLX4_MCG_CMD_TABLE_FULL,
	MLX4_MCG_CMD_HIGH_WATER,
	MLX4_MCG_CMD_GET_WAITING,
	MLX4_MCG_CMD_GET_FUNCTIONS,
	MLX4_MCG_CMD_GET_REFUSALS,
	MLX4_MCG_CMD_VF_LIMIT,
};

enum mlx4_mcg_attr {
	MLX4_MCG_A_UNSPEC,
	MLX4_MCG_A_PAD,
	MLX4_MCG_A_DEVICE,		/* string: PCI address, "0000:01:00.0" */

	MLX4_MCG_A_ASKED_LOG_SIZE,	/* u32: log_mcg_size, as of the last reload */
	MLX4_MCG_A_ASKED_LOG_NUM,	/* u32: log_num_mcg, likewise */
	MLX4_MCG_A_STEERING,		/* u32: enum mlx4_mcg_steering */
	MLX4_MCG_A_ENTRY_SIZE,		/* u32: bytes */
	MLX4_MCG_A_QPS_PER_GROUP,	/* u32 */
	MLX4_MCG_A_ENTRIES,		/* u32 */
	MLX4_MCG_A_ICM_BYTES,		/* u64 */
	MLX4_MCG_A_MAX_QPS_PER_GROUP,	/* u32: the firmware's max_qp_per_mcg */
	MLX4_MCG_A_MAX_GROUPS,		/* u32: the firmware's max_mcgs */
	MLX4_MCG_A_LIMITED_BY,		/* u32: bits of enum mlx4_mcg_limited_by */

	MLX4_MCG_A_HEADS,		/* u32: entries that the hash addresses */
	MLX4_MCG_A_HEADS_USED,		/* u32 */
	MLX4_MCG_A_OVERFLOW,		/* u32: entries for groups that collide */
	MLX4_MCG_A_OVERFLOW_USED,	/* u32: the table is full when all are */
	MLX4_MCG_A_FULLEST,		/* u32: members of the fullest group */
	MLX4_MCG_A_FULLEST_PEAK,	/* u32: its maximum since the card came up */

	/* These u64 counters run from probe on, across reloads. */
	MLX4_MCG_A_ATTACHES,		/* successful ones */
	MLX4_MCG_A_DETACHES,
	MLX4_MCG_A_REFUSED_GROUP_FULL,
	MLX4_MCG_A_REFUSED_TABLE_FULL,
	MLX4_MCG_A_REFUSED_FIRMWARE,	/* a command failed */
	MLX4_MCG_A_REFUSED_CORRUPT,	/* the card gave an impossible count or link */

	MLX4_MCG_A_CACHE_STATE,		/* u32: enum mlx4_mcg_cache_state */
	MLX4_MCG_A_CACHE_BYTES,		/* u64: held for entries and hash answers */
	MLX4_MCG_A_CACHE_HITS,		/* u64, like the next three since the card came up */
	MLX4_MCG_A_CACHE_MISSES,
	MLX4_MCG_A_CACHE_CHECKS,	/* hits that were compared with the card */
	MLX4_MCG_A_CACHE_MISMATCHES,

	MLX4_MCG_A_INDEX,		/* u32: the entry's place in the table */
	MLX4_MCG_A_GID,			/* 16 bytes; on Ethernet the last 6 are a MAC */
	MLX4_MCG_A_PROTOCOL,		/* u32: enum mlx4_mcg_protocol */
	/*
	 * u32, from 1. Both ports share an InfiniBand group's entry, so it is
	 * left out once both have joined. Under SR-IOV the host learns a QP's
	 * port only when the QP becomes ready to receive.
	 */
	MLX4_MCG_A_PORT,
	MLX4_MCG_A_UNICAST,		/* flag: steers an Ethernet unicast address */
	MLX4_MCG_A_MEMBER_COUNT,	/* u32, promiscuous QPs included */
	MLX4_MCG_A_MEMBERS,		/* array of u32: QP numbers */

	MLX4_MCG_A_QPN,			/* u32 */
	MLX4_MCG_A_SCOPE,		/* u32: enum mlx4_mcg_scope */
	MLX4_MCG_A_USED,		/* u32 */
	MLX4_MCG_A_CAPACITY,		/* u32 */

	MLX4_MCG_A_STATE,		/* u32: enum mlx4_mcg_state */
	MLX4_MCG_A_SPILLED,		/* u32: joins that are in that state now */
	MLX4_MCG_A_DEAF,		/* u32: likewise */

	MLX4_MCG_A_ETHERNET_PORT,	/* nest, repeated */
	MLX4_MCG_A_MACS,		/* u32: unicast addresses registered */
	MLX4_MCG_A_MACS_MAX,		/* u32 */
	MLX4_MCG_A_VLANS,		/* u32: VLANs registered */
	MLX4_MCG_A_VLANS_MAX,		/* u32 */
	MLX4_MCG_A_MULTICAST_LISTENERS,	/* u32: QPs that asked for all multicast */
	MLX4_MCG_A_UNICAST_LISTENERS,	/* u32: QPs that were granted all unicast */
	MLX4_MCG_A_FILTER_BYPASSED,	/* flag: too many addresses for the multicast filter */

	MLX4_MCG_A_FUNCTION,		/* u32: 0 is the host, and n + 1 is VF n */
	MLX4_MCG_A_MEMBER_FUNCTIONS,	/* array of u8, beside MEMBERS */
	MLX4_MCG_A_VFS,			/* u32: VFs enabled */
	MLX4_MCG_A_VF_GROUPS,		/* u32: mcg_vf_groups; 0 is no limit */
	MLX4_MCG_A_VF_QPS,		/* u32: mcg_vf_qps; likewise */
	MLX4_MCG_A_HOST_RESERVE,	/* u32: the last overflow entries, which no VF gets */
	MLX4_MCG_A_REFUSED_VF_GROUPS,	/* u64 */
	MLX4_MCG_A_REFUSED_VF_QPS,	/* u64 */
	MLX4_MCG_A_REFUSED_HOST_RESERVE, /* u64 */
	MLX4_MCG_A_PORTS,		/* u32: the function's ports; bit 0 is port 1 */
	MLX4_MCG_A_GROUPS,		/* u32 */
	MLX4_MCG_A_MEMBERSHIPS,		/* u32: in DMFS, rules */
	MLX4_MCG_A_REFUSED,		/* u64: for any cause */
	MLX4_MCG_A_PROMISC_DENIED,	/* u32: ports on which it wants all unicast, in vain */

	MLX4_MCG_A_CAUSE,		/* u32: enum mlx4_mcg_cause */
	MLX4_MCG_A_TIME,		/* u64: of the last repeat, in ns of CLOCK_REALTIME */
	MLX4_MCG_A_PID,			/* u32: in the initial PID namespace */
	MLX4_MCG_A_COMM,		/* string: chosen by the process, and any bytes */

	MLX4_MCG_A_MATCH,		/* nest of enum mlx4_mcg_match_attr */
	MLX4_MCG_A_MEMBER_PRIORITIES,	/* array of u16, beside MEMBERS; the lowest wins */
	MLX4_MCG_A_INFERRED,		/* flag: CAUSE comes from the driver's count */
	MLX4_MCG_A_MISSED,		/* u32: rules in force that no record could be made of */

	__MLX4_MCG_A_COUNT,
	MLX4_MCG_A_MAX = __MLX4_MCG_A_COUNT - 1
};

/* In MEMBER_FUNCTIONS, for a QP that no longer exists. */
#define MLX4_MCG_FUNCTION_UNKNOWN	0xff

/*
 * What a flow rule matches, from the outermost header inwards. A field holds its
 * value and then its mask, both in network byte order, and is left out if the
 * mask is zero.
 */
enum mlx4_mcg_match_attr {
	MLX4_MCG_M_UNSPEC,
	MLX4_MCG_M_RULE_TYPE,		/* u32: enum mlx4_mcg_rule_type, unless regular */
	MLX4_MCG_M_DST_MAC,
	MLX4_MCG_M_SRC_MAC,
	MLX4_MCG_M_ETHER_TYPE,
	MLX4_MCG_M_VLAN,		/* the whole tag, with its priority bits */
	MLX4_MCG_M_DST_GID,
	MLX4_MCG_M_DST_QPN,
	MLX4_MCG_M_IPV4,		/* flag: the packet has this header */
	MLX4_MCG_M_DST_IP,
	MLX4_MCG_M_SRC_IP,
	MLX4_MCG_M_TCP,			/* flag */
	MLX4_MCG_M_UDP,			/* flag */
	MLX4_MCG_M_DST_PORT,
	MLX4_MCG_M_SRC_PORT,
	MLX4_MCG_M_VXLAN,		/* flag */
	MLX4_MCG_M_VNI,
	MLX4_MCG_M_MORE,		/* flag: the rule goes on in a way that is not described */
};

/* The card's own numbering. */
enum mlx4_mcg_rule_type {
	MLX4_MCG_RULE_REGULAR,
	MLX4_MCG_RULE_ALL_DEFAULT,	/* what no other rule takes */
	MLX4_MCG_RULE_UNICAST_DEFAULT,
	MLX4_MCG_RULE_MULTICAST_DEFAULT,
	MLX4_MCG_RULE_MIRROR_RECEIVED,
	MLX4_MCG_RULE_MIRROR_SENT,
	MLX4_MCG_RULE_UNICAST_SNIFFER,
	MLX4_MCG_RULE_MULTICAST_SNIFFER,
};

enum mlx4_mcg_cause {
	MLX4_MCG_CAUSE_GROUP_FULL,
	MLX4_MCG_CAUSE_TABLE_FULL,
	MLX4_MCG_CAUSE_FIRMWARE,
	MLX4_MCG_CAUSE_CORRUPT,
	MLX4_MCG_CAUSE_VF_GROUPS,
	MLX4_MCG_CAUSE_VF_QPS,
	MLX4_MCG_CAUSE_HOST_RESERVE,
};

enum mlx4_mcg_steering {
	MLX4_MCG_STEERING_A0,
	MLX4_MCG_STEERING_B0,
	MLX4_MCG_STEERING_DMFS,
};

/* Why the table in force is not the one asked for. */
enum mlx4_mcg_limited_by {
	MLX4_MCG_LIMITED_BY_MAX_QPS	= 1 << 0,
	MLX4_MCG_LIMITED_BY_MAX_GROUPS	= 1 << 1,
	MLX4_MCG_LIMITED_BY_MEMORY	= 1 << 2,
	MLX4_MCG_LIMITED_BY_REFUSAL	= 1 << 3,	/* of the mapping or INIT_HCA */
	MLX4_MCG_LIMITED_BY_KDUMP	= 1 << 4,
	MLX4_MCG_LIMITED_BY_DMFS	= 1 << 5,
	MLX4_MCG_LIMITED_BY_VF		= 1 << 6,
};

enum mlx4_mcg_cache_state {
	MLX4_MCG_CACHE_OFF,
	MLX4_MCG_CACHE_ON,
	MLX4_MCG_CACHE_DISTRUSTED,	/* it disagreed with the card and turned itself off */
};

/* The card's own numbering. Verbs uses IB_IPV6, on RoCE too; mlx4_en uses ETH. */
enum mlx4_mcg_protocol {
	MLX4_MCG_PROTOCOL_IB_IPV6,
	MLX4_MCG_PROTOCOL_ETH,
	MLX4_MCG_PROTOCOL_IB_IPV4,
	MLX4_MCG_PROTOCOL_FCOE,
};

enum mlx4_mcg_scope {
	MLX4_MCG_SCOPE_GROUP,		/* the group's slots */
	MLX4_MCG_SCOPE_TABLE,		/* the overflow entries; in DMFS, all entries */
};

/* What has become of a join. */
enum mlx4_mcg_state {
	MLX4_MCG_STATE_IN_TABLE,
	MLX4_MCG_STATE_SPILLED,		/* no entry: received through the port's default one */
	MLX4_MCG_STATE_DEAF,		/* no slot: not received until one is free */
};

#endif /* MLX4_MCG_NETLINK_H */
