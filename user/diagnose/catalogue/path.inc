// SPDX-License-Identifier: GPL-2.0-only
// catalogue.hpp explains the form.

TROUBLE(not_joined, "not-joined", error, lasting,
    "",
    "Nobody has joined the group, so neither the switches nor the card pass it on.",
    "Have the program join it, and check the result of that call.")

TROUBLE(interface_down, "no-link", error, lasting,
    "",
    "An interface on the way is down.",
    "Bring it up.")

TROUBLE(port_blocked, "no-link", error, lasting,
    "",
    "The spanning tree blocks a port of the bridge, or has not opened it yet.",
    "Look for a loop with 'bridge link show'. A new port opens after twice the bridge's "
    "forward_delay.")

TROUBLE(joined_elsewhere, "wrong-interface", error, lasting,
    "",
    "The group is joined on {INTERFACE}, and its packets do not come that way. A program that "
    "names no interface gets the one that the routes choose.",
    "Have the program join on {RIGHT}.")

TROUBLE(dead_end, "wrong-interface", error, lasting,
    "",
    "The group is joined on {INTERFACE}, which has no port below it, and nothing on this host "
    "sends there.",
    "Have the program join on an interface of the card. A container needs a macvlan, or a bridge "
    "that has the card as a port.")

TROUBLE(bound_elsewhere, "wrong-interface", error, lasting,
    "",
    "The socket is bound to another interface than the one on which the packets arrive.",
    "Have the program bind and join on the same interface.")

TROUBLE(other_vlan, "wrong-interface", error, lasting,
    "",
    "The bridge keeps the packets in another VLAN than the listener's.",
    "Move the listener to the packets' VLAN.")

TROUBLE(vlan_not_bridged, "wrong-interface", error, lasting,
    "",
    "The bridge filters VLANs, and {INTERFACE} is not in the listener's.",
    "Add it to that VLAN.")

TROUBLE(on_backup, "wrong-interface", error, lasting,
    "",
    "The packets arrive only at a port that the bond does not use at present.",
    "Have the switches send the group to both ports, or make that port the active one.")

TROUBLE(routes_only, "wrong-interface", error, lasting,
    "",
    "An ipvlan in mode l3 or l3s receives no multicast.",
    "Use mode l2. It changes for all the ipvlans of that parent.")

TROUBLE(rule_drops, "flow-rule", error, lasting,
    "",
    "A flow rule makes the card drop the packets.",
    "Delete the rule. 'ethtool -n {INTERFACE}' lists them all.")

TROUBLE(rule_takes, "flow-rule", error, lasting,
    "",
    "A flow rule steers the packets to {PROGRAM}, which bypasses the kernel, so no socket gets "
    "them.",
    "End that program, or have it make its flow with IBV_FLOW_ATTR_FLAGS_DONT_TRAP.")

TROUBLE(join_not_granted, "join-not-granted", error, lasting,
    "",
    "The subnet manager has not granted IPoIB's join, although the socket's has succeeded. It "
    "does not answer, or has used up the subnet's multicast LIDs, of which there are about 1000.",
    "Check with 'sminfo' that it answers, and count the groups with 'saquery -g'. IPoIB asks "
    "again by itself.")

TROUBLE(not_reported, "bridge-snooping", error, lasting,
    "",
    "The bridge snoops, and sends a group only where it has heard a report. The listener's "
    "reports, or the queries for them, are being lost.",
    "Let IGMP and MLD through the listener's firewall, or enter the group for good.")

TROUBLE(not_flooded, "bridge-snooping", warning, lasting,
    "",
    "A bridge has to flood a group that it does not snoop, as it does all groups while it has no "
    "querier, and {INTERFACE} is set to get no flooded multicast.",
    "Let the port have it, or give the bridge a querier with mcast_querier.")

TROUBLE(rp_filter, "rp-filter", error, lasting,
    "",
    "The reverse path filter drops packets whose sender is not reached through the interface on "
    "which they arrive.",
    "Loosen the filter on that interface, or route the sender through it.")

TROUBLE(own_source, "rp-filter", error, lasting,
    "",
    "IP drops packets that come from outside with one of the host's own addresses.",
    "Give the sender another address or, if it is this host, accept them.")

TROUBLE(firewall, "firewall", error, lasting,
    "",
    "The firewall drops the packets.",
    "Accept the group, and save that rule with the others.")

TROUBLE(unexplained_loss, "unexplained-loss", error, lasting,
    "",
    "The packets are dropped after they have arrived, and no setting that was read explains it.",
    "Look for a filter with 'tc filter show dev {INTERFACE} ingress', and for wrong checksums "
    "with nstat. 'perf trace -e skb:kfree_skb' shows where the kernel drops them.")

TROUBLE(other_source, "wrong-source", error, lasting,
    "",
    "The socket has joined for certain senders only, or is connected to one, and the packets come "
    "from another.",
    "Give the program the sender's real address.")

TROUBLE(other_port, "wrong-port", error, lasting,
    "",
    "The group is joined, and no socket has the UDP port of its packets.",
    "Give the program and the sender the same port.")

TROUBLE(bound_to_address, "wrong-port", error, lasting,
    "",
    "The socket is bound to an address, and gets only packets that are sent to that one.",
    "Have the program bind to the group, or to no address.")

TROUBLE(socket_at_limit, "socket-limit", warning, lasting,
    "",
    "A socket has joined as many groups as {SETTING} allows, so its further joins have failed "
    "with 'No buffer space available'. The card plays no part in that.",
    "Raise the limit, and start the program again.")

TROUBLE(socket_overrun, "socket-overrun", warning, lasting,
    "",
    "The program does not read as fast as the packets come, and its socket's buffer overflows.",
    "Enlarge the buffers, and start the program again. That helps with bursts, and not if it is "
    "slower than the feed for good.")

TROUBLE(reader_stopped, "socket-overrun", warning, lasting,
    "",
    "The program is stopped, so its socket's buffer overflows.",
    "Let it go on.")
