# SPDX-License-Identifier: GPL-2.0-only

name: mlx4_mcg
protocol: genetlink-legacy
version: 1
uapi-header: mlx4_mcg_netlink.h

doc: |
  A read-only view of each ConnectX-2 or -3 card's multicast group table. What
  the driver does not know it leaves out, so an absent attribute never means
  zero. include/mlx4_mcg_netlink.h says when each attribute is present.

definitions:
  -
    name: steering
    type: enum
    name-prefix: mlx4-mcg-steering-
    entries: [a0, b0, dmfs]
  -
    name: limited-by
    type: flags
    name-prefix: mlx4-mcg-limited-by-
    entries: [max-qps, max-groups, memory, refusal, kdump, dmfs, vf]
  -
    name: cache-state
    type: enum
    name-prefix: mlx4-mcg-cache-
    entries: ['off', 'on', distrusted]
  -
    name: protocol
    type: enum
    name-prefix: mlx4-mcg-protocol-
    entries: [ib-ipv6, eth, ib-ipv4, fcoe]
  -
    name: scope
    type: enum
    name-prefix: mlx4-mcg-scope-
    entries: [group, table]
  -
    name: state
    type: enum
    name-prefix: mlx4-mcg-state-
    entries: [in-table, spilled, deaf]
  -
    name: cause
    type: enum
    name-prefix: mlx4-mcg-cause-
    entries: [group-full, table-full, firmware, corrupt, vf-groups, vf-qps, host-reserve]
  -
    name: rule-type
    type: enum
    name-prefix: mlx4-mcg-rule-
    entries: [regular, all-default, unicast-default, multicast-default, mirror-received,
              mirror-sent, unicast-sniffer, multicast-sniffer]

attribute-sets:
  -
    name: mlx4-mcg
    name-prefix: mlx4-mcg-a-
    attributes:
      -
        name: pad
        type: pad
      -
        name: device
        type: string
        doc: The PCI address of the card.
      -
        name: asked-log-size
        type: u32
        doc: log_mcg_size, as of the last reload.
      -
        name: asked-log-num
        type: u32
        doc: log_num_mcg, as of the last reload.
      -
        name: steering
        type: u32
        enum: steering
      -
        name: entry-size
        type: u32
        doc: Bytes in an entry.
      -
        name: qps-per-group
        type: u32
        doc: QPs that a group holds.
      -
        name: entries
        type: u32
        doc: Entries in the table.
      -
        name: icm-bytes
        type: u64
        doc: Host memory that the table takes.
      -
        name: max-qps-per-group
        type: u32
        doc: The firmware's max_qp_per_mcg.
      -
        name: max-groups
        type: u32
        doc: The firmware's max_mcgs.
      -
        name: limited-by
        type: u32
        enum: limited-by
      -
        name: heads
        type: u32
        doc: Entries that the hash addresses.
      -
        name: heads-used
        type: u32
      -
        name: overflow
        type: u32
        doc: Entries for groups that collide.
      -
        name: overflow-used
        type: u32
        doc: The table is full when all overflow entries are in use.
      -
        name: fullest
        type: u32
        doc: Members of the fullest group.
      -
        name: fullest-peak
        type: u32
        doc: Its maximum since the card came up.
      -
        name: attaches
        type: u64
        doc: Successful attaches. The counters run from probe on, across reloads.
      -
        name: detaches
        type: u64
      -
        name: refused-group-full
        type: u64
      -
        name: refused-table-full
        type: u64
      -
        name: refused-firmware
        type: u64
        doc: Attaches for which a command failed.
      -
        name: refused-corrupt
        type: u64
        doc: Attaches for which the card gave an impossible count or link.
      -
        name: cache-state
        type: u32
        enum: cache-state
      -
        name: cache-bytes
        type: u64
      -
        name: cache-hits
        type: u64
      -
        name: cache-misses
        type: u64
      -
        name: cache-checks
        type: u64
        doc: Hits that were compared with the card.
      -
        name: cache-mismatches
        type: u64
      -
        name: index
        type: u32
        doc: The entry's place in the table.
      -
        name: gid
        type: binary
        checks:
          exact-len: 16
        display-hint: ipv6
        doc: On Ethernet the last six bytes are a MAC address.
      -
        name: protocol
        type: u32
        enum: protocol
      -
        name: port
        type: u32
        doc: From 1.
      -
        name: unicast
        type: flag
        doc: The entry steers an Ethernet unicast address.
      -
        name: member-count
        type: u32
        doc: Promiscuous QPs are included.
      -
        name: members
        type: binary
        sub-type: u32
        doc: QP numbers. Only for a caller with CAP_NET_ADMIN.
      -
        name: qpn
        type: u32
      -
        name: scope
        type: u32
        enum: scope
      -
        name: used
        type: u32
        doc: Of what scope names.
      -
        name: capacity
        type: u32
      -
        name: state
        type: u32
        enum: state
      -
        name: spilled
        type: u32
        doc: Joins that are spilled now.
      -
        name: deaf
        type: u32
        doc: Joins that are deaf now.
      -
        name: ethernet-port
        type: nest
        nested-attributes: ethernet-port
        multi-attr: true
      -
        name: macs
        type: u32
        doc: Unicast addresses registered.
      -
        name: macs-max
        type: u32
      -
        name: vlans
        type: u32
        doc: VLANs registered.
      -
        name: vlans-max
        type: u32
      -
        name: multicast-listeners
        type: u32
        doc: QPs that asked for all multicast.
      -
        name: unicast-listeners
        type: u32
        doc: QPs that were granted all unicast.
      -
        name: filter-bypassed
        type: flag
        doc: There are too many addresses for the port's multicast filter.
      -
        name: function
        type: u32
        doc: 0 is the host, and n + 1 is VF n.
      -
        name: member-functions
        type: binary
        sub-type: u8
        doc: The function of each member, or 255 if its QP no longer exists.
      -
        name: vfs
        type: u32
        doc: VFs that are enabled.
      -
        name: vf-groups
        type: u32
        doc: mcg_vf_groups. 0 is no limit.
      -
        name: vf-qps
        type: u32
        doc: mcg_vf_qps. 0 is no limit.
      -
        name: host-reserve
        type: u32
        doc: The last overflow entries, which no VF gets.
      -
        name: refused-vf-groups
        type: u64
      -
        name: refused-vf-qps
        type: u64
      -
        name: refused-host-reserve
        type: u64
      -
        name: ports
        type: u32
        doc: The function's ports. Bit 0 is port 1.
      -
        name: groups
        type: u32
      -
        name: memberships
        type: u32
        doc: In DMFS these are rules.
      -
        name: refused
        type: u64
        doc: Refusals for any cause.
      -
        name: promisc-denied
        type: u32
        doc: The ports on which the function has asked for all unicast, in vain.
      -
        name: cause
        type: u32
        enum: cause
      -
        name: time
        type: u64
        doc: Of the last repeat, in nanoseconds of CLOCK_REALTIME.
      -
        name: pid
        type: u32
        doc: In the initial PID namespace.
      -
        name: comm
        type: string
        doc: The process's name, which may hold any bytes.
      -
        name: match
        type: nest
        nested-attributes: match
      -
        name: member-priorities
        type: binary
        sub-type: u16
        doc: The priority of each member's rule. The lowest wins.
      -
        name: inferred
        type: flag
        doc: The cause comes from the driver's count, not from the card.
      -
        name: missed
        type: u32
        doc: Rules in force that there was no memory to record.
  -
    name: match
    name-prefix: mlx4-mcg-m-
    doc: |
      What a flow rule matches, from the outermost header inwards. A binary
      attribute holds a value and then its mask, both in network byte order.
    attributes:
      -
        name: rule-type
        type: u32
        enum: rule-type
      -
        name: dst-mac
        type: binary
      -
        name: src-mac
        type: binary
      -
        name: ether-type
        type: binary
      -
        name: vlan
        type: binary
      -
        name: dst-gid
        type: binary
      -
        name: dst-qpn
        type: binary
      -
        name: ipv4
        type: flag
      -
        name: dst-ip
        type: binary
      -
        name: src-ip
        type: binary
      -
        name: tcp
        type: flag
      -
        name: udp
        type: flag
      -
        name: dst-port
        type: binary
      -
        name: src-port
        type: binary
      -
        name: vxlan
        type: flag
      -
        name: vni
        type: binary
      -
        name: more
        type: flag
        doc: The rule goes on in a way that is not described.
  -
    name: ethernet-port
    subset-of: mlx4-mcg
    attributes:
      - name: port
      - name: macs
      - name: macs-max
      - name: vlans
      - name: vlans-max
      - name: multicast-listeners
      - name: unicast-listeners
      - name: filter-bypassed

operations:
  name-prefix: mlx4-mcg-cmd-
  list:
    -
      name: get-table
      doc: The summary of one card, or of all.
      attribute-set: mlx4-mcg
      do:
        request: &by-device
          attributes:
            - device
        reply: &summary
          attributes:
            - device
            - asked-log-size
            - asked-log-num
            - steering
            - entry-size
            - qps-per-group
            - entries
            - icm-bytes
            - max-qps-per-group
            - max-groups
            - limited-by
            - heads
            - heads-used
            - overflow
            - overflow-used
            - fullest
            - fullest-peak
            - attaches
            - detaches
            - refused-group-full
            - refused-table-full
            - refused-firmware
            - refused-corrupt
            - cache-state
            - cache-bytes
            - cache-hits
            - cache-misses
            - cache-checks
            - cache-mismatches
            - spilled
            - deaf
            - ethernet-port
            - vfs
            - vf-groups
            - vf-qps
            - host-reserve
            - refused-vf-groups
            - refused-vf-qps
            - refused-host-reserve
            - groups
            - memberships
            - missed
      dump:
        reply: *summary
    -
      name: get-groups
      doc: One message for each group in the card's table.
      attribute-set: mlx4-mcg
      dump:
        request: *by-device
        reply:
          attributes:
            - index
            - gid
            - protocol
            - port
            - unicast
            - member-count
            - members
            - member-functions
            - match
            - member-priorities
    -
      name: group-full
      doc: An attach was refused, because the group has no free slot.
      attribute-set: mlx4-mcg
      mcgrp: events
      event: &event
        attributes:
          - device
          - gid
          - protocol
          - port
          - unicast
          - qpn
          - scope
          - used
          - capacity
          - state
          - spilled
          - deaf
          - function
          - cause
          - match
          - inferred
    -
      name: table-full
      doc: An attach was refused, because the table has no overflow entry that the function may take.
      attribute-set: mlx4-mcg
      mcgrp: events
      event: *event
    -
      name: high-water
      doc: An attach took a group, or the overflow entries, to 90%.
      attribute-set: mlx4-mcg
      mcgrp: events
      event: *event
    -
      name: get-waiting
      doc: One message for each QP that joined an Ethernet address and has no slot.
      attribute-set: mlx4-mcg
      dump:
        request: *by-device
        reply:
          attributes:
            - gid
            - protocol
            - port
            - unicast
            - state
            - qpn
            - function
    -
      name: get-functions
      doc: On a host with VFs, one message for the host and one for each VF.
      attribute-set: mlx4-mcg
      dump:
        request: *by-device
        reply:
          attributes:
            - function
            - ports
            - groups
            - memberships
            - refused
            - promisc-denied
    -
      name: get-refusals
      doc: The last refusals, newest first. Repeats share a message.
      attribute-set: mlx4-mcg
      dump:
        request: *by-device
        reply:
          attributes:
            - gid
            - protocol
            - port
            - unicast
            - qpn
            - scope
            - used
            - capacity
            - state
            - function
            - refused
            - cause
            - time
            - pid
            - comm
            - match
            - inferred
    -
      name: vf-limit
      doc: An attach was refused, because the VF is at mcg_vf_groups or mcg_vf_qps.
      attribute-set: mlx4-mcg
      mcgrp: events
      event: *event

mcast-groups:
  list:
    -
      name: events
