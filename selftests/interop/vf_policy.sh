#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a host sets on a VF with "ip link": a VLAN, an address and its check, and the link's state.
# guest: --cpus 1 --card vfs=2 --card ''
# seconds: 160

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

assigned=02:00:00:00:00:f0

# load_host b0|dmfs PROBED
load_host() {
	local options=()
	[ "$1" = b0 ] || { card_set dmfs=1 && options=("$dmfs_option"); }
	CARDS=2 load_with_vfs eth 2,0,0 "$2,0,0" "${options[@]}"
}

# set_vf VF ARG...
set_vf() {
	ip link set dev "${netdev[0]}" vf "$@"
}

# set_state STATE: of the first VF. The stock code tells the VF before it stores the state, so a VF
# that asks at once reads the old one. The second command tells it again.
set_state() {
	set_vf 0 state "$1"
	set_vf 0 state "$1"
}

# restart_vf CARD: an address and its check take effect when the VF's driver starts.
restart_vf() {
	echo "${pci[$1]}" >/sys/bus/pci/drivers/mlx4_core/unbind
	echo "${pci[$1]}" >/sys/bus/pci/drivers/mlx4_core/bind
	PATIENCE=300 wait_for find_netdev "$1"
}

# pings_pass CARD ADDRESS
pings_pass() {
	on "$1" ping -q -c 1 -W 2 "$2" >/dev/null
}

# expect_cut CARD ADDRESS COUNTER: the card itself drops the frames.
expect_cut() {
	local before
	before=$(card_counter "$3")
	! pings_pass "$1" "$2" || fail "card $1 still reaches $2"
	[ "$(card_counter "$3")" -gt "$before" ] || fail "$3 has not grown"
}

# The second card is 10.0.V.1 on VLAN V, and the first VF is 10.0.V.3 with no tag of its own.
offer_vlan() {
	add_link 1 "vlan$1" link "${netdev[1]}" type vlan id "$1"
	on 1 ip address add "10.0.$1.1/24" dev "vlan$1"
	on 2 ip address add "10.0.$1.3/24" dev "${netdev[2]}"
}

# a_vlan_is_forced_on_a_running_vf b0|dmfs
a_vlan_is_forced_on_a_running_vf() {
	load_host "$1" 2
	connect 0 1 2 3
	offer_vlan 10
	offer_vlan 20
	wait_for reaches 2 1

	set_vf 0 vlan 10 qos 3
	wait_for pings_pass 2 10.0.10.1
	expect_cut 1 "${address[2]}" vlan_blocked
	expect_cut 1 10.0.20.3 vlan_blocked
	expect_cut 3 "${address[2]}" vlan_blocked
	add_link 2 own link "${netdev[2]}" type vlan id 20
	on 2 ip address add 10.0.21.3/24 dev own
	on 1 ip address add 10.0.21.1/24 dev vlan20
	expect_cut 2 10.0.21.1 vlan_blocked
	set_vf 1 vlan 10
	wait_for reaches 3 2

	set_vf 0 vlan 20
	wait_for pings_pass 2 10.0.20.1
	expect_cut 1 10.0.10.3 vlan_blocked

	set_vf 0 vlan 0
	wait_for reaches 2 1
	wait_for pings_pass 2 10.0.21.1
	expect_lacks "$(kernel_log)" UPDATE_QP
}

# a_vf_starts_with_what_it_was_given b0|dmfs
a_vf_starts_with_what_it_was_given() {
	load_host "$1" 1
	connect 0 1
	set_vf 0 mac $assigned vlan 10 spoofchk on
	restart_vf 2
	connect 2
	expect_contains "$(on 2 ip link show dev "${netdev[2]}")" $assigned
	offer_vlan 10
	wait_for pings_pass 2 10.0.10.1
	expect_cut 1 "${address[2]}" vlan_blocked

	add_link 2 forged link "${netdev[2]}" type macvlan
	on 2 ip address add 10.0.11.3/24 dev forged
	on 1 ip address add 10.0.11.1/24 dev vlan10
	expect_cut 2 10.0.11.1 source_blocked

	set_state disable
	wait_for lacks_carrier 2
	expect_cut 1 10.0.10.3 vlan_blocked
	set_state auto
	wait_for has_carrier 2
	wait_for pings_pass 2 10.0.10.1
}

lacks_carrier() {
	! has_carrier "$1"
}

run_cases "a_vlan_is_forced_on_a_running_vf "{b0,dmfs} "a_vf_starts_with_what_it_was_given "{b0,dmfs}
