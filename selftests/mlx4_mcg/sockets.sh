#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The sockets behind a group in mcgtool groups, and attach --udp.
# guest: --cpus 1
# kernels: any
# seconds: 30

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

start() {
	CARDS=2 load_ethernet
	connect 0 1
	eth=${netdev[0]}
}

# expect_groups ADDRESSES ARG...: those with a socket.
expect_groups() {
	run mcgtool -j groups "${@:2}"
	expect_status 0
	expect_json '[.groups[] | select(.sockets != []) | .address] | sort | join(" ")' "$1"
}

sockets_are_named() {
	local first
	ip netns add ct
	defer ip netns delete ct
	ip link add link "$eth" name inner up netns ct type macvlan
	defer ip -n ct link delete inner
	start_listener "$eth" ff02::fb 5353
	first=$listener
	NETNS=ct start_listener inner 239.9.9.9 5000
	await_mlx4_en
	expect_groups "239.9.9.9 ff02::fb" "$eth"
	expect_groups ff02::fb --pid "$first"
	expect_json '.groups[0].sockets[] | [.pid, .process, .interface, .netns, .port]' "[$first,\"feed.py\",\"$eth\",null,5353]"
	expect_groups 239.9.9.9 --netns ct
	expect_groups 239.9.9.9 --interface inner --process feed.py
	run mcgtool groups "$eth" --group 239.9.9.9
	expect_said "01:00:5e:09:09:09 (239.9.9.9)"
	expect_said "feed.py[$listener] 1 socket: inner in ct"
}

a_bond_and_a_bridge_stand_for_their_ports() {
	local path second
	for path in "/sys/bus/pci/devices/${pci[0]}"/net/*; do
		[ "${path##*/}" = "$eth" ] || second=${path##*/}
	done
	defer ip link set dev "$eth" up
	add_link 0 bond7 type bond mode balance-xor
	ip link set dev "$eth" down
	enslave bond7
	ip link set dev "$second" master bond7
	start_listener bond7 $group 5000
	await_mlx4_en
	run mcgtool -j groups bond7 --group $group
	expect_json '[.groups[] | [.port, .sockets[].interface]] | sort' '[[1,"bond7"],[2,"bond7"]]'

	add_link 0 vmbr0 type bridge
	ip link set dev bond7 master vmbr0
	add_veth_container ct vmbr0
	NETNS=ct start_listener eth0 239.9.9.9 5000
	run mcgtool -j groups vmbr0 --netns ct
	expect_json '[.groups[] | [.port, .address, .state]] | sort' '[[1,"239.9.9.9","promiscuous"],[2,"239.9.9.9","promiscuous"]]'
}

sockets_prove_their_groups() {
	NETNS=card1 serve "${address[1]}" "${dev[1]}"
	run mcgtool -j attach "$eth" --udp --groups 50 --peer "$peer"
	expect_fields groups=50 heard=50 sockets=3 sent=50..1000
	expect_status 0

	nft 'add table ip guard; add chain ip guard in { type filter hook input priority 0; };
		add rule ip guard in ip daddr & 240.0.0.1 == 224.0.0.1 drop'
	defer nft flush ruleset
	run mcgtool -j attach "$eth" --udp --groups 10 --peer "$peer"
	expect_json '[.heard, ([.unheard[].cause] | unique), (.unheard | length), .findings[].id]' '[5,["firewall"],5,"firewall"]'
	expect_status 1

	run mcgtool attach "$eth" --udp --groups 16000 --peer "$peer"
	expect_said "Add --force"
	expect_status 2
}

a_plan_mentions_the_socket_limits() {
	run mcgtool plan --groups 100
	expect_said "igmp_max_memberships"
	set_sysctl net.ipv4.igmp_max_memberships 1000
	run mcgtool plan --groups 100
	expect_lacks "$out" "igmp_max_memberships"
}

run_cases "given start" sockets_are_named sockets_prove_their_groups a_plan_mentions_the_socket_limits \
	a_bond_and_a_bridge_stand_for_their_ports
