#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# SR-IOV at length: verbs between functions, each port, flow steering, and as many VFs as there are.
# Under slub_debug, the interfaces of 60 VFs do not fit in the usual memory.
# guest: --cpus 1 --memory 6144 --card vfs=64 --card ''
# seconds: 1500

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# pingpong rc|ud SERVER CLIENT: with events, so that each function's own vectors are used.
pingpong() {
	local program=("ibv_$1_pingpong" -g 0 -n 20 -s 500 -e -c)
	start_server 0 "${program[@]}" -d "${dev[$2]}"
	await_server listens_on_tcp
	expect_client "${program[@]}" -d "${dev[$3]}" 127.0.0.1
	expect_server_success
}

roce_between_functions() {
	local card
	CARDS=2 load_with_vfs eth 2,0,0 2,0,0
	for card in 0 1 2 3; do
		find_netdev $card
		ip link set dev "${netdev[card]}" up
		wait_for port_is ACTIVE $card
	done
	pingpong rc 2 3
	pingpong ud 0 2
	pingpong rc 1 3
}

rdma_cm_between_vfs_on_both_ports() {
	load_with_vfs ib 1,1,0 1,1,0
	start_sm
	wait_for port_is ACTIVE 2
	wait_for port_is ACTIVE 3
	connect 2 3
	start_server 2 rping -s -a "${address[2]}" -V -C 10
	await_server listens_with_rdma_cm 2
	expect_client nsenter --net=/run/netns/card3 rping -c -a "${address[2]}" -V -C 10
	expect_server_success
}

functions_meet_in_flow_steering() {
	card_set dmfs=1
	load_with_vfs eth 2 2 $dmfs_option
	connect 0 2 3
	expect_full_mesh 0 2 3
	expect_contains "$(cx3ctl 0 rules)" dst_mac=ffffffffffff
}

# with_eight_vfs ib|eth: two of them, the host and the second card reach each other.
with_eight_vfs() {
	CARDS=2 load_with_vfs "$1" 8,0,0 8,0,0
	if [ "$1" = ib ]; then
		start_sm
		wait_for port_is ACTIVE 2
		wait_for port_is ACTIVE 9
	fi
	connect 0 1 2 9
	expect_full_mesh 0 1 2 9
	[ "$1" = ib ] || return 0
	start_server 9 mckey -m 239.1.2.3 -b "${address[9]}" -c 3 -C 3
	await_server server_has_said receiving
	expect_mckey_delivery
}

# start_members CARD: a verbs program that ask_members talks to, until the case ends.
start_members() {
	local to from
	mkfifo "$scratch/to$1" "$scratch/from$1"
	exec {to}<>"$scratch/to$1" {from}<>"$scratch/from$1"
	to_members[$1]=$to from_members[$1]=$from
	# shellcheck disable=SC2016 # for the inner shell
	spawn sh -c 'exec "$0" "$1" <"$2" >"$3"' "$MCG_BUILD/compare/members" "${dev[$1]}" "$scratch/to$1" "$scratch/from$1"
}

# ask_members CARD WORD...: the answer is in $REPLY.
ask_members() {
	echo "${*:2}" >&"${to_members[$1]}"
	read -r -t 600 <&"${from_members[$1]}"
}

# all_members_hear COUNT: so many QPs have had a datagram, of which this sends one more.
all_members_hear() {
	local card name
	ask_members 1 send 1 1 1 0
	for card in 0 2 3; do
		ask_members $card heard
		for name in $REPLY; do heard[$card:$name]=1; done
	done
	[ ${#heard[@]} = "$1" ]
}

# functions_share_a_group LOG-SIZE QPS
functions_share_a_group() {
	local card third=$(($2 / 3))
	local -A heard=()
	CARDS=2 load_with_vfs eth 2,0,0 2,0,0 "$(size_option "$1")"
	for card in 0 1 2 3; do
		find_netdev $card
		ip link set dev "${netdev[card]}" up
		wait_for port_is ACTIVE $card
		start_members $card
	done
	ask_members 2 join 1 0 1 $third -1
	ask_members 3 join 1 0 1 $third -1
	ask_members 0 join 1 0 1 "$2" -1
	expect_eq "the host's share" "$REPLY" $(($2 - 2 * third))
	ask_members 2 join 1 0 1 $((third + 1)) -1
	expect_eq "a VF's share" "$REPLY" $third
	wait_for all_members_hear "$2"
}

have_interfaces() {
	interfaces=("/sys/bus/pci/devices/${pci[0]}"/virtfn*/net/*)
	[ ${#interfaces[@]} = "$1" ]
}

# The host's own total comes from the card, which counts no traffic, so its ring is asked.
frames_heard() {
	cat "${interfaces[@]/%//statistics/rx_packets}"
	ethtool -S "${netdev[0]}" | sed -n 's/^ *rx0_packets: //p'
}

# broadcast_reaches COUNT: so many functions have had a frame. This sends an ARP request.
broadcast_reaches() {
	answers 192.0.2.200 || true
	[ "$(frames_heard | grep -cvx 0 || true)" = "$1" ]
}

# sixty_vfs_on_a_port LOG-SIZE FUNCTIONS-THAT-HEAR WARNINGS
sixty_vfs_on_a_port() {
	card_set port_type=eth 0
	card_set port_type=eth 1
	sysctl -q net.ipv6.conf.default.disable_ipv6=1
	defer sysctl -q net.ipv6.conf.default.disable_ipv6=0
	CARDS=2 offer_cards
	unload_driver
	keep_core_alone
	modprobe mlx4_core num_vfs=60,0,0 probe_vf=60,0,0 "$(size_option "$1")"
	on_stock_driver || expect_eq warnings \
		"$(kernel_log | grep -c "Port 1 has 61 functions, but a group holds 56 QPs" || true)" "$3"
	modprobe --ignore-install mlx4_en
	PATIENCE=900 wait_for have_interfaces 60
	find_netdev 0
	find_netdev 1
	printf 'link set dev %s up\n' "${netdev[0]}" "${interfaces[@]##*/}" | ip -batch -
	ip netns add card1
	defer ip netns delete card1
	ip link set dev "${netdev[1]}" up netns card1
	on 1 ip address add 192.0.2.2/24 dev "${netdev[1]}"
	PATIENCE=300 wait_for broadcast_reaches "$2"
}

the_last_of_64_vfs_works() {
	load_with_vfs eth 63,1,0 1,1,0
	connect 0 2 65
	expect_full_mesh 0 2 65
}

run_cases roce_between_functions rdma_cm_between_vfs_on_both_ports functions_meet_in_flow_steering \
	"with_eight_vfs eth" "with_eight_vfs ib" "functions_share_a_group "{"8 56","9 120","10 248","11 504"} \
	"sixty_vfs_on_a_port "{"8 56 1","9 61 0"} the_last_of_64_vfs_works
