#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mcgtool trace, and each loss above the card: a socket gets nothing, trace names the cause, and its
# commands mend it.
# guest: --cpus 1
# kernels: any
# seconds: 90

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

group6=ff05::1:3
tagged=239.1.2.20

start() {
	CARDS=2 load_ethernet
	connect 0 1
	eth=${netdev[0]}
	add_link 1 twenty link "${netdev[1]}" type vlan id 20
	on 1 ip address add 198.51.100.2/24 dev twenty
	start_feed $group/5000 $group6/5000 $tagged/5000/twenty
}

a_healthy_path_is_only_watched() {
	local joined
	start_listener "$eth" $group 5000
	await_datagram
	joined=$(ip maddress)
	spawn mcgtool trace $group --duration 600 >"$scratch/text"
	wait_for grep -q '^ *[0-9]*:' /proc/net/raw
	expect_eq "the host's groups" "$(ip maddress)" "$joined"
	expect_contains "$(ip -d link show "$eth")" "promiscuity 0"
	expect_trace received null
	expect_layers port table function ip socket
	expect_fields pid="$listener" port=5000 interface="$eth"
	kill -TERM "$spawned"
	wait "$spawned"
	expect_contains "$(<"$scratch/text")" "$group reaches feed.py[$listener]"
}

ipv6_is_followed() {
	start_listener "$eth" $group6 5000
	expect_received_after true $group6
}

silence_is_no_loss() {
	start_listener "$eth" 239.9.9.9 5000
	expect_trace no-traffic null 239.9.9.9
	expect_layers port table function ip socket
}

a_source_is_checked() {
	start_listener "$eth" $group 5000 source=192.0.2.99
	expect_loss wrong-source ip
	stop "$listener"
	start_listener "$eth" $group 5000 source="${address[1]}"
	expect_received_after true
}

nobody_has_joined() {
	start_listener "$eth" $group 5000 unjoined
	defer ip address delete $group/32 dev "$eth"
	expect_mended not-joined ip
}

the_join_is_on_another_interface() {
	add_link 0 elsewhere type dummy
	start_listener elsewhere $group 5000
	expect_loss wrong-interface dummy
	defer ip address delete $group/32 dev "$eth"
	expect_mended wrong-interface ip $group "$eth"
}

the_join_is_in_another_vlan() {
	add_link 0 ten link "$eth" type vlan id 10
	add_link 0 twenty link "$eth" type vlan id 20
	start_listener ten $tagged 5000
	await_mlx4_en
	expect_mended wrong-interface vlan $tagged
}

the_join_is_on_a_bridges_port() {
	add_link 0 br0 type bridge
	enslave br0
	start_listener "$eth" $group 5000
	await_mlx4_en
	expect_loss wrong-interface ip
	expect_contains "$out" "join on br0"
}

no_socket_has_the_port() {
	start_listener "$eth" $group 5001
	await_mlx4_en
	defer nft flush ruleset
	expect_loss wrong-port socket $group --port 5000
	expect_mended wrong-port socket
}

the_link_is_down() {
	ip link set dev "$eth" down
	start_listener "$eth" $group 5000
	expect_mended no-link port
}

the_sender_is_off_the_path() {
	add_link 0 elsewhere type dummy
	ip route add "${address[1]}" dev elsewhere
	set_sysctl "net.ipv4.conf.$eth.rp_filter" 1
	start_listener "$eth" $group 5000
	await_mlx4_en
	expect_mended rp-filter ip
}

# the_firewall_drops GROUP COMMAND...
the_firewall_drops() {
	"${@:2}"
	defer nft flush ruleset
	start_listener "$eth" "$1" 5000
	await_mlx4_en
	expect_mended firewall ip "$1"
}

drop_by_policy() {
	nft 'add table inet guard; add chain inet guard in { type filter hook input priority 0; policy drop; }'
}

# a_socket_is_at_its_limit GROUPS IGMP-MAX OPTMEM-MAX SETTING
a_socket_is_at_its_limit() {
	set_sysctl net.ipv4.igmp_max_memberships "$2"
	set_sysctl net.core.optmem_max "$3"
	start_listener "$eth" $group 5000 before="$1"
	expect_findings 1 socket-limit
	expect_loss socket-limit ip
	expect_contains "$out" "sysctl -w $4="
	run_the_commands
	expect_received_after restart_listener
}

the_reader_is_stopped() {
	set_sysctl net.core.rmem_default 8192
	start_listener "$eth" $group 5000
	await_datagram
	kill -STOP "$listener"
	defer kill -CONT "$listener"
	wait_for grep -qE ':1388 .* [1-9][0-9]* *$' /proc/net/udp
	expect_findings 1 socket-overrun
	expect_trace lost socket-overrun
	expect_layers port table function ip socket!
	# A busy guest could overrun so small a buffer with a reader that runs.
	sysctl -qw net.core.rmem_default=1048576
	run_the_commands
	await_datagram
	expect_received_after restart_listener
}

the_reader_is_slow() {
	set_sysctl net.core.rmem_default 8192
	set_sysctl net.core.rmem_max 8192
	start_listener "$eth" $group 5000 asleep
	wait_for grep -qE ':1388 .* [1-9][0-9]* *$' /proc/net/udp
	expect_loss socket-overrun socket
	run_the_commands
	restart_listener
	expect_trace received null
	expect_contains "$(grep :1388 /proc/net/udp | xargs)." " 0."
}

add_bridged_container() {
	add_link 0 br0 type bridge "$@"
	enslave br0
	add_veth_container ct br0
}

a_bridge_has_no_querier() {
	add_bridged_container
	bridge link set dev ct mcast_flood off
	NETNS=ct start_listener eth0 $group 5000
	await_mlx4_en
	wait_for eval "bridge mdb | grep -q $group"
	expect_findings 1 bridge-snooping
	expect_mended bridge-snooping bridge
	expect_layers port table function bridge veth ip socket
	expect_fields netns=ct interface=eth0
}

a_bridge_hears_no_report() {
	add_bridged_container mcast_query_response_interval 1
	ip link set dev br0 type bridge mcast_querier 1
	ip netns exec ct nft 'add table ip mute; add chain ip mute out { type filter hook output priority 0; policy drop; }'
	NETNS=ct start_listener eth0 $group 5000
	await_mlx4_en
	expect_mended bridge-snooping bridge
}

a_container_is_in_another_vlan() {
	add_bridged_container vlan_filtering 1
	bridge vlan add dev "$eth" vid 10
	bridge vlan add dev "$eth" vid 20
	bridge vlan add dev ct vid 10 pvid untagged
	NETNS=ct start_listener eth0 $tagged 5000
	await_mlx4_en
	expect_mended wrong-interface bridge $tagged
}

the_port_has_no_room_for_the_vlan() {
	add_bridged_container vlan_filtering 1
	run bridge vlan add dev "$eth" vid 100-300
	expect_contains "$err" "No space left"
	bridge vlan add dev ct vid 20 pvid untagged
	NETNS=ct start_listener eth0 $tagged 5000
	await_mlx4_en
	expect_mended vlan-table-full bridge $tagged
}

without_root_it_says_what_is_missing() {
	start_listener "$eth" $group 5000
	await_datagram
	run mcgtool_as_nobody -j trace $group --duration "$trace_seconds"
	expect_fields verdict=unknown
	expect_status 4
	expect_contains "$out" "Run this as root."
	run mcgtool_as_nobody trace $group --pid "$listener"
	expect_status 4
}

# A copy of the socket would take on the class of mcgtool's own cgroup.
a_sockets_class_is_left_alone() {
	local cgroups=$scratch/net_cls
	mkdir "$cgroups"
	mount -t cgroup -o net_cls none "$cgroups"
	mkdir "$cgroups/feed"
	defer umount "$cgroups"
	defer rmdir "$cgroups/feed"
	start_listener "$eth" $group 5000
	echo 0x100001 >"$cgroups/feed/net_cls.classid"
	echo "$listener" >"$cgroups/feed/cgroup.procs"
	expect_received_after true
	expect_contains "$out" "net_cls"
	expect_contains "$(ss --tos -uan sport 5000)" "class_id:0x100001"
}

run_cases "given start" a_healthy_path_is_only_watched ipv6_is_followed silence_is_no_loss a_source_is_checked \
	nobody_has_joined the_join_is_on_another_interface the_join_is_in_another_vlan the_join_is_on_a_bridges_port \
	no_socket_has_the_port the_link_is_down the_sender_is_off_the_path \
	"the_firewall_drops $group6 drop_by_policy" "the_firewall_drops $group iptables-nft -A INPUT -p udp -j DROP" \
	"a_socket_is_at_its_limit 20 20 20480 net.ipv4.igmp_max_memberships" \
	"a_socket_is_at_its_limit 30 1000 1024 net.core.optmem_max" the_reader_is_stopped the_reader_is_slow \
	a_bridge_has_no_querier a_bridge_hears_no_report a_container_is_in_another_vlan \
	the_port_has_no_room_for_the_vlan without_root_it_says_what_is_missing a_sockets_class_is_left_alone
