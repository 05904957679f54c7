#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a VF (2) can receive of the traffic of its host (0) and of another VF (3): on ours, on ours
# with mcg_vf_isolation=0, and on the stock driver. Card 1 sends.
# guest: --cpus 1 --card vfs=2 --card ''
# seconds: 90

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

frames=20
spare_mac=02:00:00:00:23:01

# start B0|DMFS isolated|open|stock: $leaked is how many of another function's frames a VF can get.
start() {
	local options=()
	driver=$2 leaked=$frames
	case $driver in
	isolated) leaked=0 ;;
	open) options=(mcg_vf_isolation=0) ;;
	stock) use_stock_driver ;;
	esac
	start_vf_network "$1" "${options[@]}"
}

begin_case() {
	find_vfs
	mark_log
}

# bytes_received CARD: by its one ring. Under SR-IOV the totals of the host are not its own counts.
bytes_received() {
	[[ $(on "$1" ethtool -S "${netdev[$1]}") =~ rx0_bytes:\ ([0-9]+) ]] || fail "card $1 has no counter"
	echo "${BASH_REMATCH[1]}"
}

# has_received CARD BYTES
has_received() {
	[ "$(bytes_received "$1")" -ge "$2" ]
}

# expect_copies MAC CARD=COUNT...: so many of the frames that are sent to that address reach each card.
# They are large, so that all other traffic together is less than one of them.
expect_copies() {
	local pair card before=() got=()
	on 1 ip neighbour replace 192.0.2.99 lladdr "$1" dev "${netdev[1]}"
	for pair in "${@:2}"; do
		before[${pair%=*}]=$(bytes_received "${pair%=*}")
	done
	# ping's own choice of buffer holds only a few, and it counts a frame that finds no room as sent.
	run on 1 ping -q -c $frames -l $frames -s 1400 -S 200000 -W 0.3 192.0.2.99
	expect_eq "ping's complaint" "$err" ""
	expect_contains "$out" "$frames packets transmitted"
	for pair in "${@:2}"; do
		card=${pair%=*}
		[ "${pair#*=}" = 0 ] || wait_for has_received "$card" $((before[card] + ${pair#*=} * 1442))
	done
	for pair in "${@:2}"; do
		card=${pair%=*}
		got+=("$card=$((($(bytes_received "$card") - before[card]) / 1442))")
	done
	expect_eq "frames for $1, by card" "${got[*]}" "${*:2}"
}

# change_address CARD MAC: until the case ends.
change_address() {
	defer set_link "$1" address "$(mac_of "$1")"
	set_link "$1" address "$2"
}

# assign VF MAC: until the case ends.
assign() {
	ip link set dev "${netdev[0]}" vf $(($1 - first_vf)) mac "$2"
	defer ip link set dev "${netdev[0]}" vf $(($1 - first_vf)) mac 00:00:00:00:00:00
}

a_vf_asks_for_the_hosts_address() {
	local mac before
	mac=$(mac_of 0)
	share_address 2 "$mac"
	expect_copies "$mac" 0=$frames 2="$leaked"
	[ "$driver" = isolated ] || return 0

	expect_contains "$(kernel_log)" "Address $mac belongs to another function"
	expect_words "$(ask_driver waiting)" cause=7 function=1 state=2
	before=$(word refused_foreign_address "$(table_summary)")
	share_address 3 "$mac"
	expect_words "$(table_summary)" refused_foreign_address=$((before + 1)) vf_isolation=1
	expect_words "$(ask_driver refusals | head -n 1)" cause=7 function=2
	# An error would have made mlx4_en promiscuous, and then it joins nothing more.
	join_macs 2 0 1
	card_holds 01:00:5e:01:00:00 || fail "the VF has stopped joining groups"
	expect_answers 2
}

a_vf_takes_the_hosts_address_as_its_own() {
	change_address 2 "$(mac_of 0)"
	expect_copies "$(mac_of 0)" 0=$frames 2="$leaked"
}

a_vf_asks_while_the_hosts_link_is_down() {
	set_link 0 down
	defer set_link 0 up
	share_address 2 "$(mac_of 0)"
	set_link 0 up
	expect_copies "$(mac_of 0)" 0=$frames 2="$leaked"
}

the_host_takes_an_address_that_a_vf_has() {
	local former
	former=$(mac_of 0)
	share_address 2 $spare_mac
	share_address 2 "$former"
	expect_copies $spare_mac 0=0 2=$frames
	change_address 0 $spare_mac
	expect_copies $spare_mac 0=$frames 2="$leaked"
	expect_copies "$former" 0=0 2=$frames
}

a_vf_asks_for_an_assigned_address() {
	assign 3 $spare_mac
	change_address 3 $spare_mac
	share_address 2 $spare_mac
	expect_copies $spare_mac 3=$frames 2="$leaked"
}

an_address_that_a_vf_has_is_assigned_to_another() {
	share_address 2 $spare_mac
	assign 3 $spare_mac
	change_address 3 $spare_mac
	expect_copies $spare_mac 3=$frames 2="$leaked"

	# It is the other VF's for as long as that uses it.
	assign 3 02:00:00:00:23:02
	expect_copies $spare_mac 3=$frames 2="$leaked"
	change_address 3 02:00:00:00:23:02
	expect_copies $spare_mac 3=0 2=$frames
}

a_virtual_router_is_shared() {
	local card mac=00:00:5e:00:01:07
	for card in 2 0 3; do
		share_address $card $mac
	done
	expect_copies $mac 0=$frames 2=$frames 3=$frames
}

# send_rule KIND [ARG...]: VF 0's, for its own address and QP, until the case ends.
send_rule() {
	local mac
	mac=$(mac_of 2)
	ON=2 drive rule "$1" qpn="$(qp_of "$mac")" mac="$mac" "${@:2}"
	defer eval "ON=2 drive rule none"
}

# a_vf_sends_a_wide_rule KIND [ARG...]
a_vf_sends_a_wide_rule() {
	send_rule "$@"
	expect_copies "$(mac_of 0)" 0=$frames 2="$leaked"
	if [ "$driver" = isolated ]; then
		expect_eq "the answer" "$error" EPERM
		expect_words "$(ask_driver refusals | head -n 1)" cause=7 function=1
	fi
}

one_open_bit_makes_a_rule_wide() {
	local whole=ff:ff:ff:ff:ff:ff at
	for at in 0 3 6 9 12 15; do
		send_rule regular mask="${whole:0:at}7${whole:at+1}"
		expect_eq "the answer with a bit open in byte $((at / 3))" "$error" EPERM
	done
	send_rule regular mask=$whole
	expect_eq "the answer with the whole address" "$error" none
}

# It would get whatever is sent to a function whose link is down.
a_vf_sends_a_default_rule() {
	send_rule default
	expect_copies $spare_mac 2="$leaked"
}

# The stock code allocates and copies as much as its walk has found.
a_rule_is_walked_no_further_than_its_mailbox() {
	local trace=/sys/kernel/tracing copies
	echo >$trace/trace
	echo 'bytes_req > 4096' >$trace/events/kmem/kmalloc/filter
	echo 1 >$trace/events/kmem/kmalloc/enable
	defer eval "echo 0 >$trace/events/kmem/kmalloc/enable"
	send_rule endless
	copies=$(grep -c 'call_site=mlx4_QP_FLOW_STEERING_ATTACH_wrapper' $trace/trace || true)
	expect_eq "copies of more than a mailbox" "$copies" "$([ "$driver" = stock ] && echo 1 || echo 0)"
}

a_vfs_own_rules_pass() {
	local mac rule location=0 before
	mac=$(mac_of 2) before=$(cx3ctl 0 rules | wc -l)
	for rule in "udp4 dst-port 5000" "tcp4 src-ip 10.1.0.9" "udp4 dst-ip 239.1.2.3" "ip4 dst-ip ${address[2]}" \
		"ether dst $mac vlan 10 m 0xf000" "ether dst 01:00:5e:01:02:03"; do
		location=$((location + 1))
		# shellcheck disable=SC2086 # several words
		expect_eq "what ethtool said to $rule" "$(on 2 ethtool -N "${netdev[2]}" flow-type $rule action 0 loc $location 2>&1)" ""
		defer on 2 ethtool -N "${netdev[2]}" delete $location
	done
	expect_eq "ethtool's rules on the card" $(($(cx3ctl 0 rules | wc -l) - before)) 6
}

# With IPv6 off. A newer mlx4_ib takes a port for down while its interface is in another namespace.
a_vfs_verbs_join_passes() {
	on 3 ip link set dev "${netdev[3]}" netns $$
	defer on 3 ip address add "${address[3]}/24" dev "${netdev[3]}"
	defer set_link 3 up
	defer ip link set dev "${netdev[3]}" netns card3
	# The move took its address.
	wait_for eval '! has_gid 3 "ffff:c000:.*"'
	ip address add "${address[3]}/24" dev "${netdev[3]}"
	ip link set dev "${netdev[3]}" up
	wait_for roce_is_ready 3
	run mcgtool -j attach "${dev[3]}" --qps 2
	expect_fields attached=2 delivered=2
	expect_contains "$out" '"group":"ff0e::ffff:ef'
}

addresses=(a_vf_asks_for_the_hosts_address a_vf_takes_the_hosts_address_as_its_own
	a_vf_asks_while_the_hosts_link_is_down the_host_takes_an_address_that_a_vf_has
	a_vf_asks_for_an_assigned_address an_address_that_a_vf_has_is_assigned_to_another a_virtual_router_is_shared)
rules=("a_vf_sends_a_wide_rule sniffer" "a_vf_sends_a_wide_rule regular mask=00:00:00:00:00:00"
	a_vf_sends_a_default_rule a_vfs_own_rules_pass a_vfs_verbs_join_passes
	a_rule_is_walked_no_further_than_its_mailbox)
cases=("given start B0 isolated" "${addresses[@]}" "given start DMFS isolated" "${addresses[@]}" "${rules[@]}"
	one_open_bit_makes_a_rule_wide "given start B0 open" "${addresses[0]}" "given start DMFS open" "${addresses[0]}" "${rules[@]}")
# The kernel's debuggers would report the stock driver's walk.
[ -e /sys/kernel/debug/kmemleak ] ||
	cases+=("given start B0 stock" "${addresses[0]}" "given start DMFS stock" "${addresses[0]}" "${rules[@]}")
run_cases "${cases[@]}"
