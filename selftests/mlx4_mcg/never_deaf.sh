#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Sockets on the stock mlx4_en, with more groups than the table has entries.
# guest: --cpus 1
# seconds: 40

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# await_joins COUNT: so many of ip_groups.py's groups are in the table or waiting.
await_joins() {
	wait_for has_joins "$1"
}

has_joins() {
	[ "$({ card_groups && ask_driver waiting; } | grep -c 01005e01)" = "$1" ]
}

all_are_heard() {
	local leavers stayers
	listen join 200 200
	leavers=$server
	listen join 0 200
	stayers=$server
	await_joins 400
	expect_between "spilled groups" "$(word spilled "$(table_summary)")" 145 200
	send 0 400
	expect_received 400

	stop "$leavers"
	await_groups 200
	expect_words "$(table_summary)" spilled=0 deaf=0
	expect_eq "the default entry" "$(port_state default_multicast)" none
	# Only the last of these is joined. One socket and the watcher each report it.
	listen watch 199 300
	on 1 "$ip_groups" send "${netdev[1]}" 200 299
	send 199 1
	wait_for server_has_said $'received 199\nreceived 199'
	expect_eq datagrams "$(grep -c received "$scratch/server")" 2
	stop "$stayers"
	await_groups 0
}

# The test module's groups fill the table until the case ends.
fill_table() {
	drive attach ib group=1000 groups=1500 qpn=900
	defer drive detach ib group=1000 groups=1500 qpn=900
	expect_words "$(table_summary)" heads_used=128 overflow_used=128
}

# last_groups COUNT: the test module's in the highest entries.
last_groups() {
	card_groups | sort -n | grep ' ff0e' | tail -n "$1" | perl -lane 'print hex substr $F[1], 24'
}

a_stream_survives_the_moves() {
	local last moves attaches sender
	fill_table
	# The port's other groups have given way, and get their entries back.
	for last in $(last_groups "$(word spilled "$(table_summary)")"); do
		expect_drive detach ib group="$last" qpn=900
	done
	last=$(last_groups 1)
	listen count 7 1
	wait_for summary_has spilled=1
	spawn_on 1 "$ip_groups" stream "${netdev[1]}" 7 1000000 >"$scratch/sent"
	sender=$spawned
	await_server server_has_said flowing

	attaches=$(word attaches "$(table_summary)")
	for ((moves = 0; moves < 200; moves++)); do
		expect_drive detach ib group="$last" qpn=900
		expect_drive attach ib group="$last" qpn=900
	done
	expect_words "$(table_summary)" attaches=$((attaches + 400)) spilled=1
	expect_contains "$(ask_driver waiting)" 01005e010007
	stop "$sender"
	expect_server_success
	expect_between "datagrams sent" "$(cut -d' ' -f2 "$scratch/sent")" 400 999999
	expect_contains "$(<"$scratch/server")" "$(cut -d' ' -f2 "$scratch/sent") in order"
}

a_port_comes_up_on_a_full_table() {
	ip link set dev "${netdev[0]}" down
	fill_table
	ip link set dev "${netdev[0]}" up
	wait_for has_carrier 0
	on 1 ip neighbour flush all
	run on 1 ping -c 1 -w 20 "${address[0]}"
	expect_status 0
	expect_words "$(ask_driver waiting | grep unicast=yes)" state=1

	ip link set dev "${netdev[0]}" down
	expect_eq "what outlives the port" \
		"$(waiting_joins)$(port_state default_unicast) $(port_state default_multicast)" "none none"
}

# What gives way depends on what a join is, and not on whether the table has been full before.
the_ports_own_addresses_stay() {
	change_macs add 0 0 300
	await_mlx4_en
	expect_between "spilled groups" "$(word spilled "$(table_summary)")" 45 300
	change_macs delete 0 0 300
	set_link 0 down
	set_link 0 up
	defer ip route append 224.0.0.0/4 dev "${netdev[0]}"
	fill_table
	card_holds "$(mac_of 0)" || fail "the port's own address has no entry"
	card_holds ff:ff:ff:ff:ff:ff || fail "broadcast has no entry"
	expect_eq "the unicast default entry" "$(port_state default_unicast)" none
	expect_answers 0
}

the_stock_filter_can_be_had() {
	load_ethernet mcg_full_filter=1
	connect 0
	listen join 0 40
	await_groups 40
	expect_eq "the filter" "$(port_state multicast_filter)" on
	expect_contains "$(port_state multicast_addresses)" 01:00:5e:01:00:27
}

for_all_cases start_ethernet 128 log_num_mcg=8
run_cases all_are_heard a_stream_survives_the_moves the_ports_own_addresses_stay \
	a_port_comes_up_on_a_full_table the_stock_filter_can_be_had
