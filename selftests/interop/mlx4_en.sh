#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mlx4_en with two receive rings: filtering, TCP, VLANs and large frames.

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

only_joined_groups_deliver() {
	listen watch 0 10
	ip maddress add 01:00:5e:01:00:09 dev "${netdev[0]}"
	await_groups 1
	send 0 10
	expect_received 1
	ip maddress delete 01:00:5e:01:00:09 dev "${netdev[0]}"
	await_groups 0
}

# failed_writes_lose_no_unicast_address COUNT: the stock driver loses it without a word.
failed_writes_lose_no_unicast_address() {
	local mac=02:00:00:00:00:07
	ip link add link "${netdev[0]}" name second address $mac type macvlan
	defer ip link delete second
	sysctl -q net.ipv6.conf.second.disable_ipv6=1
	ip address add 198.51.100.1/24 dev second
	on 1 ip address add 198.51.100.2/24 dev "${netdev[1]}"
	defer on 1 ip address delete 198.51.100.2/24 dev "${netdev[1]}"
	on 1 ip neighbour replace 198.51.100.1 lladdr $mac dev "${netdev[1]}"
	local faults
	faults=$(card_counter faults_injected)
	cx3ctl 0 set fail_cmd=WRITE_MCG:1:"$1"
	defer cx3ctl 0 set fail_cmd=WRITE_MCG:0
	ip link set dev second up
	wait_for card_failed_since "$faults"
	await_mlx4_en

	run on 1 ping -c 1 -w 5 198.51.100.1
	if on_stock_driver; then
		expect_status 1
	else
		expect_status 0
		if [ "$(</sys/module/mlx4_core/parameters/mcg_spill)" = N ]; then
			expect_contains "$(kernel_log)" "${netdev[0]}: Forcing promiscuous mode"
		else
			card_holds $mac || fail "it has no entry: $(kernel_log)"
		fi
	fi
}

card_failed_since() {
	[ "$(card_counter faults_injected)" -gt "$1" ]
}

# tcp_flows ADDRESS: the card writes the checksums, and the receiver's stack checks them.
tcp_flows() {
	start_server 1 qperf
	await_server listens_on_tcp
	expect_client qperf "$1" --time 2 --timeout 60 tcp_bw
	expect_contains "$out" "bw  ="
	expect_eq "segments with a bad checksum" \
		"$(on 1 nstat -asz TcpInCsumErrors | awk '/^Tcp/ { print $2 }')" 0
}

tcp_flows_over_ipv6_on_a_vlan() {
	local card
	for card in 0 1; do
		on $card ip link add link "${netdev[card]}" name tagged up type vlan id 7
		defer on $card ip link delete tagged
		on $card ip address add "2001:db8::$((card + 1))/64" dev tagged nodad
	done
	tcp_flows 2001:db8::2
}

large_frames_pass() {
	local card
	for card in 0 1; do
		on $card ip link set dev "${netdev[card]}" mtu 9000
		wait_for has_carrier $card
	done
	pings -s 8972 -M "do"
}

cases=(only_joined_groups_deliver "failed_writes_lose_no_unicast_address "{1,4} "tcp_flows ${address[1]}"
	tcp_flows_over_ipv6_on_a_vlan "after_removals allmulticast" large_frames_pass)
run_cases "given start_ethernet" "${cases[@]}" \
	"given start_ethernet 512 mcg_spill=0" "failed_writes_lose_no_unicast_address 4"
