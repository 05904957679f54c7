// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <string_view>

#include "host/modprobe.hpp"
#include "mcg/card.hpp"
#include "mcgtool/doctor/finding.hpp"

// The cause and the fix for each kind of finding that more than one source can give.
// Documentation/troubleshooting.rst lists them all.
namespace mcg {

// Joins that fail
Finding group_full(const Card& card);
Finding table_full(const Card& card);
Finding attach_failed(int error);
Finding subnet_refused_join(std::string_view mgid, int error, bool send_only);

// SR-IOV
Finding promisc_not_granted(const std::string& interface);
Finding vf_limit(bool of_qps);
Finding too_many_functions(const Card& card, std::uint64_t functions);

// A table that is not the one asked for
Finding firmware_clamp(bool of_entries, bool reduced);

// Options
Evidence evidence_of(const Assignment& assignment);
// Judges mlx4_core's options, given in the order in which the kernel gets them.
void check_options(const std::vector<Assignment>& assignments, Findings& findings);
// Whether the stock parameter gives the stock driver the size that log_mcg_size asks for.
bool stock_has_same_size(const std::vector<Assignment>& assignments);
Finding misread_conf(const Assignment& apparent);
// The others are those that it is given with. A log tells neither them nor its value.
Finding unknown_option(const KernelArgument& option, const std::vector<Assignment>& others = {});
Finding option_of_wrong_module(const std::string& module, const KernelArgument& option);
Finding option_out_of_range(const KernelArgument& argument);

// Those whose words are always the same
inline const Finding kDmfsTableFull{
    "table-full", Severity::error,
    "In DMFS the firmware has no room for another steering rule. Groups and flow rules "
    "share its table, and neither log_mcg_size nor log_num_mcg changes it.",
    "Use fewer groups or flow rules, or fewer QPs in one group.", "dmfs"};
inline const Finding kAttachRefused{
    "attach-refused", Severity::warning,
    "The driver refused a join, most likely because a group or the table is full. The "
    "line that says which is not here.",
    "Look for a line from mlx4_core just before this one, or run 'mcgtool doctor' on that "
    "host."};
inline const Finding kSelfTest{
    "self-test", Severity::info,
    "'mcgtool attach' or 'mcgtool stress' went past a limit on purpose, in groups of its own.",
    "None. The test's own report has its result."};
inline const Finding kSendOnlyJoin{
    "send-only-join", Severity::info,
    "A host sent to a group that has no listener, as it does with IGMP and MLD reports and router "
    "solicitations. The subnet manager creates no group for a sender, so such a join is expected "
    "to fail.",
    "None, unless a program should be listening to that group."};
inline const Finding kBroadcastRefused{
    "not-capacity", Severity::warning,
    "The subnet manager refused the join of IPoIB's broadcast group, so the interface has no "
    "carrier. The card's table plays no part in that, so resizing will not help.",
    "In the subnet manager's partitions.conf, check that the partition has the ipoib flag and "
    "includes this port, and that its rate and mtu are no higher than the port's.",
    "broadcast"};
inline const Finding kNoBroadcastGroup{
    "not-capacity", Severity::warning,
    "The partition has no IPoIB broadcast group, so no interface in it gets a carrier. The card's "
    "table plays no part in that, so resizing will not help.",
    "Give the partition the ipoib flag in opensm's partitions.conf, as in 'Default=0x7fff, ipoib: "
    "ALL=full;', and send opensm a SIGHUP.",
    "no broadcast"};
inline const Finding kGroupUnsuitable{
    "not-capacity", Severity::warning,
    "opensm refused a join because the group does not suit the port. Usually the port's rate or "
    "MTU is below the group's. Resizing the card's table will not help.",
    "Compare the port in 'ibstat' with the group in 'saquery -g'. Mend a link that has come up "
    "slow, or lower rate and mtu in opensm's partitions.conf.",
    "unsuitable"};
inline const Finding kNotInPartition{"not-capacity", Severity::warning,
                                     "opensm refused a join because the port is not in the group's "
                                     "partition. Resizing the card's table will not help.",
                                     "Add the port to that partition in opensm's partitions.conf.",
                                     "partition"};
inline const Finding kNoMlidLeft{
    "not-capacity", Severity::warning,
    "opensm has no multicast LID left for a new group. That limit is the switches', so resizing "
    "the card's table will not help.",
    "'saquery -g' lists the groups. With IPv6, consolidate_ipv6_snm_req in opensm.conf saves a LID "
    "for each address.",
    "mlid"};
inline const Finding kNoSubnetManager{
    "no-subnet-manager", Severity::warning,
    "An InfiniBand port has a link, and waits in state INIT for a subnet manager. Until one "
    "configures it, it carries no traffic and joins no group.",
    "Start opensm on one host of the fabric, or turn on a switch's subnet manager. 'sminfo' shows "
    "whether one answers."};
inline const Finding kNeedsDmfs{
    "needs-dmfs", Severity::error,
    "A program, such as libvma or DPDK, asked for flow steering. The card has that only with "
    "device-managed flow steering (DMFS), which is off.",
    "Run 'mcgtool config set log_num_mgm_entry_size=-1', and reload the driver as it says. In DMFS "
    "the firmware sets the multicast limits."};
inline const Finding kCardReset{
    "card-reset", Severity::error,
    "The card stopped answering or reported an internal error, upon which the driver resets it. "
    "That ends every QP and membership, so programs must be restarted.",
    "Update the card's firmware and the BIOS, check the card's cooling, and look for PCIe errors: "
    "AER in the kernel log, and the DevSta line of 'lspci -vv'."};
inline const Finding kDriverError{
    "driver-error", Severity::warning,
    "The driver logged an error that doctor has no rule for. It is not one of the messages of a "
    "full group or table.",
    "Read the log around the first such line, since later errors often follow from it."};
inline const Finding kSriovFailed{"sriov-failed", Severity::error,
                                  "SR-IOV could not be enabled, so the card runs with no virtual "
                                  "function. Usually the BIOS has left no address space for them.",
                                  "Enable SR-IOV, and decoding above 4G, in the BIOS. If it has no "
                                  "such setting, boot with pci=realloc."};
inline const Finding kTooFewVfsInFirmware{
    "sriov-failed", Severity::error,
    "The card's firmware allows fewer virtual functions than num_vfs asks for, so none was made.",
    "Ask for fewer, or raise NUM_OF_VFS with mstconfig and reboot.", "firmware"};
inline const Finding kBadVfCounts{
    "option-out-of-range", Severity::error,
    "This driver starts no card with these numbers of virtual functions.",
    "Each number of probe_vf must be at most its counterpart in num_vfs, so give both in the same "
    "form: one number, or three. A port takes 64 VFs and a card 126.",
    "VFs"};
inline const Finding kCardFailedAttach{
    "not-capacity", Severity::error,
    "The card failed a table command, or returned a corrupt entry. Resizing will not help.",
    "Look for 'command 0x.. failed' or a reset before this line. Reload the driver, and "
    "update the firmware if it recurs.",
    "card"};
inline const Finding kMemlock{
    "memlock", Severity::error,
    "QPs, CQs and buffers take locked memory. This ENOMEM points to the limit on that "
    "(RLIMIT_MEMLOCK), not to the multicast table.",
    "Give a service LimitMEMLOCK=infinity in its unit, a login memlock in "
    "/etc/security/limits.conf, and a container --ulimit memlock=-1."};
inline const Finding kMacTableFull{
    "mac-table-full", Severity::warning,
    "A port can register 128 unicast addresses, its virtual functions' included, and all are "
    "taken. With one more, mlx4_en makes the port promiscuous, and the host must sort all of the "
    "link's traffic itself. No setting raises this limit.",
    "Use ipvlan, which shares the port's address, instead of macvlan, or spread the addresses "
    "over more ports."};
inline const Finding kVlanTableFull{
    "vlan-table-full", Severity::warning,
    "A port can register 126 VLANs, and all are taken. Adding another fails with 'No space left on "
    "device', so a bridge that was given a range such as 2-4094 has only its start. No setting "
    "raises this limit.",
    "Give the port only the VLANs that are in use, at most 126 (bridge-vids in "
    "/etc/network/interfaces), or use a bridge without VLAN filtering, which registers none."};
inline const Finding kDmfsIgnoresSize{
    "dmfs-ignores-size", Severity::warning,
    "A log_num_mgm_entry_size of 0 or less asks for device-managed flow steering (DMFS). "
    "There the firmware sets the limit, and log_mcg_size and log_num_mcg are ignored.",
    "If nothing needs DMFS (libvma, DPDK and ethtool flow rules do), remove that option. "
    "Otherwise remove the size."};
inline const Finding kVfIgnoresSize{
    "vf-ignores-size", Severity::warning,
    "A virtual function uses its host's table, so log_mcg_size and log_num_mcg are ignored.",
    "Set them on the host."};
inline const Finding kCacheMismatch{
    "cache-mismatch", Severity::warning,
    "The table cache disagreed with the card and turned itself off. The card's answer was "
    "used, and joins now go at the usual speed.",
    "Run 'mcgtool config unset mcg_cache', and report the card's firmware version."};
inline const Finding kIcmMemory{
    "icm-memory", Severity::error,
    "The card's tables did not fit in the host's memory, so the driver gave up. The "
    "multicast table takes 8 MiB by default, and 128 MiB in DMFS.",
    "Give the host more memory (for a kdump kernel, a larger crashkernel=). Or lower "
    "log_mcg_size and log_num_mcg, and remove a request for DMFS."};
inline const Finding kProbeFailed{
    "probe-failed", Severity::error, "The driver could not start the card.",
    "The lines from mlx4_core before this one say why. Try it with no options, and "
    "with debug_level=1 for more."};
inline const Finding kProbeFailedForCause{
    "probe-failed", Severity::error,
    "The driver could not start the card. The first line of the evidence gives the cause.",
    "If it names an interrupt, check that the platform or the hypervisor gives the card MSI-X. "
    "Otherwise update the firmware, and try the driver with no options and with debug_level=1.",
    "cause"};
inline const Finding kSymbolMismatch{
    "symbol-mismatch", Severity::error,
    "Modules from different builds are mixed: mlx4_core, mlx4_ib, mlx4_en and the kernel "
    "must match.",
    "Compare the paths from 'modinfo -n mlx4_core mlx4_ib mlx4_en'. Remove leftovers of a "
    "vendor's package, rebuild the module for the running kernel, then run depmod and "
    "rebuild the initramfs."};
inline const Finding kUnsignedModule{
    "unsigned-module", Severity::error,
    "The kernel takes only modules signed with a key that it trusts, as under Secure Boot.",
    "Sign the module and enrol the key. DKMS signs for you: run "
    "'mokutil --import /var/lib/dkms/mok.pub', reboot, and confirm on the console."};
inline const Finding kUnnamedUnsignedModule{
    "unsigned-module", Severity::warning,
    "The kernel rejected a module that is not signed with a key that it trusts, as under Secure "
    "Boot. Its line does not say which, but 'modprobe mlx4_core' tells whether it was this one.",
    kUnsignedModule.fix, "unnamed"};
inline const Finding kVendorDriver{
    "vendor-driver", Severity::warning,
    "The vendor's driver (MLNX_OFED) is in use. The mlx4-mcg module and its log_mcg_size "
    "do not apply to it.",
    "Size the table with that driver's log_num_mgm_entry_size, or remove it and go back to "
    "the kernel's driver."};
inline const Finding kBlacklisted{
    "blacklisted", Severity::info,
    "mlx4_core is blacklisted, so it is not loaded when the card is found.",
    "If that is not meant, remove the line and rebuild the initramfs."};
inline const Finding kTableDidNotFit{
    "icm-memory", Severity::warning,
    "The table that was asked for did not fit in memory, so the card came up with a "
    "smaller one. The driver takes at most a quarter of what is available.",
    "Ask for less ('mcgtool plan --shrink' shows the memory), or load the driver when "
    "more is free, as at boot.",
    "fallback"};
inline const Finding kTableRefused{
    "firmware-clamp", Severity::warning,
    "The card refused the table that was asked for, and came up with a smaller one.",
    "Try a smaller log_mcg_size or log_num_mcg, or update the firmware.", "refusal"};

}  // namespace mcg
