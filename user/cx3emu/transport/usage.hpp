// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string_view>

namespace cx3 {

inline constexpr std::string_view kUsage =
    R"(usage: cx3emu --qtest-fd N [--control-fd N] [--guests-fd N] --card fd=N[,KEY=VALUE...]...

Up to 16 ConnectX-3 cards in software, for QEMU's x-pci-proxy-dev. selftests/vm/run starts it.
Each N is an inherited stream socket. A line "CARD VF" on the guests' socket, sent together with
another QEMU's proxy and qtest sockets, gives that QEMU the VF until it closes either.
The exit status is 0 when QEMU closes, 2 for a bad option and 1 otherwise.

Settings that are read when the driver loads. A reset of the card leaves all settings alone.
  max_qp_per_mcg=N, max_mcgs=N  the limits that the firmware reports: a power of two, or 0 for unset
  port_type=ib|eth              of both ports; the default is ib
  port_state=active|init        active, the default, has a LID; init waits for a subnet manager
  dmfs=0|1                      offer flow steering, with 244 QPs in a group and 131072 groups; the
                                driver asks for it with log_num_mgm_entry_size=-1
  max_flows=N                   flow steering holds only N different matches
  steering=b0|a0                a0 withholds B0, as a ConnectX-2 does
  vfs=N                         offer up to 64 virtual functions; only --card can set it
  max_icm_bytes=N               MAP_ICM fails beyond this total; 0 is no limit
  max_mcg_table_bytes=N         INIT_HCA refuses a larger table; 0 is no limit

Faults, which take effect at once. A count starts from now, and 0 disarms it.
  hash=random|collide|N         use every hash head, one, or N; groups filed under another are lost
  multicast_filter=exact|inert  inert passes every frame, except in A0 steering
  drop_deliveries=0|1           multicast reaches no QP of this card
  ignore_vf_reset=0|1           a VF's driver that asks for a reset gets no answer
  fail_cmd=NAME:N[:COUNT]       the Nth such command, and the COUNT - 1 after it, do nothing and
                                report an internal error; NAME is the driver's, as in WRITE_MCG,
                                or ANY; several commands can be armed at once
  fail_every=NAME:N             likewise, every Nth
  timeout_cmd=NAME:N            the Nth such command never finishes
  alter_entry=N                 the Nth entry written with members loses its last one
  overstate_count=N             the Nth such entry claims one more member than an entry holds
  drop_completion=N, duplicate_completion=N
                                of the Nth successful receive on a QP of user space
  corrupt_completion=N[:HOW]    invert that message's last byte (payload, the default) or its first
                                (header), or report a wrong length (length)

Requests, as "cx3ctl CARD REQUEST" in a guest. Cards count from 0. On the control socket a request
is a line, and its reply ends with "ok" or "error: TEXT".
  set KEY=VALUE,...   change all of these settings or, after an error, none
  defaults            return to the settings of --card, with every counted fault disarmed
  counters            print NAME VALUE lines, which survive a reset: cmd.NAME for each command,
                      failed.NAME once a fault has failed it, the traffic, each kind of mistake by
                      the guest, function_resets, the frames that a port's filters dropped
                      (multicast_filtered, vlan_filtered), and those that a VF was not allowed
                      (vlan_blocked, source_blocked)
  table               print the table's shape, then INDEX GID PROTOCOL QPN,QPN for each group in a
                      chain; it reads the guest's ICM, as delivery does
  rules               in flow steering, print HANDLE PORT PRIORITY QPN MATCH for each rule; a match
                      reads like "udp vlan=000a/0fff dst_ip=ef010203", in hexadecimal
  port N              print the port's filters, and the QPs in its default entries
  held                print the pages and queues that the driver has not taken back; all are 0
                      after a clean unload or a reset
  firmware-join PORT MAC QPN, firmware-leave PORT MAC QPN
                      the firmware asks the driver to add or remove one of its own QPs, which are
                      those below 64, as for a management controller; neither waits for the answer
  firmware            print how many of those are pending and answered, the last answer, and the
                      frames that each such QP has received
  fatal               stop the card and fill its error buffer, which the driver polls
  pci-error KIND      report a fatal or nonfatal PCI Express error; only a card with vfs can
)";

}  // namespace cx3
