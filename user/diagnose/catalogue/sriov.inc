// SPDX-License-Identifier: GPL-2.0-only
// catalogue.hpp explains the form.

TROUBLE(sriov_failed, "sriov-failed", error, lasting,
    "Failed to enable SR-IOV",
    "SR-IOV could not be enabled, so the card runs with no virtual function. Usually the BIOS "
    "has left no address space for them.",
    "Enable SR-IOV, and decoding above 4G, in the BIOS. If it has no such setting, boot with "
    "pci=realloc.")

TROUBLE(too_few_vfs_in_firmware, "sriov-failed", error, lasting,
    "requested vfs (N) > available vfs",
    "The card's firmware allows fewer virtual functions than num_vfs asks for, so none was "
    "made.",
    "Ask for fewer, or set SRIOV_EN and NUM_OF_VFS with mstconfig and reboot.")

TROUBLE(vfs_through_sysfs, "sriov-failed", error, passing,
    "driver does not support SR-IOV configuration via sysfs",
    "This driver makes virtual functions only through its option num_vfs=, and not through "
    "sriov_numvfs.",
    "Write 'options mlx4_core num_vfs=N' to a file in /etc/modprobe.d, rebuild the initramfs "
    "and reboot.")

TROUBLE(vf_withdrawn, "vf-withdrawn", warning, passing,
    "Internal error detected on the communication channel",
    "The host took the virtual function away, or reset the card under it, as a cloud does for "
    "maintenance. That ends every QP and membership.",
    "Look on the host, or in the provider's notices, and not at firmware or cooling. The "
    "function comes back when the host offers it again.")

TROUBLE(promisc_not_granted, "promisc-not-granted", warning, lasting,
    "Unicast promiscuous mode is not granted",
    "Under SR-IOV the driver grants no function unicast promiscuous mode, though it reports "
    "success. A bridge on this interface gets no frames for the addresses behind it.",
    "Register those addresses now with 'mcgtool bridge --once', and as guests come and go with "
    "'systemctl enable --now mcgtool-bridge'. A single one takes 'bridge fdb add {MAC} dev "
    "{INTERFACE} self'.")

TROUBLE(bridge_no_room, "bridge-no-room", warning, lasting,
    "",
    "The port has no room for {MAC}, which is behind a bridge and so gets no frames. Its 128 "
    "addresses are shared with the virtual functions, and no one guest may have them all.",
    "'mcgtool bridge --dry-run' lists all that are left out. Move guests to another port, or "
    "route to them. In a virtual machine, raise the --limit of 'mcgtool bridge'.")

TROUBLE(bridge_foreign_address, "bridge-foreign-address", warning, lasting,
    "",
    "A guest behind a bridge sends from {MAC}, which is another function's. It is not registered, "
    "since the guest would get that function's traffic.",
    "Give the guest an address of its own, or find out why it uses this one.")

TROUBLE(vf_limit, "vf-limit", warning, lasting,
    "Limit mcg_vf_groups=N reached",
    "A virtual function was refused a join, because it has as many {THINGS} as {OPTION} allows.",
    "If it needs more, raise the limit in /sys/module/mlx4_core/parameters/{OPTION}. Its "
    "interface's joins are then carried out at once, and a verbs program must join again.")

TROUBLE(deaf_by_limit, "deaf-group", error, lasting,
    "",
    "A virtual function's interface has joined a group, and does not receive it because of "
    "{OPTION}.",
    "Raise the limit in /sys/module/mlx4_core/parameters/{OPTION}, or have the function leave "
    "other groups. 'mcgtool groups' lists the deaf groups.")

TROUBLE(foreign_address, "foreign-address", warning, passing,
    "Address MAC belongs to another function",
    "A virtual function asked for traffic that belongs to the host or to another function, and "
    "was refused.",
    "Give it an address of its own, or find out why it asked. If all functions are trusted, "
    "mcg_vf_isolation=0 allows this.")

TROUBLE(shared_address, "shared-address", info, lasting,
    "",
    "Several functions receive the unicast address {MAC}, so each sees the others' traffic to "
    "it.",
    "None, if that is meant, as with VRRP or a failover. Otherwise assign each its own: 'ip "
    "link set PORT vf N mac MAC'.")

TROUBLE(too_many_functions, "too-many-functions", warning, lasting,
    "Port 1 has N functions, but a group holds M QPs",
    "Each of a port's {NUMBER} functions joins its broadcast group, which has fewer slots. "
    "Those that come last hear no broadcast, and so no ARP.",
    "{REMEDY}")
