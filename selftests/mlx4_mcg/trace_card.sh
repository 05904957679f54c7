#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mcgtool trace, and each loss in the card or the subnet.
# guest: --cpus 1
# kernels: any
# seconds: 60

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

start_on_ethernet() {
	CARDS=2 load_ethernet "$@"
	connect 0 1
	start_feed $group/5000
}

a_group_is_deaf() {
	start_on_ethernet log_num_mcg=8 mcg_spill=0
	await_mlx4_en
	drive attach ib group=1000 groups=1500 qpn=900
	defer drive detach ib group=1000 groups=1500 qpn=900
	start_listener "${netdev[0]}" $group 5000
	await_mlx4_en
	expect_mended deaf-group table

	set_link 0 allmulticast off
	NETNS=card1 serve "${address[1]}" "${dev[1]}"
	run mcgtool -j attach "${netdev[0]}" --udp --groups 3 --peer "$peer"
	expect_json '[.heard, [.unheard[].cause]]' '[0,["deaf-group","deaf-group","deaf-group"]]'
	expect_status 1
}

start_in_dmfs() {
	card_set dmfs=1
	start_on_ethernet $dmfs_option
}

a_rule_drops_the_group() {
	ethtool -N "${netdev[0]}" flow-type udp4 dst-ip $group dst-port 5000 action -1 loc 7
	add_rule 3 udp4 dst-ip $group dst-port 6000 action -1
	start_listener "${netdev[0]}" $group 5000
	await_mlx4_en
	expect_mended flow-rule table
	expect_contains "$out" "has a rule"
}

a_program_takes_the_group() {
	local taker
	start_server 0 raw_ethernet_bw --server -d "${dev[0]}" -F -n 100000 -s 1200 \
		-B 01:00:5e:01:02:03 -E "$(mac_of 1)"
	await_server card_has_rule 01005e010203
	taker=$(pgrep -x raw_ethernet_bw)
	start_listener "${netdev[0]}" $group 5000
	await_mlx4_en
	expect_loss flow-rule table $group --pid "$listener"
	expect_contains "$out" "raw_ethernet_bw[$taker]"
	stop "$server"
	expect_received_after true
}

the_stock_driver_hides_only_its_table() {
	use_stock_driver
	start_on_ethernet
	start_listener "${netdev[0]}" $group 5001
	await_mlx4_en
	defer nft flush ruleset
	expect_mended wrong-port socket
	expect_contains "$out" "The card's table and verbs programs were not seen."
	run mcgtool -j groups "${netdev[0]}" --pid "$listener"
	expect_fields address=$group pid="$listener"
}

start_on_ipoib() {
	CARDS=2 load_driver
	start_sm
	connect 0 1
	# A router solicitation would move the port's counter.
	sysctl -q "net.ipv6.conf.${netdev[0]}.disable_ipv6=1"
	on 1 sysctl -q "net.ipv6.conf.${netdev[1]}.disable_ipv6=1"
	start_feed $group/5000
}

# The port keeps its LID and its links, so nothing but new joins fails.
the_subnet_grants_no_join() {
	local other=239.1.2.4
	start_listener "${netdev[0]}" $group 5000
	expect_received_after true
	expect_layers port table function ip socket
	stop "$listener"

	kill -STOP "$sm"
	start_listener "${netdev[0]}" $other 5000
	expect_loss join-not-granted table $other
	run mcgtool -j groups "${netdev[0]}" --group $other
	expect_fields state=not-granted pid="$listener"

	kill -KILL "$sm"
	wait_for eval "mcgtool doctor | grep -q no-subnet-manager"
	expect_loss no-subnet-manager table $other
	export OSM_CACHE_DIR=$scratch OSM_TMP_DIR=$scratch
	run_the_commands
	defer pkill -KILL -x opensm
	start_feed $other/5000
	PATIENCE=300 expect_received_after true $other
}

another_groups_feed_proves_nothing_for_a_qp() {
	hold 239.1.2.5 2
	expect_trace no-traffic null 239.1.2.5
	expect_layers port table qp
	expect_fields pid="$holder"
	start_listener "${netdev[0]}" $group 5000
	await_datagram
	expect_trace unknown null 239.1.2.5
}

run_cases a_group_is_deaf the_stock_driver_hides_only_its_table \
	"given start_in_dmfs" a_rule_drops_the_group a_program_takes_the_group \
	"given start_on_ipoib" another_groups_feed_proves_nothing_for_a_qp the_subnet_grants_no_join
