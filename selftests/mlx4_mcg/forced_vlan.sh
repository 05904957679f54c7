#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A VF whose groups are spilled takes all multicast, but only of the VLAN that its host forces.
# guest: --cpus 1 --card vfs=8 --card ''
# seconds: 60

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

groups=200

# send_on NETDEV: of the second card, to each group.
send_on() {
	on 1 "$ip_groups" send "$1" 0 $groups
}

has_heard() {
	[ "$(grep -c received "$scratch/server")" -ge "$1" ]
}

# spilled_groups_keep_to_the_vlan CARD-SETTINGS OPTION
spilled_groups_keep_to_the_vlan() {
	local vlan
	card_set "$1"
	CARDS=2 load_with_vfs eth 1,0,0 1,0,0 "$2"
	connect 0 1 2
	for vlan in 10 20; do
		add_link 1 vlan$vlan link "${netdev[1]}" type vlan id $vlan
	done
	ip link set dev "${netdev[0]}" vf 0 vlan 10
	on 2 sysctl -q net.ipv4.igmp_max_memberships=2000
	raise_socket_limits
	spawn_on 2 "$ip_groups" join "${netdev[2]}" 0 $groups >/dev/null
	PATIENCE=300 wait_for all_are_joined
	start_server 2 "$ip_groups" watch "${netdev[2]}" 0 $groups
	await_server server_has_said listening

	send_on "${netdev[1]}"
	send_on vlan20
	send_on vlan10
	wait_for server_has_said "received $((groups - 1))"
	expect_received $groups

	# Nothing but the forced VLAN kept the others out.
	ip link set dev "${netdev[0]}" vf 0 vlan 0
	wait_for reaches 2 1
	send_on vlan20
	wait_for has_heard $((2 * groups))
}

all_are_joined() {
	local spilled
	spilled=$(word spilled "$(table_summary)")
	[ "$spilled" -gt 0 ] && [ $((spilled + $(card_groups | grep -c 01005e01))) -ge $groups ]
}

run_cases "spilled_groups_keep_to_the_vlan "{"hash=collide log_num_mcg=8","dmfs=1,max_flows=100 $dmfs_option"}
