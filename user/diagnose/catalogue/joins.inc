// SPDX-License-Identifier: GPL-2.0-only
// catalogue.hpp explains the form.

TROUBLE(invalid_attach, "not-capacity", warning, passing,
    "failed to attach to multicast group, ret = -22",
    "An attach failed with -22 (Invalid argument). A full group or table gives -12, so resizing "
    "will not help.",
    "Check that the QP is a UD QP, that the MGID and the MLID are multicast ones, and that the "
    "port is ACTIVE and in the partition.")

TROUBLE(failed_attach, "not-capacity", warning, passing,
    "failed to attach to multicast group, ret = N",
    "An attach failed with {ERROR}. A full group or table gives -12, so resizing will not help.",
    "Look for a failed firmware command or a reset of the card before this line.")

TROUBLE(join_refused, "not-capacity", warning, passing,
    "multicast join failed for MGID, status N",
    "A join failed with {ERROR}. Either the subnet manager refused it, or the manager has died "
    "and its host's kernel answers in its place. The card's table plays no part in that, so "
    "resizing will not help.",
    "Check with 'sminfo' that a manager answers. If so, its log says why: usually the group's "
    "P_Key, rate or MTU does not suit the port, or it has no MLIDs left.")

TROUBLE(join_unanswered, "not-capacity", warning, passing,
    "multicast join failed for MGID, status -110",
    "The subnet manager did not answer a join, which failed with {ERROR}. The card's table "
    "plays no part in that, so resizing will not help.",
    "Check with 'sminfo' that a subnet manager runs and can be reached.")

TROUBLE(broadcast_refused, "not-capacity", warning, passing,
    "multicast join failed for ff12:401b:...:ffff:ffff, status -22",
    "The join of IPoIB's broadcast group failed, so the interface has no carrier. Either the "
    "subnet manager refused it, or the manager has died. The card's table plays no part in "
    "that, so resizing will not help.",
    "Check with 'sminfo' that a manager answers. If so, check in its partitions.conf that the "
    "partition has the ipoib flag and includes this port, and that its rate and mtu are no "
    "higher than the port's.")

TROUBLE(no_broadcast_group, "not-capacity", warning, passing,
    "ERR 1B11, in opensm's log",
    "The partition has no IPoIB broadcast group, so no interface in it gets a carrier. The "
    "card's table plays no part in that, so resizing will not help.",
    "Give the partition the ipoib flag in opensm's partitions.conf, as in 'Default=0x7fff, "
    "ipoib: ALL=full;', and send opensm a SIGHUP.")

TROUBLE(group_unsuitable, "not-capacity", warning, passing,
    "ERR 1B12, in opensm's log",
    "opensm refused a join because the group does not suit the port. Usually the port's rate or "
    "MTU is below the group's. Resizing the card's table will not help.",
    "Compare the port in 'ibstat' with the group in 'saquery -g'. Mend a link that has come up "
    "slow, or lower rate and mtu in opensm's partitions.conf.")

TROUBLE(not_in_partition, "not-capacity", warning, passing,
    "ERR 1B14, in opensm's log",
    "opensm refused a join because the port is not in the group's partition. Resizing the "
    "card's table will not help.",
    "Add the port to that partition in opensm's partitions.conf.")

TROUBLE(no_mlid_left, "not-capacity", warning, passing,
    "ERR 1B19, in opensm's log",
    "opensm has no multicast LID left for a new group. That limit is the switches', so resizing "
    "the card's table will not help.",
    "'saquery -g' lists the groups. With IPv6, consolidate_ipv6_snm_req in opensm.conf saves a "
    "LID for each address.")

TROUBLE(send_only_join, "send-only-join", info, passing,
    "sendonly multicast join failed",
    "A host sent to a group that has no listener, as it does with IGMP and MLD reports and "
    "router solicitations. The subnet manager creates no group for a sender, so such a join is "
    "expected to fail.",
    "None, unless a program should be listening to that group.")

TROUBLE(invalid_pkey, "bad-pkey", error, passing,
    "multicast join failed for ff12:401b:8000:...",
    "The interface has P_Key {PKEY}, which names no partition. This is not a capacity problem.",
    "Give the port a partition in the subnet manager (opensm's partitions.conf). On a virtual "
    "function, map a valid P_Key to index 0 on the host.")

TROUBLE(missing_pkey, "bad-pkey", warning, lasting,
    "P_Key 0x8001 is not found",
    "The port is not in partition {PKEY}, so the interface has no carrier. It gets one as soon "
    "as the subnet manager adds the port.",
    "Add the port to that partition in opensm's partitions.conf, with the ipoib flag, and send "
    "opensm a SIGHUP.")

TROUBLE(needs_dmfs, "needs-dmfs", error, passing,
    "Device managed flow steering is disabled; DMFS is not enabled",
    "A program, such as libvma, DPDK or ethtool, asked for flow steering. The card has that "
    "only with device-managed flow steering (DMFS), which is off.",
    "Run 'mcgtool config set log_num_mgm_entry_size=-1', and reload the driver as it says. In "
    "DMFS the firmware sets the multicast limits.")

TROUBLE(rule_not_allowed, "rule-not-allowed", error, passing,
    "Rule exceeds the dmfs_high_rate_mode limitations",
    "The card runs a high-rate mode of DMFS, which takes only some kinds of rule, and it "
    "refused another with ENXIO. The firmware is not at fault.",
    "Run 'mcgtool config set log_num_mgm_entry_size=-1' for DMFS without a high-rate mode, and "
    "reload the driver as it says.")

TROUBLE(memlock, "memlock", error, passing,
    "RLIMIT_MEMLOCK is N bytes; ibv_create_cq failed: Cannot allocate memory",
    "QPs, CQs and buffers take locked memory. This ENOMEM points to the limit on that "
    "(RLIMIT_MEMLOCK), not to the multicast table.",
    "Give a service LimitMEMLOCK=infinity in its unit, a login memlock in "
    "/etc/security/limits.conf, and a container --ulimit memlock=-1.")

TROUBLE(socket_limit, "socket-limit", error, passing,
    "IP_ADD_MEMBERSHIP: No buffer space available",
    "A socket has joined as many groups as the kernel allows one socket, which is 20 by "
    "default. The card plays no part in that.",
    "Raise net.ipv4.igmp_max_memberships with sysctl, and for hundreds of groups, or for IPv6, "
    "net.core.optmem_max. Or spread the groups over more sockets.")

TROUBLE(multicast_mtu, "multicast-mtu", warning, passing,
    "packet len N (> M) too long to send, dropping",
    "IPoIB dropped a packet that was too long. Multicast is limited to the datagram MTU, even "
    "in connected mode.",
    "Keep multicast packets within {BYTES} bytes, or lower the interface's MTU to that, so that "
    "IP fragments them.")

TROUBLE(multicast_mtu_risk, "multicast-mtu", info, lasting,
    "mtu > 2044 will cause multicast packet drops",
    "The interface's MTU is above the datagram MTU, to which multicast is limited even in "
    "connected mode.",
    "None, unless programs send multicast packets of more than {BYTES} bytes.")
