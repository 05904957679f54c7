#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What show, groups, monitor and doctor say about an Ethernet port that has run out of something.
# guest: --cpus 1
# kernels: any

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# shows FILTER VALUE: for card 0.
shows() {
	[ "$(mcgtool -j show "pci/${pci[0]}" --top 0 | jq -c ".devices[0] | $1")" = "$2" ]
}

# expect_metric NAME VALUE
expect_metric() {
	run mcgtool show "pci/${pci[0]}" --prometheus
	expect_eq "$1" "$(grep -m1 "^mlx4_mcg_$1{" <<<"$out" | cut -d' ' -f2)" "$2"
}

a_deaf_group() {
	hold_macs 0 1 56
	start_monitor
	listen join 0 1
	expect_event group-full '"address":"239.1.0.0"' '"state":"deaf"' '"spilled":0' '"deaf":1'
	run mcgtool -j groups "pci/${pci[0]}" --group 239.1.0.0
	expect_json '[.groups[] | [.state, .member_count, .members[-1].kernel]]' \
		'[["in-table",56,"mlx4_en"],["deaf",1,"mlx4_en"]]'
	run mcgtool show "pci/${pci[0]}" --warn-at 100
	expect_status 1
	expect_said "deaf-group on ${pci[0]} (group)"
	expect_metric deaf_joins 1
	run mcgtool doctor
	expect_contains "$out" "error: deaf-group"
	expect_said "group 01:00:5e:01:00:00 (*.1.0.0) on port 1"
	stop "$server"
	wait_for shows .occupancy.deaf 0
}

spilled_groups() {
	local address spilled
	start_monitor
	listen join 0 300
	wait_for lists_groups 300
	expect_event table-full '"state":"spilled"' '"spilled":1'
	run mcgtool -j groups "pci/${pci[0]}"
	read -r spilled address < <(jq -r '[.groups[] | select(.state == "spilled")] |
		"\(length) \(map(.address | values)[0])"' <<<"$out")
	expect_between "spilled groups" "$spilled" 44 300
	expect_metric spilled_joins "$spilled"
	wait_for shows '[.occupancy.spilled, .ethernet_ports[0].filter_bypassed]' "[$spilled,true]"
	run mcgtool groups "pci/${pci[0]}" --group "$address"
	expect_contains "$out" "1 group, 1 spilled"
	run mcgtool show --nagios
	expect_status 1
	expect_findings 1 spilled-group
	expect_contains "$out" log_num_mcg=13
	stop "$server"
	wait_for shows .occupancy.spilled 0
}

lists_groups() {
	[ "$(mcgtool groups "pci/${pci[0]}" | grep -c ^01:00:5e:01)" = "$1" ]
}

promiscuous_listeners() {
	local listeners='.ethernet_ports[0] | [.multicast_listeners, .unicast_listeners, .unicast_fallback]'
	wait_for shows "$listeners" '[0,0,false]'
	ip link set dev "${netdev[0]}" promisc on
	defer ip link set dev "${netdev[0]}" promisc off
	wait_for shows "$listeners" '[1,1,false]'
}

too_many_macvlans() {
	local i
	defer ip link delete group 14
	for i in {1..135}; do
		echo "link add link ${netdev[0]} name mv$i group 14 type macvlan"
		echo "link set mv$i addrgenmode none"
		echo "link set mv$i up"
	done | ip -batch -
	wait_for shows '.ethernet_ports[0] | [.macs, .macs_max, .unicast_fallback]' '[128,128,true]'
	run mcgtool doctor
	expect_contains "$out" "warning: mac-table-full"
	expect_contains "$out" ipvlan
}

too_many_vlans() {
	ip link add all-vlans type bridge vlan_filtering 1
	defer ip link delete all-vlans
	ip link set dev "${netdev[0]}" master all-vlans
	run bridge vlan add dev "${netdev[0]}" vid 2-4094
	expect_contains "$err" "No space left on device"
	expect_metric port_vlans 126
	run mcgtool doctor
	expect_contains "$out" "warning: vlan-table-full"
	ip link set dev all-vlans type bridge vlan_filtering 0
	ip link set dev "${netdev[0]}" nomaster
	run mcgtool doctor
	expect_lacks "$out" vlan-table-full
	expect_lacks "$out" mac-table-full
}

stack_drops() {
	cat "/sys/class/net/${netdev[0]}/statistics/rx_dropped"
}

stack_drops_exceed() {
	(($(stack_drops) > $1))
}

frames_that_nobody_wants() {
	spawn_on 1 python3 -BS -c 'import socket, sys, time
wire = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
wire.bind((sys.argv[1], 0))
for _ in range(100_000):
    wire.send(bytes.fromhex("ffffffffffff 020000000001 88b5") + bytes(46))
    time.sleep(0.001)' "${netdev[1]}"
	wait_for stack_drops_exceed 100
	local before
	before=$(stack_drops)
	run mcgtool doctor
	expect_lacks "$out" rx-drops
	expect_between "frames that the stack dropped meanwhile" $(($(stack_drops) - before)) 1 100000
}

start_small_ethernet() {
	start_ethernet 512 log_num_mcg=8
}

for_all_cases start_small_ethernet
run_cases spilled_groups a_deaf_group promiscuous_listeners too_many_macvlans too_many_vlans \
	frames_that_nobody_wants
