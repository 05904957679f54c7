# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # shared with all.sh and hypervisor.sh, which come first
# For the tests of "mcgtool bridge".

a_bridged_host() {
	load_hypervisor
	bond_and_bridge_by_hand
	# Otherwise it follows the lowest of its ports' addresses.
	ip link set dev vmbr0 address "$(</sys/class/net/bond0/address)"
	start_restricted_vf
}

# start_service [OPTION...]: as $service, with the unit's one capability. It writes to
# $scratch/service.
# shellcheck disable=SC2120 # the options are optional
start_service() {
	defer mcgtool bridge --once
	spawn setpriv --bounding-set -all,+net_admin mcgtool bridge "$@" >>"$scratch/service" 2>&1
	service=$spawned
}

# registered [NETDEV]: the unicast addresses that the tests hand out, on it or on the bond.
registered() {
	bridge fdb show dev "${1:-bond0}" | awk '/^02:.* self/ { print $1 }' | sort | xargs
}

# has_registered "MAC..." [NETDEV]
has_registered() {
	[ "$(registered "${2:-}")" = "$1" ]
}

# await_registered "MAC..." [NETDEV]
await_registered() {
	(wait_for has_registered "$@") ||
		fail "registered: $(registered "${2:-}")"$'\n'"$(tail "$scratch/service")"
}

# has_learned MAC PORT
has_learned() {
	[[ $(bridge fdb show dev "$2") == *"$1 "*master* ]]
}

# invent_addresses PORT VLAN COUNT: as if the guest there had sent from each.
invent_addresses() {
	local number
	for ((number = 0; number < $3; number++)); do
		printf 'fdb add 02:00:00:0e:%02x:%02x dev %s vlan %s master dynamic\n' \
			$((number >> 8)) $((number & 255)) "$1" "$2"
	done | bridge -batch -
}

# hears_group NAMESPACE NETDEV GROUP ADDRESS: that address answers a ping to the group.
hears_group() {
	[[ $(inside "$1" ping -L -n -c 2 -i 0.3 -W 2 -I "$2" "$3" 2>&1) == *"from $4"* ]]
}

# Container 1 reaches the wire and the VF over IPv4 and IPv6, and multicast passes both ways.
expect_container_reaches_all() {
	local target
	for target in 10.0.10.1 10.0.10.3 fd00:10::1 fd00:10::3; do
		wait_for pings_from ct1 $target
	done
	inside ct1 ip address add 239.1.1.1/32 dev eth0 autojoin
	on 2 ip address add 239.1.1.2/32 dev tenant autojoin
	defer on 2 ip address delete 239.1.1.2/32 dev tenant
	inside ct1 sysctl -q net.ipv4.icmp_echo_ignore_broadcasts=0
	on 2 sysctl -q net.ipv4.icmp_echo_ignore_broadcasts=0
	wait_for hears_group card1 vlan10 239.1.1.1 10.0.10.101
	wait_for hears_group ct1 eth0 239.1.1.2 10.0.10.3
}
