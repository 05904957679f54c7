#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mcgtool trace on other people's listeners. Card 1 sends to card 0.
# guest: --cpus 1
# seconds: 90

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

trace_seconds=3

start() {
	CARDS=2 load_ethernet
	connect 0 1
	eth=${netdev[0]}
}

has_joined() {
	[[ $(ip maddress show dev "$eth") == *" $1"* ]]
}

# guard GROUP: the firewall drops it, until the case ends.
guard() {
	nft "add table ip guard; add chain ip guard in { type filter hook input priority 0; };
		add rule ip guard in ip daddr $1 drop"
	defer nft flush ruleset
}

iperf_is_traced() {
	guard $group
	start_server 0 iperf --server --udp --bind "$group%$eth" --interval 1
	await_server has_joined $group
	await_mlx4_en
	expect_trace no-traffic null
	spawn_on 1 iperf --client $group --udp --bandwidth 200k --time 280 --bind "${address[1]}" >/dev/null
	expect_trace lost firewall
	expect_fields process=iperf port=5001
	expect_lacks "$(<"$scratch/server")" "connected with"
	run_the_commands
	await_server server_has_said "connected with ${address[1]}"
	expect_trace received null
}

# start_router CARD PRIORITY
start_router() {
	cat >"$scratch/$1.conf" <<-EOF
		vrrp_instance gateway {
			interface ${netdev[$1]}
			virtual_router_id 51
			priority $2
			virtual_ipaddress {
				192.0.2.100/32
			}
		}
	EOF
	spawn_on "$1" keepalived --dont-fork --log-console --no-syslog --vrrp --use-file "$scratch/$1.conf" \
		--pid "$scratch/$1.pid" --vrrp_pid "$scratch/$1.vrrp.pid"
}

is_master() {
	[[ $(on "$1" ip address show) == *192.0.2.100/* ]]
}

is_backup() {
	! is_master "$1"
}

# A router that hears no advertisement takes the address too.
keepalived_is_traced() {
	guard 224.0.0.18
	start_router 1 200
	start_router 0 100
	wait_for is_master 1
	wait_for is_master 0
	expect_trace lost firewall 224.0.0.18 "$eth"
	expect_fields process=keepalived
	expect_contains "$out" "protocol 112"
	run_the_commands
	wait_for is_backup 0
	expect_trace received null 224.0.0.18 "$eth"
}

# A question for the address of feedhost.local, from an ordinary port, is answered directly.
asks_for_the_name() {
	on 1 python3 -IS -c '
import socket, sys
asker = socket.socket(type=socket.SOCK_DGRAM)
asker.settimeout(0.25)
for _ in range(int(sys.argv[1])):
    asker.sendto(bytes.fromhex("000100000001000000000000") + b"\x08feedhost\x05local\0\0\1\0\1", ("224.0.0.251", 5353))
    try:
        print("answered" if b"feedhost" in asker.recv(512) else "", flush=True)
        asker.recv(512)
    except TimeoutError:
        pass' "$1"
}

is_answered() {
	[[ $(asks_for_the_name 4) == *answered* ]]
}

avahi_is_traced() {
	grep -q ^avahi: /etc/passwd || echo avahi:x:777:777::/:/bin/false >>/etc/passwd
	grep -q ^avahi: /etc/group || echo avahi:x:777: >>/etc/group
	printf '[server]\nhost-name=feedhost\nenable-dbus=no\nuse-ipv6=no\n' >"$scratch/avahi.conf"
	start_server 0 avahi-daemon --no-drop-root --no-chroot --no-rlimits --file "$scratch/avahi.conf"
	await_server server_has_said "Server startup complete"
	wait_for is_answered
	spawn asks_for_the_name 1000 >/dev/null
	expect_trace received null 224.0.0.251
	expect_fields process=avahi-daemon port=5353 interface="$eth"

	guard 224.0.0.251
	expect_trace lost firewall 224.0.0.251
	! is_answered || fail "avahi answers through the firewall"
	run_the_commands
	wait_for is_answered
}

a_container_on_a_bridge_on_a_bond_is_traced() {
	local path
	add_link 1 twenty link "${netdev[1]}" type vlan id 20
	on 1 ip address add 198.51.100.2/24 dev twenty
	start_feed $group/5000/twenty
	add_link 0 bond7 type bond mode active-backup miimon 100
	for path in "/sys/bus/pci/devices/${pci[0]}"/net/*; do
		ip link set dev "${path##*/}" down
		ip link set dev "${path##*/}" master bond7
	done
	add_link 0 vmbr0 type bridge vlan_filtering 1
	ip link set dev bond7 master vmbr0
	add_veth_container ct101 vmbr0
	bridge vlan add dev ct101 vid 20 pvid untagged
	NETNS=ct101 start_listener eth0 $group 5000
	await_mlx4_en
	expect_mended wrong-interface bridge
	expect_layers port table function bond bridge veth ip socket
	mcgtool trace $group
}

run_cases "given start" iperf_is_traced keepalived_is_traced avahi_is_traced \
	a_container_on_a_bridge_on_a_bond_is_traced
