// SPDX-License-Identifier: GPL-2.0-only
// catalogue.hpp explains the form.

TROUBLE(no_link, "no-link", error, lasting,
    "",
    "The port is in use, and has no link.",
    "Check the cable, the optic and the switch's port, and that both ends are of the same type, "
    "InfiniBand or Ethernet.")

TROUBLE(no_port_has_link, "no-link", warning, lasting,
    "State: Down, for every port in ibstat",
    "No port of the card has a link.",
    "Check the cable, the optic and the switch's port, and that both ends are of the same type, "
    "InfiniBand or Ethernet. An Ethernet port also needs its interface to be up.")

TROUBLE(port_disabled, "no-link", error, lasting,
    "",
    "The port has been disabled, so it has no link.",
    "Run 'ibportstate -C {DEVICE} -P {PORT} -D 0 {PORT} enable'. Some of its releases, from "
    "rdma-core 56 to 60, cannot open a port that is down. Then run 'devlink dev reload pci/{PCI}', "
    "after which the card's jobs, network and VFs must be set up again.")

TROUBLE(link_flapping, "link-flapping", warning, passing,
    "Link Down, three times within minutes",
    "The link keeps going down and coming back, and traffic is lost each time.",
    "Check the cable, the optic and the switch's port, and that both ends agree on the speed.")

TROUBLE(bad_cable, "no-link", warning, passing,
    "Bad cable detected; Unsupported cable detected",
    "The card does not accept the cable or the optic in one of its ports.",
    "Use another, or update the card's firmware.")

TROUBLE(port_awaits_manager, "no-subnet-manager", warning, lasting,
    "State: Initializing, from ibstat",
    "An InfiniBand port has a link, and waits in state INIT for a subnet manager. Until one "
    "configures it, it carries no traffic and joins no group.",
    "Start opensm on one host of the fabric, or turn on a switch's subnet manager. 'sminfo' "
    "shows whether one answers.")

TROUBLE(manager_died, "no-subnet-manager", error, lasting,
    "",
    "The subnet manager that configured the port ran on this host, and has ended. Established "
    "traffic goes on, but no group can be joined and no new peer be found.",
    "Start opensm again.")

TROUBLE(port_type_unsupported, "port-type", error, lasting,
    "Requested port type for port N is not supported on this HCA",
    "This firmware does not offer that type of port, or that mixture of types.",
    "Ask only for types that the card has. Its PSID, which is board_id in 'ibv_devinfo', tells "
    "which those are: a card that is sold for Ethernet has no InfiniBand.")

TROUBLE(port_type_differs, "port-type", error, lasting,
    "",
    "The port is {TYPE}, and is configured to be {WANTED}.",
    "Run 'echo {WORD} > {FILE}'. If that fails, this firmware does not offer that type: its "
    "PSID, which is board_id in 'ibv_devinfo', tells which it does.")

TROUBLE(module_missing, "module-missing", warning, lasting,
    "",
    "The port has no {THING}, because {MODULE} is not loaded.",
    "Run 'modprobe {MODULE}', and name it in a file in /etc/modules-load.d.")

TROUBLE(module_failed, "module-missing", error, lasting,
    "",
    "The port has no {THING}, although {MODULE} is loaded.",
    "The kernel log says why. To try again, run 'modprobe -r {MODULE}; modprobe {MODULE}'.")

TROUBLE(core_alone, "module-missing", warning, lasting,
    "mlx4_core is used by 0, in lsmod",
    "Only mlx4_core is loaded, which makes neither interfaces nor verbs devices.",
    "Run 'modprobe mlx4_en' for Ethernet, or 'modprobe -a mlx4_ib ib_ipoib' for InfiniBand, and "
    "name them in a file in /etc/modules-load.d.")

TROUBLE(verbs_missing, "module-missing", error, passing,
    "cannot list devices, is ib_uverbs loaded?",
    "A program found no verbs device, which it needs even on an Ethernet port.",
    "Run 'modprobe -a ib_uverbs mlx4_ib', and name them in a file in /etc/modules-load.d.")

TROUBLE(pcie_narrow, "pcie-narrow", warning, lasting,
    "available PCIe bandwidth, limited by",
    "The PCIe link has {LANES} of the card's {ALL} lanes, which limits its throughput.",
    "Move the card to a slot with {ALL} lanes, or seat it again.")

TROUBLE(rx_drops, "rx-drops", warning, lasting,
    "",
    "The interface is dropping packets that it receives, most often because the host does not "
    "take them fast enough.",
    "Enlarge the rings with 'ethtool -G {INTERFACE} rx 8192', and spread the interrupts over "
    "more CPUs. 'ethtool -S {INTERFACE}' shows the counters.")

TROUBLE(rx_no_memory, "rx-no-memory", warning, passing,
    "page allocation failure, with mlx4_en in the call trace",
    "Receive buffers could not be allocated, so packets may be dropped.",
    "Raise vm.min_free_kbytes with sysctl, and look for what uses up the host's memory.")

TROUBLE(mac_table_full, "mac-table-full", warning, lasting,
    "Failed registering MAC ...: -28",
    "A port can register 128 unicast addresses, its virtual functions' included, and all are "
    "taken. With one more, mlx4_en makes the port promiscuous, and the host must sort all of "
    "the link's traffic itself. No setting raises this limit.",
    "Use ipvlan, which shares the port's address, instead of macvlan, or spread the addresses "
    "over more ports.")

TROUBLE(vlan_table_full, "vlan-table-full", warning, lasting,
    "",
    "A port can register 126 VLANs, and all are taken. Adding another fails with 'No space left "
    "on device', so a bridge that was given a range such as 2-4094 has only its start. No "
    "setting raises this limit.",
    "Give the port only the VLANs that are in use, at most 126 (bridge-vids in "
    "/etc/network/interfaces), or use a bridge without VLAN filtering, which registers none.")

TROUBLE(bond_not_offloaded, "bond-not-offloaded", info, lasting,
    "Failed to bond device: -95",
    "The card cannot merge its two ports for RoCE and virtual functions in this set-up. The "
    "bond of the interfaces works regardless.",
    "None, unless RoCE or virtual functions must fail over too.")
