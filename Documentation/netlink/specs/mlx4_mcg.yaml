# SPDX-License-Identifier: GPL-2.0-only

name: mlx4_mcg
protocol: genetlink-legacy
version: 1
uapi-header: mlx4_mcg_netlink.h

doc: |
  The "mlx4_mcg" generic netlink family is a read-only view of each card's multicast group table.
  It exists while the module is loaded, in the initial network namespace.

  All commands share one set of attributes, in host byte order. What the driver does not know it
  leaves out, so an absent attribute never means zero. Numbers are never reused, so ignore
  attributes, commands and values that are new to you. No request sends a command to the card.

  Joins go on during a dump. Each message is true in itself, but if the table changed during a dump
  of groups or of waiting joins, some message or the final NLMSG_DONE carries NLM_F_DUMP_INTR, and
  an item may be missing or appear twice. A dump for a caller without CAP_NET_ADMIN does not keep
  the module loaded, and ends with ENODEV if the module is removed.

  A malformed request gets EINVAL, and an unknown DEVICE gets ENODEV. GET_GROUPS and GET_WAITING
  give EOPNOTSUPP on a VF, and EAGAIN while the card is down.

  Events go to the multicast group "events", which needs CAP_NET_ADMIN. Each has DEVICE, GID,
  PROTOCOL and QPN of the attach behind it, PORT if known, UNICAST and MATCH if so, FUNCTION on a
  host with VFs, and USED and CAPACITY of what SCOPE names. A refusal has its CAUSE, and in DMFS
  INFERRED. If it left the QP waiting it also has its STATE, and the card's SPILLED and DEAF.

definitions:
  -
    name: high-water-percent
    type: const
    value: 90
  -
    name: low-water-percent
    type: const
    value: 80
  -
    name: function-unknown
    type: const
    value: 255
    doc: In MEMBER_FUNCTIONS, for a QP that no longer exists.
  -
    name: steering
    type: enum
    name-prefix: mlx4-mcg-steering-
    entries: [a0, b0, dmfs]
  -
    name: limited-by
    type: flags
    name-prefix: mlx4-mcg-limited-by-
    doc: Why the table in force is not the one asked for.
    entries:
      - max-qps
      - max-groups
      - memory
      - {name: refusal, doc: Of the mapping or of INIT_HCA.}
      - kdump
      - dmfs
      - vf
  -
    name: cache-state
    type: enum
    name-prefix: mlx4-mcg-cache-
    entries:
      - 'off'
      - 'on'
      - {name: distrusted, doc: It disagreed with the card and turned itself off.}
  -
    name: protocol
    type: enum
    name-prefix: mlx4-mcg-protocol-
    doc: The card's own numbering. Verbs uses IB_IPV6, on RoCE too, and mlx4_en uses ETH.
    entries: [ib-ipv6, eth, ib-ipv4, fcoe]
  -
    name: scope
    type: enum
    name-prefix: mlx4-mcg-scope-
    entries:
      - {name: group, doc: The group's slots.}
      - {name: table, doc: 'The overflow entries, or in DMFS all entries.'}
  -
    name: state
    type: enum
    name-prefix: mlx4-mcg-state-
    doc: What has become of a join.
    entries:
      - in-table
      - {name: spilled, doc: 'It has no entry, and is received through the default one.'}
      - {name: deaf, doc: It is not received.}
  -
    name: cause
    type: enum
    name-prefix: mlx4-mcg-cause-
    entries: [group-full, table-full, firmware, corrupt, vf-groups, vf-qps, host-reserve,
              foreign-address]
  -
    name: rule-type
    type: enum
    name-prefix: mlx4-mcg-rule-
    doc: The card's own numbering. A default rule gets what no other rule takes.
    entries: [regular, all-default, unicast-default, multicast-default, mirror-received,
              mirror-sent, unicast-sniffer, multicast-sniffer]

attribute-sets:
  -
    name: mlx4-mcg
    name-prefix: mlx4-mcg-a-
    enum-name: mlx4-mcg-attr
    attributes:
      -
        name: pad
        type: pad
      -
        name: device
        type: string
        doc: The card's PCI address, such as 0000:01:00.0.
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
        doc: While the cache is on, what the records of the groups take.
      -
        name: cache-hits
        type: u64
        doc: Reads that the cache could answer. The cache counts from when the card came up.
      -
        name: cache-misses
        type: u64
        doc: Groups whose hash it had to ask for.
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
        doc: |
          From 1. Both ports share an InfiniBand group's entry, so it is left out while both have
          joined. Under SR-IOV the host learns a QP's port only when the QP becomes ready to
          receive.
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
        doc: The last overflow entries, which a VF's verbs joins do not get.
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
        doc: Zero, since a rule that cannot be recorded is refused.
      -
        name: refused-foreign-address
        type: u64
      -
        name: vf-isolation
        type: u32
        doc: mcg_vf_isolation.
      -
        name: spill
        type: u32
        doc: mcg_spill.
      -
        name: resets
        type: u64
        doc: How often a fatal or PCI error has taken the function down since the probe.
      -
        name: up-since
        type: u64
        doc: When the card last came up, in nanoseconds of CLOCK_REALTIME.
      -
        name: groups-peak
        type: u32
        doc: The most groups that the table has held since then.
  -
    name: match
    name-prefix: mlx4-mcg-m-
    enum-name: mlx4-mcg-match-attr
    doc: |
      What a flow rule matches, from the outermost header inwards. A binary
      attribute holds a value and then its mask, both in network byte order,
      and is left out if the mask is zero. A flag says that the packet has that
      header.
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
        doc: The whole tag, with its priority bits.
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
  enum-name: mlx4-mcg-cmd
  list:
    -
      name: get-table
      doc: |
        With DEVICE, the summary of that card; with NLM_F_DUMP, of every card. It has DEVICE,
        RESETS, and ASKED_LOG_SIZE and ASKED_LOG_NUM if they are set. While the card is up it has
        STEERING, UP_SINCE, LIMITED_BY and what is known of ENTRY_SIZE to MAX_GROUPS.

        Unless it is a VF's it also has FULLEST to REFUSED_CORRUPT, GROUPS_PEAK, SPILL, SPILLED,
        DEAF and an ETHERNET_PORT for each such port. That nests PORT, MACS to VLANS_MAX, and unless
        the steering is A0 the two LISTENERS and FILTER_BYPASSED. In DMFS there are GROUPS,
        MEMBERSHIPS and MISSED, and otherwise HEADS to OVERFLOW_USED and CACHE_STATE to
        CACHE_MISMATCHES.

        A host with VFs has VFS, VF_ISOLATION, REFUSED_HOST_RESERVE and REFUSED_FOREIGN_ADDRESS, and
        outside DMFS also VF_GROUPS to REFUSED_VF_QPS.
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
            - refused-foreign-address
            - vf-isolation
            - spill
            - resets
            - up-since
            - groups-peak
      dump:
        reply: *summary
    -
      name: get-groups
      doc: |
        NLM_F_DUMP only, with DEVICE. One message for each group, in table order: INDEX, GID,
        PROTOCOL, MEMBER_COUNT, PORT if known, UNICAST if so, and for a caller with CAP_NET_ADMIN,
        MEMBERS. On a host with VFs, MEMBER_FUNCTIONS comes with MEMBERS. A message can exceed 4 KiB.

        In DMFS a group is what some rules match, and each rule is a member. INDEX is the driver's
        own number, and MEMBER_PRIORITIES comes with MEMBERS. Unless the rules match just one whole
        address there is a MATCH, and GID holds only the part of the destination that they name.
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
      doc: |
        An attach was refused or lost its entry, because the table has no overflow entry that it
        may take.
      attribute-set: mlx4-mcg
      mcgrp: events
      event: *event
    -
      name: high-water
      doc: |
        An attach took a group, or the overflow entries, to MLX4_MCG_HIGH_WATER_PERCENT. It is sent
        again only after a fall below MLX4_MCG_LOW_WATER_PERCENT.
      attribute-set: mlx4-mcg
      mcgrp: events
      event: *event
    -
      name: get-waiting
      doc: |
        NLM_F_DUMP only, with DEVICE. One message for each join that has no slot in the table: GID,
        PROTOCOL, STATE, CAUSE, PORT if known, UNICAST and MATCH if so, FUNCTION on a host with VFs,
        and for a caller with CAP_NET_ADMIN, QPN. Its group is also among GET_GROUPS if it has an
        entry.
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
            - cause
            - match
    -
      name: get-functions
      doc: |
        NLM_F_DUMP only, with DEVICE. If the summary has VFS, one message for the host and one for
        each VF: FUNCTION, PORTS, GROUPS, MEMBERSHIPS, REFUSED and PROMISC_DENIED. Joins that wait
        for room are counted too, but not those that a limit or the isolation holds back.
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
      doc: |
        NLM_F_DUMP only, with DEVICE. The last refusals since the probe, newest first. Spills never
        push the others out. Each has what its event has, but for DEVICE, SPILLED and DEAF, and also
        TIME and REFUSED, since repeats share a message. PID and COMM are there if a process on this
        host asked. They and QPN need CAP_NET_ADMIN.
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
      doc: |
        An attach was refused, because the VF is at the limit that CAUSE names, which is CAPACITY.
      attribute-set: mlx4-mcg
      mcgrp: events
      event: *event
    -
      name: foreign-address
      doc: |
        A VF's attach was refused or withdrawn, because it would bring the VF another function's
        traffic. There is no SCOPE.
      attribute-set: mlx4-mcg
      mcgrp: events
      event: *event

mcast-groups:
  list:
    -
      name: events
