#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The record of flow rules in DMFS, against the card's own list. Its table holds 48 matches.
# seconds: 40

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# start_flows [OPTION...]
start_flows() {
	card_set dmfs=1,max_flows=48
	CARDS=2 load_ethernet $dmfs_option "$@"
	connect 0 1
	raise_socket_limits
	wait_for answers "${address[0]}"
	# The cases count rules, and IPv6 adds one while it checks its address.
	wait_for ipv6_has_settled
	await_mlx4_en
}

ipv6_has_settled() {
	[ -z "$(ip -6 address show dev "${netdev[0]}" tentative)" ]
}

rule_commands() {
	cx3ctl 0 counters | awk '$1 ~ /^cmd\..*FLOW_STEERING/ { sum += $2 } END { print sum }'
}

every_sender_is_recorded() {
	local before
	before=$(rule_commands)
	add_rule 1 udp4 dst-ip 239.1.2.3 dst-port 5000 vlan 10 m 0xf000 action 0
	add_rule 2 tcp4 src-ip 10.1.0.9 action -1
	add_rule 3 ether dst 02:00:00:00:00:07 proto 0x88b5 action 0
	expect_eq "commands for three rules" $(($(rule_commands) - before)) 3
	hold 239.1.2.4 2
	ip link set dev "${netdev[0]}" allmulticast on
	defer ip link set dev "${netdev[0]}" allmulticast off
	wait_for summary_has port1.multicast_listeners=1
	expect_recorded
	expect_lacks "$(table_summary)" heads

	run mcgtool groups "${dev[0]}"
	expect_listed "udp 239.1.2.3:5000 vlan 10" "[mlx4_en] for ethtool"
	expect_listed "tcp from 10.1.0.9" "[mlx4_en] for ethtool"
	expect_listed "other multicast" "[mlx4_en]"
	expect_listed "239.1.2.4 (RoCE)" "mcgtool[$holder]"
	run mcgtool plan "${dev[0]}" --qps 300
	expect_status 1
	expect_contains "$out" "504 QPs, against 244"
	expect_contains "$out" "3 rules would stop working"
}

a_full_match_is_a_full_group_everywhere() {
	start_monitor
	hold 239.1.2.5 244
	ln -s "$(command -v mcgtool)" "$scratch/feed"
	run "$scratch/feed" -j attach "${dev[0]}" --group 239.1.2.5 --qps 1 --force
	expect_fields stopped_by=group-full
	expect_event group-full '"used":244' '"capacity":244' '"inferred":true'
	expect_contains "$(kernel_log)" "Flow match is full (inferred): group ff0e::ffff:ef01:205 has 244 QPs"
	expect_findings 1 group-full
	run mcgtool show "${dev[0]}" --prometheus --warn-at 95
	expect_status 1
	expect_eq "refusals in the metrics" "$(grep -oP 'refusals_total.*cause="\K.*_full.*' <<<"$out" | xargs -d'\n')" \
		'group_full"} 1 table_full"} 0'
}

a_refused_address_is_spilled() {
	local spilled mac
	add_rule 1 udp4 dst-port 1 action 0
	listen join 0 60
	# The default rule takes no entry.
	wait_for summary_has groups=49
	send 0 60
	expect_received 60
	spilled=$(word spilled "$(table_summary)")
	expect_between "spilled addresses" "$spilled" 13 30
	expect_words "$(table_summary)" deaf=0 port1.multicast_listeners=0
	expect_contains "$(kernel_log)" "Flow table is full (inferred): 48 of 131072 entries in use"
	expect_recorded

	# All-multicast mode shares the rule, and does not take it away.
	ip link set dev "${netdev[0]}" allmulticast on
	wait_for summary_has port1.multicast_listeners=1
	expect_eq "default rules" "$(cx3ctl 0 rules | grep -c default)" 1
	ip link set dev "${netdev[0]}" allmulticast off
	wait_for summary_has port1.multicast_listeners=0
	expect_words "$(table_summary)" spilled="$spilled"

	# Another rule for the address would take its frames from the default one, so it gets its own.
	[[ $(ask_driver waiting) =~ gid=.{20}(..)(..)(..)(..)(..)(..) ]]
	mac=$(IFS=: && echo "${BASH_REMATCH[*]:1}")
	add_rule 2 ether dst "$mac" action -1
	holds_rule_for "$mac" || fail "the address has no rule"
	expect_words "$(table_summary)" deaf=0 spilled="$spilled"

	stop "$server"
	wait_for summary_has "spilled=0 deaf=0"
	wait_for port_has default_multicast none
	expect_lacks "$(kernel_log)" "Fail to detach"
}

# mlx4_en forgets that rule when it leaves promiscuous mode.
no_default_rule_outlives_its_modes() {
	set_link 0 allmulticast on
	set_link 0 promisc on
	set_link 0 allmulticast off
	expect_eq "default rules meanwhile" "$(cx3ctl 0 rules | grep -c ' default')" 1
	set_link 0 promisc off
	expect_lacks "$(cx3ctl 0 rules)" default
	expect_words "$(table_summary)" port1.multicast_listeners=0 port1.unicast_listeners=0
}

# holds_rule_for MAC: the card has one of mlx4_en's.
holds_rule_for() {
	cx3ctl 0 rules | grep -q " 20480 [0-9]* ethernet dst_mac=${1//:/}$"
}

a_deaf_address_gets_a_freed_place() {
	local mac=01:00:5e:01:00:00 rules
	# A rule that drops names a QP that is not the port's.
	add_rule 1 ether dst 02:00:00:00:00:07 action -1
	rules=(hold rules mac="$mac" qpn="$(qp_of 02:00:00:00:00:07)")
	defer drive "${rules[@]}" count=0
	expect_drive "${rules[@]}" count=244
	join_macs 0 0 1
	expect_words "$(table_summary)" deaf=1
	expect_drive "${rules[@]}" count=243
	expect_words "$(table_summary)" deaf=0
	holds_rule_for $mac || fail "the address has no rule"
	expect_recorded
}

a_spilled_address_gets_a_freed_entry() {
	join_macs 0 0 50
	expect_between "spilled addresses" "$(word spilled "$(table_summary)")" 2 20
	change_macs delete 0 0 20
	await_mlx4_en
	expect_words "$(table_summary)" spilled=0 deaf=0
	holds_rule_for 01:00:5e:01:00:31 || fail "the last address has no rule"
	port_has default_multicast none
	expect_recorded
}

spilling_can_be_turned_off() {
	local deaf
	join_macs 0 0 50
	deaf=$(word deaf "$(table_summary)")
	expect_between "deaf addresses" "$deaf" 2 20
	run mcgtool -j attach "${dev[0]}" --qps 1 --force
	expect_fields attached=0
	change_macs delete 0 0 20
	await_mlx4_en
	expect_words "$(table_summary)" spill=0 spilled=0 deaf="$deaf"
	expect_lacks "$(cx3ctl 0 rules)" default
}

the_record_survives_failures_and_kills() {
	local before
	before=$(cx3ctl 0 rules)
	cx3ctl 0 set fail_every=QP_FLOW_STEERING_ATTACH:7
	defer cx3ctl 0 set fail_every=QP_FLOW_STEERING_ATTACH:0
	spawn mcgtool stress "${dev[0]}" --groups 12 --qps 20 --threads 2 --duration 600 --seed 5 --allow-errors \
		>"$scratch/stress" 2>&1
	wait_for has_joined_since $(($(word attaches "$(table_summary)") + 400))
	kill -STOP "$spawned"
	expect_recorded
	expect_between "injected refusals" "$(word refused_firmware "$(table_summary)")" 10 1000000
	kill -KILL "$spawned"
	wait "$spawned" || true
	expect_eq "the card's rules" "$(cx3ctl 0 rules)" "$before"
	expect_recorded
}

a_reset_clears_the_record() {
	hold 239.1.2.6 2
	CARDS=2 crash_and_recover
	expect_words "$(table_summary)" groups=0 memberships=0 fullest_peak=0
	wait_for find_netdev 0
	ip link set dev "${netdev[0]}" up
	wait_for summary_has fullest=1
	ip link set dev "${netdev[0]}" down
	expect_recorded
}

run_cases "given start_flows" every_sender_is_recorded a_full_match_is_a_full_group_everywhere \
	a_refused_address_is_spilled a_deaf_address_gets_a_freed_place a_spilled_address_gets_a_freed_entry \
	no_default_rule_outlives_its_modes the_record_survives_failures_and_kills a_reset_clears_the_record \
	"given start_flows mcg_spill=0" spilling_can_be_turned_off
