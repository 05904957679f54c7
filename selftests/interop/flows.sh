#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Flow rules from ethtool and perftest, in device-managed steering. Card 1 sends to card 0.

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

start_flows() {
	card_set dmfs=1
	CARDS=2 load_ethernet $dmfs_option
	connect 0 1
	wait_for answers "${address[0]}"
}

# Only a rule sends a frame to the second ring.
second_ring() {
	ethtool -S "${netdev[0]}" | awk '$1 == "rx1_packets:" { print $2 }'
}

second_ring_has() {
	[ "$(second_ring)" -ge "$1" ]
}

# expect_steered COUNT tcp|udp/ADDRESS/PORT...: so many of these packets reach the second ring.
# The last must be one of them, so that all have arrived when it has.
expect_steered() {
	local before
	before=$(second_ring)
	# shellcheck disable=SC2016 # for the inner shell
	on 1 bash -c 'for to; do echo >"/dev/$to"; done 2>/dev/null; true' - "${@:2}"
	wait_for second_ring_has $((before + $1))
	expect_eq "packets on the second ring" $(($(second_ring) - before)) "$1"
}

a_port_selects_a_ring() {
	add_rule 1 udp4 dst-port 5000 action 1
	add_rule 2 tcp4 src-ip "${address[1]}" dst-port 6000 action 1
	expect_steered 1 "udp/${address[0]}/"{6000,5001} "tcp/${address[0]}/"{5000,6000}
	expect_steered 1 "udp/${address[0]}/5000"
	expect_rule "tcp from ${address[1]} to port 6000" "[mlx4_en]"
}

a_vlan_selects_a_ring() {
	add_link 0 seven link "${netdev[0]}" type vlan id 7
	add_link 1 seven link "${netdev[1]}" type vlan id 7
	expect_reachable seven seven
	add_rule 1 udp4 dst-port 5000 vlan 7 m 0xf000 action 1
	expect_steered 1 "udp/${address[0]}/5000" udp/198.51.100.1/5000
}

the_first_rule_wins() {
	add_rule 5 ip4 src-ip "${address[1]}" action -1
	run answers "${address[0]}"
	expect_status 1
	add_rule 4 ether dst "$(<"/sys/class/net/${netdev[0]}/address")" proto 0x0800 action 1
	expect_steered 1 "udp/${address[0]}/5000"
	answers "${address[0]}"
}

default_rules_catch_the_rest() {
	listen watch 0 1
	ip link set dev "${netdev[0]}" allmulticast on
	wait_for port_has default_multicast "[0-9]+"
	send 0 1
	ip link set dev "${netdev[0]}" allmulticast off
	add_link 0 hub address 02:00:00:00:00:09 type bridge
	ip link set dev "${netdev[0]}" master hub
	expect_reachable hub
}

# The last case, since card 1 leaves its namespace: there, 6.12 counts its verbs port as down.
raw_ethernet_bw_receives() {
	local own=02:00:00:00:00:63 peer=02:00:00:00:00:64
	on 1 ip link set dev "${netdev[1]}" netns 1
	ip link set dev "${netdev[1]}" up
	wait_for port_is ACTIVE 1
	start_server 0 raw_ethernet_bw -d "${dev[0]}" --server -F -n 50 -s 200 -B $own -E $peer
	await_server card_has_rule dst_mac=020000000063
	expect_rule $own "raw_ethernet_bw["
	expect_client raw_ethernet_bw -d "${dev[1]}" --client -F -D 4 -s 200 -B $peer -E $own
	expect_server_success
}

for_all_cases start_flows
run_cases a_port_selects_a_ring a_vlan_selects_a_ring the_first_rule_wins default_rules_catch_the_rest \
	raw_ethernet_bw_receives
