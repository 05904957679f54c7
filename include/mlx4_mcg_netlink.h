/* SPDX-License-Identifier: GPL-2.0-only */
/* Do not edit: "make netlink-header" makes it from Documentation/netlink/specs/. */
/*
 * The "mlx4_mcg" generic netlink family is a read-only view of each card's multicast group table.
 * It exists while the module is loaded, in the initial network namespace.
 *
 * All commands share one set of attributes, in host byte order. What the driver does not know it
 * leaves out, so an absent attribute never means zero. Numbers are never reused, so ignore
 * attributes, commands and values that are new to you. No request sends a command to the card.
 *
 * Joins go on during a dump. Each message is true in itself, but if the table changed during a dump
 * of groups or of waiting joins, some message or the final NLMSG_DONE carries NLM_F_DUMP_INTR, and
 * an item may be missing or appear twice. A dump for a caller without CAP_NET_ADMIN does not keep
 * the module loaded, and ends with ENODEV if the module is removed.
 *
 * A malformed request gets EINVAL, and an unknown DEVICE gets ENODEV. GET_GROUPS and GET_WAITING
 * give EOPNOTSUPP on a VF, and EAGAIN while the card is down.
 *
 * Events go to the multicast group "events", which needs CAP_NET_ADMIN. Each has DEVICE, GID,
 * PROTOCOL and QPN of the attach behind it, PORT if known, UNICAST and MATCH if so, FUNCTION on a
 * host with VFs, and USED and CAPACITY of what SCOPE names. A refusal has its CAUSE, and in DMFS
 * INFERRED. If it left the QP waiting it also has its STATE, and the card's SPILLED and DEAF.
 *
 * MLX4_MCG_CMD_GET_TABLE
 *	With DEVICE, the summary of that card; with NLM_F_DUMP, of every card. It has DEVICE,
 *	RESETS, and ASKED_LOG_SIZE and ASKED_LOG_NUM if they are set. While the card is up it has
 *	STEERING, UP_SINCE, LIMITED_BY and what is known of ENTRY_SIZE to MAX_GROUPS.
 *
 *	Unless it is a VF's it also has FULLEST to REFUSED_CORRUPT, GROUPS_PEAK, SPILL, SPILLED,
 *	DEAF and an ETHERNET_PORT for each such port. That nests PORT, MACS to VLANS_MAX, and unless
 *	the steering is A0 the two LISTENERS and FILTER_BYPASSED. In DMFS there are GROUPS,
 *	MEMBERSHIPS and MISSED, and otherwise HEADS to OVERFLOW_USED and CACHE_STATE to
 *	CACHE_MISMATCHES.
 *
 *	A host with VFs has VFS, VF_ISOLATION, REFUSED_HOST_RESERVE and REFUSED_FOREIGN_ADDRESS, and
 *	outside DMFS also VF_GROUPS to REFUSED_VF_QPS.
 *
 * MLX4_MCG_CMD_GET_GROUPS
 *	NLM_F_DUMP only, with DEVICE. One message for each group, in table order: INDEX, GID,
 *	PROTOCOL, MEMBER_COUNT, PORT if known, UNICAST if so, and for a caller with CAP_NET_ADMIN,
 *	MEMBERS. On a host with VFs, MEMBER_FUNCTIONS comes with MEMBERS. A message can exceed 4
 *	KiB.
 *
 *	In DMFS a group is what some rules match, and each rule is a member. INDEX is the driver's
 *	own number, and MEMBER_PRIORITIES comes with MEMBERS. Unless the rules match just one whole
 *	address there is a MATCH, and GID holds only the part of the destination that they name.
 *
 * MLX4_MCG_CMD_GROUP_FULL
 *	An attach was refused, because the group has no free slot.
 *
 * MLX4_MCG_CMD_TABLE_FULL
 *	An attach was refused or lost its entry, because the table has no overflow entry that it may
 *	take.
 *
 * MLX4_MCG_CMD_HIGH_WATER
 *	An attach took a group, or the overflow entries, to MLX4_MCG_HIGH_WATER_PERCENT. It is sent
 *	again only after a fall below MLX4_MCG_LOW_WATER_PERCENT.
 *
 * MLX4_MCG_CMD_GET_WAITING
 *	NLM_F_DUMP only, with DEVICE. One message for each join that has no slot in the table: GID,
 *	PROTOCOL, STATE, CAUSE, PORT if known, UNICAST and MATCH if so, FUNCTION on a host with VFs,
 *	and for a caller with CAP_NET_ADMIN, QPN. Its group is also among GET_GROUPS if it has an
 *	entry.
 *
 * MLX4_MCG_CMD_GET_FUNCTIONS
 *	NLM_F_DUMP only, with DEVICE. If the summary has VFS, one message for the host and one for
 *	each VF: FUNCTION, PORTS, GROUPS, MEMBERSHIPS, REFUSED and PROMISC_DENIED. Joins that wait
 *	for room are counted too, but not those that a limit or the isolation holds back.
 *
 * MLX4_MCG_CMD_GET_REFUSALS
 *	NLM_F_DUMP only, with DEVICE. The last refusals since the probe, newest first. Spills never
 *	push the others out. Each has what its event has, but for DEVICE, SPILLED and DEAF, and also
 *	TIME and REFUSED, since repeats share a message. PID and COMM are there if a process on this
 *	host asked. They and QPN need CAP_NET_ADMIN.
 *
 * MLX4_MCG_CMD_VF_LIMIT
 *	An attach was refused, because the VF is at the limit that CAUSE names, which is CAPACITY.
 *
 * MLX4_MCG_CMD_FOREIGN_ADDRESS
 *	A VF's attach was refused or withdrawn, because it would bring the VF another function's
 *	traffic. There is no SCOPE.
 */
#ifndef MLX4_MCG_NETLINK_H
#define MLX4_MCG_NETLINK_H

#define MLX4_MCG_GENL_NAME "mlx4_mcg"
#define MLX4_MCG_GENL_VERSION 1
#define MLX4_MCG_GENL_EVENTS "events"

#define MLX4_MCG_HIGH_WATER_PERCENT 90

#define MLX4_MCG_LOW_WATER_PERCENT 80

/* In MEMBER_FUNCTIONS, for a QP that no longer exists. */
#define MLX4_MCG_FUNCTION_UNKNOWN 255

enum mlx4_mcg_steering {
	MLX4_MCG_STEERING_A0,
	MLX4_MCG_STEERING_B0,
	MLX4_MCG_STEERING_DMFS,
};

/* Why the table in force is not the one asked for. */
enum mlx4_mcg_limited_by {
	MLX4_MCG_LIMITED_BY_MAX_QPS = 1 << 0,
	MLX4_MCG_LIMITED_BY_MAX_GROUPS = 1 << 1,
	MLX4_MCG_LIMITED_BY_MEMORY = 1 << 2,
	/* Of the mapping or of INIT_HCA. */
	MLX4_MCG_LIMITED_BY_REFUSAL = 1 << 3,
	MLX4_MCG_LIMITED_BY_KDUMP = 1 << 4,
	MLX4_MCG_LIMITED_BY_DMFS = 1 << 5,
	MLX4_MCG_LIMITED_BY_VF = 1 << 6,
};

enum mlx4_mcg_cache_state {
	MLX4_MCG_CACHE_OFF,
	MLX4_MCG_CACHE_ON,
	/* It disagreed with the card and turned itself off. */
	MLX4_MCG_CACHE_DISTRUSTED,
};

/* The card's own numbering. Verbs uses IB_IPV6, on RoCE too, and mlx4_en uses ETH. */
enum mlx4_mcg_protocol {
	MLX4_MCG_PROTOCOL_IB_IPV6,
	MLX4_MCG_PROTOCOL_ETH,
	MLX4_MCG_PROTOCOL_IB_IPV4,
	MLX4_MCG_PROTOCOL_FCOE,
};

enum mlx4_mcg_scope {
	/* The group's slots. */
	MLX4_MCG_SCOPE_GROUP,
	/* The overflow entries, or in DMFS all entries. */
	MLX4_MCG_SCOPE_TABLE,
};

/* What has become of a join. */
enum mlx4_mcg_state {
	MLX4_MCG_STATE_IN_TABLE,
	/* It has no entry, and is received through the default one. */
	MLX4_MCG_STATE_SPILLED,
	/* It is not received. */
	MLX4_MCG_STATE_DEAF,
};

enum mlx4_mcg_cause {
	MLX4_MCG_CAUSE_GROUP_FULL,
	MLX4_MCG_CAUSE_TABLE_FULL,
	MLX4_MCG_CAUSE_FIRMWARE,
	MLX4_MCG_CAUSE_CORRUPT,
	MLX4_MCG_CAUSE_VF_GROUPS,
	MLX4_MCG_CAUSE_VF_QPS,
	MLX4_MCG_CAUSE_HOST_RESERVE,
	MLX4_MCG_CAUSE_FOREIGN_ADDRESS,
};

/* The card's own numbering. A default rule gets what no other rule takes. */
enum mlx4_mcg_rule_type {
	MLX4_MCG_RULE_REGULAR,
	MLX4_MCG_RULE_ALL_DEFAULT,
	MLX4_MCG_RULE_UNICAST_DEFAULT,
	MLX4_MCG_RULE_MULTICAST_DEFAULT,
	MLX4_MCG_RULE_MIRROR_RECEIVED,
	MLX4_MCG_RULE_MIRROR_SENT,
	MLX4_MCG_RULE_UNICAST_SNIFFER,
	MLX4_MCG_RULE_MULTICAST_SNIFFER,
};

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
	MLX4_MCG_CMD_FOREIGN_ADDRESS,
};

enum mlx4_mcg_attr {
	MLX4_MCG_A_UNSPEC,
	/* pad */
	MLX4_MCG_A_PAD,
	/* string: The card's PCI address, such as 0000:01:00.0. */
	MLX4_MCG_A_DEVICE,
	/* u32: log_mcg_size, as of the last reload. */
	MLX4_MCG_A_ASKED_LOG_SIZE,
	/* u32: log_num_mcg, as of the last reload. */
	MLX4_MCG_A_ASKED_LOG_NUM,
	/* u32, enum mlx4_mcg_steering */
	MLX4_MCG_A_STEERING,
	/* u32: Bytes in an entry. */
	MLX4_MCG_A_ENTRY_SIZE,
	/* u32: QPs that a group holds. */
	MLX4_MCG_A_QPS_PER_GROUP,
	/* u32: Entries in the table. */
	MLX4_MCG_A_ENTRIES,
	/* u64: Host memory that the table takes. */
	MLX4_MCG_A_ICM_BYTES,
	/* u32: The firmware's max_qp_per_mcg. */
	MLX4_MCG_A_MAX_QPS_PER_GROUP,
	/* u32: The firmware's max_mcgs. */
	MLX4_MCG_A_MAX_GROUPS,
	/* u32, enum mlx4_mcg_limited_by */
	MLX4_MCG_A_LIMITED_BY,
	/* u32: Entries that the hash addresses. */
	MLX4_MCG_A_HEADS,
	/* u32 */
	MLX4_MCG_A_HEADS_USED,
	/* u32: Entries for groups that collide. */
	MLX4_MCG_A_OVERFLOW,
	/* u32: The table is full when all overflow entries are in use. */
	MLX4_MCG_A_OVERFLOW_USED,
	/* u32: Members of the fullest group. */
	MLX4_MCG_A_FULLEST,
	/* u32: Its maximum since the card came up. */
	MLX4_MCG_A_FULLEST_PEAK,
	/* u64: Successful attaches. The counters run from probe on, across reloads. */
	MLX4_MCG_A_ATTACHES,
	/* u64 */
	MLX4_MCG_A_DETACHES,
	/* u64 */
	MLX4_MCG_A_REFUSED_GROUP_FULL,
	/* u64 */
	MLX4_MCG_A_REFUSED_TABLE_FULL,
	/* u64: Attaches for which a command failed. */
	MLX4_MCG_A_REFUSED_FIRMWARE,
	/* u64: Attaches for which the card gave an impossible count or link. */
	MLX4_MCG_A_REFUSED_CORRUPT,
	/* u32, enum mlx4_mcg_cache_state */
	MLX4_MCG_A_CACHE_STATE,
	/* u64: While the cache is on, what the records of the groups take. */
	MLX4_MCG_A_CACHE_BYTES,
	/* u64: Reads that the cache could answer. The cache counts from when the card came up. */
	MLX4_MCG_A_CACHE_HITS,
	/* u64: Groups whose hash it had to ask for. */
	MLX4_MCG_A_CACHE_MISSES,
	/* u64: Hits that were compared with the card. */
	MLX4_MCG_A_CACHE_CHECKS,
	/* u64 */
	MLX4_MCG_A_CACHE_MISMATCHES,
	/* u32: The entry's place in the table. */
	MLX4_MCG_A_INDEX,
	/* binary, 16 bytes: On Ethernet the last six bytes are a MAC address. */
	MLX4_MCG_A_GID,
	/* u32, enum mlx4_mcg_protocol */
	MLX4_MCG_A_PROTOCOL,
	/*
	 * u32: From 1. Both ports share an InfiniBand group's entry, so it is left out while both
	 * have joined. Under SR-IOV the host learns a QP's port only when the QP becomes ready to
	 * receive.
	 */
	MLX4_MCG_A_PORT,
	/* flag: The entry steers an Ethernet unicast address. */
	MLX4_MCG_A_UNICAST,
	/* u32: Promiscuous QPs are included. */
	MLX4_MCG_A_MEMBER_COUNT,
	/* array of u32: QP numbers. Only for a caller with CAP_NET_ADMIN. */
	MLX4_MCG_A_MEMBERS,
	/* u32 */
	MLX4_MCG_A_QPN,
	/* u32, enum mlx4_mcg_scope */
	MLX4_MCG_A_SCOPE,
	/* u32: Of what scope names. */
	MLX4_MCG_A_USED,
	/* u32 */
	MLX4_MCG_A_CAPACITY,
	/* u32, enum mlx4_mcg_state */
	MLX4_MCG_A_STATE,
	/* u32: Joins that are spilled now. */
	MLX4_MCG_A_SPILLED,
	/* u32: Joins that are deaf now. */
	MLX4_MCG_A_DEAF,
	/* nest, repeated */
	MLX4_MCG_A_ETHERNET_PORT,
	/* u32: Unicast addresses registered. */
	MLX4_MCG_A_MACS,
	/* u32 */
	MLX4_MCG_A_MACS_MAX,
	/* u32: VLANs registered. */
	MLX4_MCG_A_VLANS,
	/* u32 */
	MLX4_MCG_A_VLANS_MAX,
	/* u32: QPs that asked for all multicast. */
	MLX4_MCG_A_MULTICAST_LISTENERS,
	/* u32: QPs that were granted all unicast. */
	MLX4_MCG_A_UNICAST_LISTENERS,
	/* flag: There are too many addresses for the port's multicast filter. */
	MLX4_MCG_A_FILTER_BYPASSED,
	/* u32: 0 is the host, and n + 1 is VF n. */
	MLX4_MCG_A_FUNCTION,
	/* array of u8: The function of each member, or 255 if its QP no longer exists. */
	MLX4_MCG_A_MEMBER_FUNCTIONS,
	/* u32: VFs that are enabled. */
	MLX4_MCG_A_VFS,
	/* u32: mcg_vf_groups. 0 is no limit. */
	MLX4_MCG_A_VF_GROUPS,
	/* u32: mcg_vf_qps. 0 is no limit. */
	MLX4_MCG_A_VF_QPS,
	/* u32: The last overflow entries, which a VF's verbs joins do not get. */
	MLX4_MCG_A_HOST_RESERVE,
	/* u64 */
	MLX4_MCG_A_REFUSED_VF_GROUPS,
	/* u64 */
	MLX4_MCG_A_REFUSED_VF_QPS,
	/* u64 */
	MLX4_MCG_A_REFUSED_HOST_RESERVE,
	/* u32: The function's ports. Bit 0 is port 1. */
	MLX4_MCG_A_PORTS,
	/* u32 */
	MLX4_MCG_A_GROUPS,
	/* u32: In DMFS these are rules. */
	MLX4_MCG_A_MEMBERSHIPS,
	/* u64: Refusals for any cause. */
	MLX4_MCG_A_REFUSED,
	/* u32: The ports on which the function has asked for all unicast, in vain. */
	MLX4_MCG_A_PROMISC_DENIED,
	/* u32, enum mlx4_mcg_cause */
	MLX4_MCG_A_CAUSE,
	/* u64: Of the last repeat, in nanoseconds of CLOCK_REALTIME. */
	MLX4_MCG_A_TIME,
	/* u32: In the initial PID namespace. */
	MLX4_MCG_A_PID,
	/* string: The process's name, which may hold any bytes. */
	MLX4_MCG_A_COMM,
	/* nest */
	MLX4_MCG_A_MATCH,
	/* array of u16: The priority of each member's rule. The lowest wins. */
	MLX4_MCG_A_MEMBER_PRIORITIES,
	/* flag: The cause comes from the driver's count, not from the card. */
	MLX4_MCG_A_INFERRED,
	/* u32: Zero, since a rule that cannot be recorded is refused. */
	MLX4_MCG_A_MISSED,
	/* u64 */
	MLX4_MCG_A_REFUSED_FOREIGN_ADDRESS,
	/* u32: mcg_vf_isolation. */
	MLX4_MCG_A_VF_ISOLATION,
	/* u32: mcg_spill. */
	MLX4_MCG_A_SPILL,
	/* u64: How often a fatal or PCI error has taken the function down since the probe. */
	MLX4_MCG_A_RESETS,
	/* u64: When the card last came up, in nanoseconds of CLOCK_REALTIME. */
	MLX4_MCG_A_UP_SINCE,
	/* u32: The most groups that the table has held since then. */
	MLX4_MCG_A_GROUPS_PEAK,
	__MLX4_MCG_A_COUNT,
	MLX4_MCG_A_MAX = __MLX4_MCG_A_COUNT - 1,
};

/*
 * What a flow rule matches, from the outermost header inwards. A binary attribute holds a value and
 * then its mask, both in network byte order, and is left out if the mask is zero. A flag says that
 * the packet has that header.
 */
enum mlx4_mcg_match_attr {
	MLX4_MCG_M_UNSPEC,
	/* u32, enum mlx4_mcg_rule_type */
	MLX4_MCG_M_RULE_TYPE,
	/* binary */
	MLX4_MCG_M_DST_MAC,
	/* binary */
	MLX4_MCG_M_SRC_MAC,
	/* binary */
	MLX4_MCG_M_ETHER_TYPE,
	/* binary: The whole tag, with its priority bits. */
	MLX4_MCG_M_VLAN,
	/* binary */
	MLX4_MCG_M_DST_GID,
	/* binary */
	MLX4_MCG_M_DST_QPN,
	/* flag */
	MLX4_MCG_M_IPV4,
	/* binary */
	MLX4_MCG_M_DST_IP,
	/* binary */
	MLX4_MCG_M_SRC_IP,
	/* flag */
	MLX4_MCG_M_TCP,
	/* flag */
	MLX4_MCG_M_UDP,
	/* binary */
	MLX4_MCG_M_DST_PORT,
	/* binary */
	MLX4_MCG_M_SRC_PORT,
	/* flag */
	MLX4_MCG_M_VXLAN,
	/* binary */
	MLX4_MCG_M_VNI,
	/* flag: The rule goes on in a way that is not described. */
	MLX4_MCG_M_MORE,
	__MLX4_MCG_M_COUNT,
	MLX4_MCG_M_MAX = __MLX4_MCG_M_COUNT - 1,
};

#endif /* MLX4_MCG_NETLINK_H */
