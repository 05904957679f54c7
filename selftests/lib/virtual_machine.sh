# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # shared with the files of all.sh, which comes first
# A virtual machine of its own on the first VF of card 0. Its kernel is $vm_kernel, or the host's.

vm_address=192.0.2.3

in_vm() {
	vf-guest run vm "$@"
}

# load_host b0|dmfs [OPTION...]: with one VF that has no driver, and connected to card 1.
load_host() {
	local options=("${@:2}")
	[ "$1" = b0 ] || { card_set dmfs=1 && options+=("$dmfs_option"); }
	CARDS=2 load_ethernet num_vfs=1,0,0 "${options[@]}"
	taints_driver
	connect 0 1
}

# start_vm [MODULE NETDEV]
# shellcheck disable=SC2120 # the default is Ethernet
start_vm() {
	local interface=${2:-eth0}
	vf-guest start vm 0 0 ${vm_kernel:+"$vm_kernel"}
	defer kill_any_vm
	in_vm modprobe -a mlx4_core mlx4_ib "${1:-mlx4_en}"
	wait_for in_vm test -e "/sys/class/net/$interface"
	in_vm sh -ec "ip link set dev $interface up; ip address add $vm_address/24 dev $interface"
	wait_for in_vm grep -q ACTIVE /sys/class/infiniband/mlx4_0/ports/1/state
}

kill_any_vm() {
	vf-guest kill vm 2>/dev/null || true
}

expect_vm_pings() {
	wait_for in_vm ping -q -c 1 -W 2 "${address[0]}" >/dev/null
	wait_for in_vm ping -q -c 1 -W 2 "${address[1]}" >/dev/null
}

# What the card has of the host's and the VFs', less the numbers of entries and rules.
card_contents() {
	cx3ctl 0 held
	card_groups | cut -d" " -f2- | sort
	cx3ctl 0 port 1
}

# card_is_back_to CONTENTS
card_is_back_to() {
	card_contents | diff <(echo "$1") - >"$scratch/difference"
}

has_more_groups_than() {
	[ "$(card_groups | wc -l)" -gt "$1" ]
}

joins_sent() {
	cx3ctl 0 counters | awk '$1 ~ /^cmd\.(WRITE_MCG|QP_FLOW_STEERING_ATTACH)$/ { sum += $2 } END { print sum }'
}

# Meanwhile the host receives a stream of numbered datagrams from card 1, and must miss none.
kill_vm_in_a_stream_of_joins() {
	local before joins sender
	# IPv6 joins groups at times of its own.
	sysctl -q "net.ipv6.conf.${netdev[0]}.disable_ipv6=1"
	listen count 0 1
	await_groups 1
	before=$(card_contents)
	start_vm
	expect_vm_pings
	spawn_on 1 "$ip_groups" stream "${netdev[1]}" 0 1000000 >"$scratch/sent"
	sender=$spawned
	wait_for server_has_said flowing

	joins=$(joins_sent)
	in_vm sh -c 'mcgtool attach --groups 2000 --qps 10 --force &'
	PATIENCE=300 wait_for has_more_groups_than 20
	vf-guest kill vm
	expect_between "joins before the kill, of 20000" $(($(joins_sent) - joins)) 100 19000
	(PATIENCE=300 wait_for card_is_back_to "$before") || fail "$(<"$scratch/difference")"
	on_stock_driver || holds_nothing "$first_vf"

	stop "$sender"
	expect_server_success
	expect_eq "what the host received" "$(tail -n 1 "$scratch/server")" "$(cut -d" " -f2 "$scratch/sent") in order"
}
