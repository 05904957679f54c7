#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# VRRP between two VFs of one port (2 and 3), which share a virtual MAC. Card 1 is their client.
# guest: --cpus 1 --card vfs=2 --card ''
# seconds: 180

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

virtual_address=192.0.2.100
virtual_mac=00:00:5e:00:01:33

# start_router CARD PRIORITY
# Under SR-IOV mlx4_en drops multicast that comes from any of its own addresses. So without
# vmac_xmit_base neither router would hear the other, and both would be master.
# Without arp_announce=2 a master asks for the client's MAC in the name of the virtual address, but
# from its own MAC, which the client then learns. A second round of gratuitous ARP would hide that
# at times, so there is none.
start_router() {
	cat >"$scratch/$1.conf" <<-EOF
		vrrp_instance gateway {
			interface ${netdev[$1]}
			virtual_router_id $((0x${virtual_mac##*:}))
			priority $2
			advert_int 2
			garp_master_delay 0
			use_vmac
			vmac_xmit_base
			virtual_ipaddress {
				$virtual_address/32
			}
		}
	EOF
	on "$1" sysctl -q net.ipv4.conf.all.arp_ignore=1 net.ipv4.conf.all.arp_announce=2
	spawn_on "$1" keepalived --dont-fork --log-console --no-syslog --vrrp --use-file "$scratch/$1.conf" \
		--pid "$scratch/$1.pid" --vrrp_pid "$scratch/$1.vrrp.pid"
}

has_the_address() {
	[[ $(on "$1" ip address show) == *"$virtual_address/"* ]]
}

# is_master CARD OTHER
is_master() {
	has_the_address "$1" && ! has_the_address "$2"
}

echoes_of() {
	on "$1" nstat -asz IcmpInEchos | awk '/^Icmp/ { print $2 }'
}

# expect_master CARD OTHER: for longer than the other would wait for an advertisement.
expect_master() {
	local before
	wait_for is_master "$1" "$2"
	wait_for answers $virtual_address
	before=$(echoes_of "$1")
	run on 1 ping -c 9 -W 10 $virtual_address
	expect_contains "$out" " 9 received, 0% packet loss"
	expect_eq "echoes that card $1 took" $(($(echoes_of "$1") - before)) 9
	is_master "$1" "$2" || fail "card $1 is no longer the only master"
	expect_contains "$(on 1 ip neighbour show $virtual_address)" $virtual_mac
}

both_have_the_virtual_mac() {
	card_groups | grep -q "${virtual_mac//:/} .*,"
}

# fails_over_and_back b0|dmfs
fails_over_and_back() {
	local options=()
	[ "$1" = b0 ] || { card_set dmfs=1 && options=("$dmfs_option"); }
	CARDS=2 load_with_vfs eth 2,0,0 2,0,0 "${options[@]}"
	connect 0 1 2 3
	start_router 2 200
	start_router 3 100
	wait_for both_have_the_virtual_mac
	expect_master 2 3
	on 2 ip link set dev "${netdev[2]}" down
	expect_master 3 2
	on 2 ip link set dev "${netdev[2]}" up
	expect_master 2 3
}

run_cases "fails_over_and_back "{b0,dmfs}
