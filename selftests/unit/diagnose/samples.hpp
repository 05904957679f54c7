// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string_view>

namespace mcg {

struct DoctorSample {
    std::string_view text;
    std::string_view ids;     // in the order of the report
    std::string_view advice;  // part of the first finding's cause or fix
};

// Messages without their time stamps, in the wording of the drivers' and programs' sources.
inline constexpr DoctorSample kLogSamples[] = {
    {"mlx4_core 0000:21:00.0: MGM at index 1a2b is full\nmulticast attach op failed, err -12\n",
     "group-full", "log_num_mgm_entry_size=12 holds 1016"},
    {"mlx4_core 0000:21:00.0: MGM at index 7 is full: group ff0e::1 has 56 QPs, QP 00009c refused; "
     "raise log_mcg_size\n",
     "group-full", "log_mcg_size=9 holds 120"},
    {"mlx4_core 0000:21:00.0: MCG table: log_mcg_size 11, 504 QPs per group, 8192 entries\n"
     "mlx4_core 0000:21:00.0: MGM at index 7 is full\n",
     "group-full", "log_num_mgm_entry_size=12 holds 1016"},
    {"mlx4_core 0000:21:00.0: MGM at index 7 is full: group ff0e::1 has 120 QPs, QP 00009c "
     "refused; "
     "the firmware's max_qp_per_mcg allows no larger log_mcg_size\n",
     "group-full", "No setting that this firmware allows holds 121 QPs"},
    {"mlx4_core 0000:21:00.0: No AMGM entries left: the table of 8192 entries is full, group "
     "ff0e::1 "
     "refused; the firmware's max_mcgs allows no larger log_num_mcg\n",
     "table-full", "No setting that this firmware allows holds more groups"},
    {"mlx4_core 0000:21:00.0: No AMGM entries left\n", "table-full", "will not help"},
    {"mlx4_core 0000:21:00.0: No AMGM entries left: the table of 16384 entries is full\n",
     "table-full", "log_num_mcg=15 holds 16385"},
    {"mlx4_core 0000:21:00.0: mcg table is full. Fail to register network rule\n", "table-full",
     "DMFS"},
    {"mlx4_core 0000:21:00.0: command 0x65 failed: fw status = 0x8\n"
     "mlx4_core 0000:21:00.0: Flow match is full (inferred): group ff0e::1 has 244 QPs\n"
     "mlx4_core 0000:21:00.0: mcg table is full. Fail to register network rule\n"
     "mlx4_core 0000:21:00.0: port = 1 prio = 0x5000 qp = 0x309 dst-gid = ff0e::1\n",
     "group-full", "In DMFS the firmware"},
    {"multicast attach op failed, err -12\n", "attach-refused", "is not here"},
    {"ib1: failed to attach to multicast group, ret = -22\n", "not-capacity", "-22 (Invalid"},
    {"ib1: multicast join failed for ff12:401b:ffff:0000:0000:0000:0000:0001, status -110\n",
     "not-capacity", "sminfo"},
    {"ib1: multicast join failed for ff12:601b:8000:0000:0000:0000:0000:0002, status -22\n",
     "bad-pkey", "P_Key 0x8000"},
    {"mlx4_en: eth4: Failed registering MAC 02:00:00:00:00:81 on port 1: -28\n", "mac-table-full",
     "ipvlan"},
    {"mlx4_core 0000:21:00.0: No AMGM entries left: the table of 8192 entries is full, group "
     "::1:0:0:100:5e0a:e9 refused, now spilled; the firmware's max_mcgs allows no larger "
     "log_num_mcg\n",
     "spilled-group", "No setting that this firmware allows"},
    {"libibverbs: Warning: RLIMIT_MEMLOCK is 16384 bytes.\n", "memlock", "LimitMEMLOCK"},
    {"ticker: ibv_create_qp() failed: Cannot allocate memory\n", "memlock", "RLIMIT_MEMLOCK"},
    {"mlx4_core: unknown parameter 'log_num_mcg' ignored\n", "unknown-option", "initramfs"},
    {"mlx4_core: bad log_mcg_size: 12\n", "option-out-of-range", "log_num_mgm_entry_size=12"},
    {"mlx4_core: `big' invalid for parameter `msi_x'\n", "option-out-of-range", "msi_x=big"},
    {"mlx4_en: disagrees about version of symbol mlx4_qp_alloc\n"
     "mlx4_en: Unknown symbol mlx4_qp_alloc (err -22)\n",
     "symbol-mismatch", "different builds"},
    {"modprobe: ERROR: could not insert 'mlx4_core': Required key not available\n",
     "unsigned-module", "enrol"},
    {"mlx4_core 0000:21:00.0: Failed to map MCG context memory, aborting\n"
     "mlx4_core: probe of 0000:21:00.0 failed with error -12\n",
     "icm-memory", "128 MiB"},
    {"mlx4_core 0000:21:00.0: probe with driver mlx4_core failed with error -5\n", "probe-failed",
     "debug_level"},
    {"mlx4_core 0000:21:00.0: log_mcg_size 11 exceeds the firmware's max_qp_per_mcg 128; using 9\n",
     "firmware-clamp", "stepped down"},
    {"mlx4_core 0000:21:00.0: MCG table of 268435456 bytes (log_mcg_size 11, log_num_mcg 17) "
     "exceeds a quarter of available memory; falling back to log_mcg_size 10, log_num_mcg 13\n",
     "icm-memory", "smaller one"},
    {"mlx4_core: Mellanox ConnectX core driver v4.6-1.0.1\n", "vendor-driver", "do not apply"},
    {"mlx4_core: Mellanox ConnectX core driver v1.1-mlnx_ofed2.0.3 (May 2, 2013)\n",
     "vendor-driver", "do not apply"},
    {"mlx4_core: Mellanox ConnectX core driver v4.0-0\n", "", ""},
    {"mlx4_core 0000:82:00.0: command 0x25 timed out (go bit not cleared)\n"
     "mlx4_core 0000:82:00.0: device is going to be reset\n"
     "mlx4_core 0000:82:00.0: device was reset successfully\n",
     "card-reset", "BIOS"},
    {"mlx4_en: eth4: Link Up\nmlx4_en: eth4: Failed activating Rx CQ\n", "driver-error", "no rule"},
    {"NETDEV WATCHDOG: eth4 (mlx4_core): transmit queue 0 timed out\n", "driver-error", "no rule"},
    {"ib1: failed to modify QP to RTS: -22\n", "driver-error", "no rule"},
    {"mlx4_en: eth4: Link Up\nmlx4_en: eth4: Using 16 TX rings\n", "", ""},
    {"mlx4_core 0000:82:00.0: QUERY_FW command failed, aborting\n"
     "mlx4_core: probe of 0000:82:00.0 failed with error -5\n",
     "probe-failed", "gives the cause"},
    {"mlx4_core 0000:82:00.0: Failed to enable SR-IOV, continuing without SR-IOV (err = -12)\n",
     "sriov-failed", "pci=realloc"},
    {"mlx4_core 0000:82:00.1: Detected virtual function - running in slave mode\n"
     "mlx4_en: eth7: Steering Mode 1\ndevice eth7 entered promiscuous mode\n",
     "promisc-not-granted", "bridge fdb add MAC dev eth7"},
    {"mlx4_en: eth7: Steering Mode 1\ndevice eth7 entered promiscuous mode\n", "", ""},
    {"mlx4_core 0000:82:00.0: Running in master mode\n"
     "mlx4_core 0000:82:00.1: log_mcg_size and log_num_mcg are ignored on a VF\n",
     "", ""},
    {"mlx4_core 0000:00:05.0: log_mcg_size and log_num_mcg are ignored on a VF\n",
     "vf-ignores-size", "on the host"},
    {"<mlx4_ib> __mlx4_ib_create_flow: Device managed flow steering is disabled. Fail to register "
     "network rule.\n",
     "needs-dmfs", "log_num_mgm_entry_size=-1"},
    {"ib1: sendonly multicast join failed for ff12:601b:ffff:0000:0000:0000:0000:0002, status "
     "-22\n",
     "send-only-join", "expected to fail"},
    {"ib2: failed to attach to multicast group, ret = -22\n"
     "ib2: couldn't attach QP to multicast group ff12:401b:8002:0000:0000:0000:0000:0001\n"
     "ib2: multicast join failed for ff12:401b:8002:0000:0000:0000:0000:0001, status -22\n",
     "not-capacity", "An attach failed"},
    {"ib2: multicast join failed for ff12:401b:8002:0000:0000:0000:ffff:ffff, status -22\n"
     "0x01 -> mcmr_rcv_join_mgrp: ERR 1B11: MGID: ff12:401b:8002::ffff:ffff\n",
     "not-capacity", "no IPoIB broadcast group"},
    {"0x01 -> mcmr_rcv_join_mgrp: ERR 1B12: validate_port_caps failed\n", "not-capacity",
     "rate or MTU"},
    {"Loading of module with unavailable key is rejected\n"
     "systemd-modules-load[80]: Failed to insert module 'mlx4_en'\n",
     "unsigned-module", "enrol"},
    {"mlx4_core 0000:21:00.0: Catastrophic error buffer at 0x3c010, size 0x10, BAR 0\n"
     "ib3: restarting multicast task\n",
     "", ""},
    {"mlx4_en: eth4: Link Down\nno idea why it cannot come up, something failed\n", "", ""},
    {"mlx4_core 0000:21:00.0: command 0xc failed: fw status = 0x40\n"
     "mlx4_core 0000:21:00.0: Unable to determine PCIe device BW capabilities\n",
     "", ""},
    {"mlx4_en: eth4: the flux capacitor has failed\n", "unjudged-lines", "dmesg -x"},
    {"infiniband mlx4_2: Couldn't register device with driver model\n", "driver-error", "no rule"},
    {"mlx4_core 0000:82:00.0: device is going to be reset\n"
     "mlx4_core 0000:82:00.0: Failed to obtain HW semaphore, aborting\n"
     "mlx4_core 0000:82:00.0: Fail to reset HCA\nmlx4_en: eth4: Failed activating Rx CQ\n",
     "card-reset", "still down"},
    {"mlx4_core 0000:00:09.0: Internal error detected on the communication channel\n"
     "mlx4_core 0000:00:09.0: device is going to be reset\n"
     "mlx4_core 0000:00:09.0: VF reset is not needed\n",
     "vf-withdrawn", "Look on the host"},
    {"mlx4_core 0000:21:00.0: DMFS is not enabled, failed to register network rule.\n",
     "needs-dmfs", "log_num_mgm_entry_size=-1"},
    {"mlx4_core 0000:21:00.0: Rule exceeds the dmfs_high_rate_mode limitations, failed to register "
     "network rule.\nmulticast attach op failed, err -6\n",
     "rule-not-allowed", "firmware is not at fault"},
    {"mlx4_en: eth4: Link Up\nmlx4_en: eth4: Link Down\nmlx4_en: eth4: Link Up\n"
     "mlx4_en: eth4: Link Down\nmlx4_en: eth4: Link Up\nmlx4_en: eth4: Link Down\n",
     "link-flapping", "optic"},
    {"mlx4_en: eth4: Link Down\nmlx4_en: eth4: Link Up\nmlx4_en: eth4: Link Down\n"
     "mlx4_en: eth5: Link Down\nmlx4_en: eth4: Link Up\n",
     "", ""},
    {"mlx4_core 0000:21:00.0: Only same port types supported on this HCA, aborting\n", "port-type",
     "PSID"},
    {"common_mlx4: cannot list devices, is ib_uverbs loaded?\n", "module-missing",
     "ib_uverbs mlx4_ib"},
    {"kworker/3:1: page allocation failure: order:2, mode:0x4020\n"
     "mlx4_alloc_pages.isra.9+0x51/0x150 [mlx4_en]\nmlx4_en_poll_rx_cq+0x3f/0x80 [mlx4_en]\n",
     "rx-no-memory", "min_free_kbytes"},
    {"java: page allocation failure: order:4\nMem-Info:\nmlx4_en_poll_rx_cq+0x3f/0x80 [mlx4_en]\n",
     "", ""},
    {"quotes: MCAST_JOIN_GROUP 239.7.7.7 failed: ENOBUFS\n", "socket-limit",
     "igmp_max_memberships"},
    {"ib4: packet len 9000 (> 4096) too long to send, dropping\n", "multicast-mtu",
     "within 4092 bytes"},
    {"mlx4_en: WARNING: illegal module parameter inline_thold 200 - should be in range 17-104, "
     "will "
     "be changed to default (104)\n",
     "option-out-of-range", "from 17 to 104"},
    {"mlx4_core 0000:21:00.0: Driver doesn't support SRIOV configuration via sysfs\n",
     "sriov-failed", "num_vfs="},
    {"ib0.8001: P_Key 0x8001 is not found\nib0.8002: P_Key 0x8002 is not found\n"
     "IPv6: ADDRCONF(NETDEV_CHANGE): ib0.8001: link becomes ready\n",
     "bad-pkey", "partition 0x8002"},
    {"mlx4_core 0000:21:00.0: Failed to bond device: -95\nmlx4_en 0000:21:00.0: Fail to bond "
     "device\n",
     "bond-not-offloaded", "works regardless"},
    {"mlx4_core 10000:01:00.0: Address 02:00:00:00:00:01 belongs to another function: QP 000a01 "
     "refused for VF 1, now deaf\n",
     "foreign-address", "mcg_vf_isolation"},
    {"mlx4-mcg: loaded the stock mlx4_core instead: mlx4_mcg=off is on the kernel's command line\n",
     "stock-driver-loaded", "mlx4-mcg-dkms status"},
    {"Warning: Disabled Hardware is detected: mlx4_core:1003:15B3 @ 0000:21:00.0 is no longer "
     "enabled "
     "in this release.\nmlx4_core 0000:21:00.0: probe with driver mlx4_core failed with error "
     "-13\n",
     "card-disabled", "bring the card back"},
    {"ib_mthca 0000:08:00.0: MGM at index 1a2b is full\n"
     "mlx5_core 0000:09:00.0: No AMGM entries left\n"
     "e1000e: unknown parameter 'log_mcg_size' ignored\n"
     "zfs: disagrees about version of symbol module_layout\n"
     "modprobe: ERROR: could not insert 'nvidia': Key was rejected by service\n",
     "nothing-relevant", "nothing about"},
};

inline constexpr DoctorSample kFileSamples[] = {
    {"# tickers\noptions mlx4-core \\\n\tlog-mcg-size=0xb\n", "", ""},
    {"options mlx4_core log_mcg_size=10 log_num_mgm_entry_size=-7\n", "dmfs-ignores-size",
     "firmware sets the limit"},
    {"options mlx4_core log_num_mgm_entry_size=-10 msi_x=1\n", "option-out-of-range", "vendor's"},
    {"options mlx4_core log_mcg_size=08\n", "option-out-of-range", "octal"},
    {"options mlx4_core log_mcg_size=10\noptions mlx4_core num_vfs=1,0 log_mcg_size=8\n",
     "duplicate-option", "later value, 8, wins"},
    {"options mlx4_core log_num_qp=20\n", "unknown-option", "no option 'log_num_qp'"},
    {"options mlx4_core log_num_mtt=22\n", "unknown-option", "vendor's driver"},
    {"options mlx4_core log_mgm_entry_size=-1\n", "unknown-option",
     "Did you mean log_num_mgm_entry_size?"},
    {"options mlx4_core num_vfs=3 probe_vf=5\n", "option-out-of-range", "probe_vf must be at most"},
    {"CA 'mlx4_1'\n\tPort 2:\n\t\tState: Initializing\n", "no-subnet-manager", "opensm"},
    {"options mlx4_core log_mgc_size=9\n", "unknown-option", "Did you mean log_mcg_size?"},
    {"options mlx4_ib log_mcg_size=9\n", "unknown-option", "'options mlx4_core'"},
    {"options mlx4_en pfctx=3 inline_thold=128\n", "option-out-of-range", "from 17 to 104"},
    {"options mlx4_en inline_thold=64\n", "", ""},
    {"link mlx4_0/1 state DOWN physical_state POLLING\nlink mlx4_0/2 state DOWN physical_state "
     "POLLING\n",
     "no-link", "cable"},
    {"CA 'mlx4_1'\n\tPort 1:\n\t\tState: Active\n\tPort 2:\n\t\tState: Down\n", "", ""},
    {"CA 'mlx5_0'\n\tCA type: MT4119\n\tPort 1:\n\t\tState: Initializing\n", "nothing-relevant",
     "nothing about"},
    {"Module Size Used by\nmlx4_core 376832 0\n", "module-missing", "modprobe mlx4_en"},
    {"mlx4_en 155648 0\nmlx4_core 376832 1 mlx4_en\n", "", ""},
    {"ib2: flags=4099<UP,BROADCAST,MULTICAST> mtu 4092\n7: ib2: <NO-CARRIER,UP> mtu 4092\n", "",
     ""},
    {"options bonding max_bonds=2\nblacklist nouveau\n", "nothing-relevant", "nothing about"},
    {"hca_id:\tibp33s0\n\tvendor_part_id:\t\t4099\n\tmax_mcast_grp:\t\t8192\n"
     "\tmax_mcast_qp_attach:\t120\n",
     "capacity", "Size 9: 120 QPs per group, 4 MiB"},
    {"hca_id:\tmlx5_0\n\tvendor_part_id:\t\t4119\n\tmax_mcast_qp_attach:\t120\n",
     "nothing-relevant", "nothing about"},
};

}  // namespace mcg
