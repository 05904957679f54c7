#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The table under the stock mlx4_en.
# guest: --cpus 1

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

mlx4_en_pings() {
	pings -s 4000
}

# The receiver's stack drops a datagram whose checksum the sending card got wrong.
a_thousand_groups_deliver() {
	listen join 0 1000
	await_groups 1000
	send 0 1000
	expect_received 1000
	stop "$server"
	await_groups 0
}

# mlx4_en logs a refusal and never tries again. On the stock driver the group must be joined anew.
a_full_group_is_reported() {
	local complaint="${netdev[0]}: Fail to attach multicast address"
	hold_macs 0 1 56
	on_stock_driver || start_monitor
	listen join 0 2
	await_groups 2
	send 0 2
	expect_received 1
	if on_stock_driver; then
		expect_lacks "$(kernel_log)" "$complaint"
	else
		expect_contains "$(kernel_log)" "$complaint"
		expect_event group-full '"address":"239.1.0.0"'
	fi

	expect_drive detach eth group=$mac_base qpn=9055
	send 0 2
	if on_stock_driver; then
		expect_lacks "$(<"$scratch/server")" "received 0"
	else
		wait_for server_has_said "received 0"
	fi
}

# Each round leaves mlx4_en's last QP promiscuous, and 56 of them would fill every entry.
a_port_outlives_its_dead_listeners() {
	local round
	for round in {1..58}; do
		printf "link set dev ${netdev[0]} %s\n" "allmulticast on" "mtu $((1400 + round))" "allmulticast off"
	done | ip -batch -
	defer ip link set dev "${netdev[0]}" mtu 1500
	wait_for has_carrier 0
	on 1 ip neighbour flush all
	run on 1 ping -c 3 -i 0.2 -w 20 "${address[0]}"
	expect_status 0
	on_stock_driver || expect_eq "promiscuous QPs" "$(port_state default_multicast)" none
}

filter_is() {
	[ "$(port_state multicast_filter)" = "$1" ]
}

# The filter keeps a short list. A long one is not sent, and the table filters alone.
a_long_list_bypasses_the_filter() {
	local before
	wait_for filter_is on
	listen join 0 40
	await_groups 40
	filter_is off
	before=$(card_counter cmd.SET_MCAST_FLTR)
	ip maddress add 01:00:5e:01:00:31 dev "${netdev[0]}"
	defer ip maddress delete 01:00:5e:01:00:31 dev "${netdev[0]}"
	await_groups 41
	expect_eq "filter commands for a join" $(($(card_counter cmd.SET_MCAST_FLTR) - before)) 0
	expect_words "$(table_summary)" port1.filter_bypassed=yes

	local joiner=$server
	listen watch 40 10
	send 40 10
	expect_received 1
	stop "$joiner"
	wait_for filter_is on
	expect_contains "$(port_state multicast_addresses)" 01:00:5e:01:00:31
}

# What firmware does to the filter of a closed port is unknown.
a_restart_turns_it_off_anew() {
	local before
	listen join 0 40
	await_groups 40
	ip link set dev "${netdev[0]}" down
	before=$(card_counter cmd.SET_MCAST_FLTR)
	ip link set dev "${netdev[0]}" up
	defer ip route append 224.0.0.0/4 dev "${netdev[0]}"
	await_groups 40
	expect_between "filter commands" $(($(card_counter cmd.SET_MCAST_FLTR) - before)) 1 39
	filter_is off
}

a_failed_filter_is_left_open() {
	await_groups 0
	wait_for filter_is on
	# The first command turns it off, and the third is one of its addresses. mlx4_en may send
	# its list more than once.
	cx3ctl 0 set fail_cmd=SET_MCAST_FLTR:3:1000
	defer cx3ctl 0 set fail_cmd=SET_MCAST_FLTR:0
	listen join 0 1
	await_groups 1
	filter_is off
	send 0 1
	expect_received 1
}

groups_decodes_macs() {
	expect_group 0 "01:00:5e:00:00:01 \(224.0.0.1\)" 1 mlx4_en
	expect_contains "$out" "ff:ff:ff:ff:ff:ff (broadcast)"
	expect_contains "$out" "$(<"/sys/class/net/${netdev[0]}/address") (unicast)"
}

cases=(mlx4_en_pings a_thousand_groups_deliver a_full_group_is_reported "after_removals promisc")
on_stock_driver || cases+=(groups_decodes_macs a_long_list_bypasses_the_filter a_restart_turns_it_off_anew
	a_failed_filter_is_left_open)
# Last, because the stock driver keeps the dead QPs.
cases+=(a_port_outlives_its_dead_listeners)
for_all_cases start_ethernet
run_cases "${cases[@]}"
