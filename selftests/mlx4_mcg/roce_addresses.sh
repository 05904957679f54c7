#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The traffic commands on a RoCE port whose interface lacks one kind of address, or both.
# kernels: any
# seconds: 30

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# Both cards stay in the first namespace, where every mlx4_ib finds their interfaces. Static
# neighbours stand in for ARP, which a host does not answer to its own addresses.
start() {
	local card
	CARDS=2 load_ethernet log_num_mgm_entry_size=7
	ip netns attach card1 $$
	connect 0 1
	for card in 0 1; do
		sysctl -q "net.ipv6.conf.${netdev[card]}.accept_dad=0"
		ip neighbour replace "${address[1 - card]}" lladdr "$(mac_of $((1 - card)))" dev "${netdev[card]}"
		wait_for roce_is_ready $card
		wait_for has_link_local $card
	done
}

has_link_local() {
	[[ $(ip -6 address show dev "${netdev[$1]}" -tentative) == *fe80::* ]]
}

# without_ipv6 CARD: until the case ends.
without_ipv6() {
	defer wait_for has_link_local "$1"
	defer sysctl -q "net.ipv6.conf.${netdev[$1]}.disable_ipv6=0"
	sysctl -q "net.ipv6.conf.${netdev[$1]}.disable_ipv6=1"
}

# expect_datagrams GROUP-PREFIX
expect_datagrams() {
	expect_tool 0 attach "${dev[0]}" --qps 2
	expect_fields delivered=2
	expect_contains "$out" "\"group\":\"$1"
	expect_clean scale "${dev[0]}" --endpoints 2
	expect_clean bench mcast "${netdev[0]}" --members 2 --iterations 5 --verify
}

ipv4_alone_is_enough() {
	without_ipv6 0
	expect_datagrams ff0e::ffff:ef
	expect_tool 0 stress "${dev[0]}" --groups 2 --qps 2 --ops 20
	expect_tool 4 attach "${dev[0]}" --group ff12::5 --qps 1 --force
	expect_contains "$out" "${netdev[0]} has no IPv6 address, and so cannot send to ff12::5"
	expect_tool 4 attach "${dev[0]}" --gid-index 0 --group 239.1.2.3 --qps 1 --force
	expect_contains "$out" "${netdev[0]} does not have that address"
}

# the_peer_follows CARD: that one has no IPv6. Card 1 serves.
the_peer_follows() {
	without_ipv6 "$1"
	serve 127.0.0.1 "${dev[1]}"
	expect_clean scale "${dev[0]}" --peer "$peer" --endpoints 2
	expect_clean bench mcast "${dev[0]}" --peer "$peer" --members 2 --iterations 5 --verify
}

# As NetworkManager makes them. The GID table still has the MAC's as well.
a_made_up_link_local_address_is_used() {
	ip address flush dev "${netdev[0]}"
	ip address add fe80::1234/64 dev "${netdev[0]}"
	wait_for has_gid 0 0000:1234
	wait_for eval '! roce_is_ready 0'
	expect_datagrams ff12:6d63:
}

no_address_is_explained() {
	ip address flush dev "${netdev[0]}"
	wait_for eval '! has_gid 0 0000:1234 && ! roce_is_ready 0'
	expect_tool 4 attach "${dev[0]}" --qps 2
	expect_contains "$out" "${netdev[0]} has no IP address"
	expect_tool 4 scale "${dev[0]}" --endpoints 2
	expect_contains "$out" "ip address add ADDRESS/LENGTH dev ${netdev[0]}"
	expect_clean scale "${dev[0]}" --endpoints 2 --type rc
}

run_cases "given start" ipv4_alone_is_enough "the_peer_follows "{0,1} \
	a_made_up_link_local_address_is_used no_address_is_explained
