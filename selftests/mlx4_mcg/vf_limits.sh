#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a host keeps from its VFs (2 and 3), and knows of them. The table has one chain, so it
# holds 129 groups, and the last 16 entries are the host's.
# guest: --cpus 1 --card vfs=2 --card ''
# seconds: 90

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

parameters=/sys/module/mlx4_core/parameters

start_functions() {
	local card
	card_set hash=1
	load_functions 2 log_mcg_size=8 log_num_mcg=8 mcg_cache=1 mcg_vf_qps=60
	for card in 0 2 3; do
		reserve_qps $card 64
	done
	# The driver takes back what a VF leaves, but not what the host does.
	defer drive release qps qpn="${qpn[0]}" qps=64
}

begin_case() {
	find_vfs
	mark_log
}

# joins CARD KIND ARGUMENT...: expect_drive for that function's QPs, which leave when the case ends.
joins() {
	local asked="${*:2}"
	ON=$1 expect_drive attach "$2" qpn="${qpn[$1]}" "${@:3}"
	# shellcheck disable=SC2086 # several asked
	defer leaves "$1" ${asked% succeeded=*}
}

leaves() {
	ON=$1 drive detach "$2" qpn="${qpn[$1]}" "${@:3}"
}

set_limit() {
	defer eval "echo $(<"$parameters/$1") >$parameters/$1"
	echo "$2" >"$parameters/$1"
}

members_have_their_function() {
	local trace=/sys/kernel/tracing
	echo 1 >$trace/events/mlx4_mcg/enable
	defer eval "echo 0 >$trace/events/mlx4_mcg/enable"
	joins 0 ib group=1
	joins 3 ib group=1 groups=2 qps=2
	expect_contains "$(ask_driver group-details)" " member_functions=0,2,2"
	expect_holdings "1/1 0/0 2/4"
	expect_contains "$(<$trace/trace)" "qpn=${qpn[3]} protocol=0 port=0 index=0 members=2 function=2"
	ON=3 expect_drive detach ib group=2 qpn="${qpn[3]}"
	expect_holdings "1/1 0/0 2/3"
	expect_words "$(table_summary)" vfs=2 cache_state=1 host_reserve=16 vf_groups=0 vf_qps=60
}

the_host_keeps_a_reserve() {
	spawn "$client" events >"$scratch/events"
	wait_for holds_text "$scratch/events" listening
	joins 2 ib group=1 groups=114 succeeded=113 error=ENOMEM
	expect_contains "$(kernel_log)" "but for the host's reserve, group ff0e::72 refused for VF 0; raise"
	wait_for holds_text "$scratch/events" table_full
	expect_words "$(grep table_full "$scratch/events")" function=1 cause=6 used=112 capacity=112
	# A group that has an entry costs nothing.
	joins 3 ib group=1
	joins 0 ib group=200 groups=17 succeeded=16 error=ENOMEM
	expect_words "$(table_summary)" refused_host_reserve=1 refused_table_full=1 overflow_used=128
}

a_vfs_multicast_has_the_reserve_until_the_host_needs_it() {
	joins 2 ib group=1 groups=113
	joins 2 eth group=300 groups=17
	expect_eq waiting "$(waiting_joins)" "316:${qpn[2]}:spilled"
	joins 2 ib group=200 succeeded=0 error=ENOMEM
	joins 0 ib group=400 groups=17 succeeded=16 error=ENOMEM
	expect_words "$(table_summary)" spilled=17 deaf=0
	expect_holdings "16/16 130/130 0/0"
	leaves 0 ib group=400 groups=2
	expect_words "$(table_summary)" spilled=15 overflow_used=128
	leaves 2 ib group=1 groups=15
	expect_eq "waiting, with room for all" "$(waiting_joins)$(port_state default_multicast)" none
	expect_holdings "14/14 115/115 0/0"
}

a_guests_raw_qp_is_neither_spilled_nor_evicted() {
	joins 2 eth group=1 block_loopback=1
	joins 0 ib group=2 groups=129 succeeded=128 error=ENOMEM
	joins 2 eth group=500 block_loopback=1 succeeded=0 error=ENOMEM
	expect_eq "waiting, and the default entry" "$(waiting_joins)$(port_state default_multicast)" none
	expect_contains " $(card_members) " " 1:${qpn[2]} "
}

a_function_has_only_the_cards_ports() {
	expect_eq "the ports of the host and the VFs" "$(ask_driver functions | grep -o 'ports=[0-9]*' | xargs)" \
		"ports=3 ports=3 ports=3"
}

a_vf_stops_at_its_limits() {
	spawn "$client" events >"$scratch/events"
	wait_for holds_text "$scratch/events" listening
	set_limit mcg_vf_groups 5
	joins 2 ib group=1 groups=6 succeeded=5 error=ENOMEM
	joins 2 eth group=1
	expect_words "$(ask_driver waiting)" cause=4 state=2 function=1
	joins 3 ib group=1 groups=5
	joins 0 ib group=1 groups=8
	expect_contains "$(kernel_log)" "Limit mcg_vf_groups=5 reached: group ff0e::6, QP $(printf %06x "${qpn[2]}") refused for VF 0"

	devlink dev param set "pci/${pci[0]}" name mcg_vf_qps value 3 cmode runtime
	defer devlink dev param set "pci/${pci[0]}" name mcg_vf_qps value 60 cmode runtime
	ON=3 expect_drive attach ib group=1 qpn=$((qpn[3] + 1)) qps=3 succeeded=2 error=ENOMEM
	defer leaves 3 ib group=1 qps=3
	wait_for holds_text "$scratch/events" cause=5
	expect_words "$(tail -n 1 "$scratch/events")" vf_limit function=2 used=3 capacity=3

	# A lower limit takes nothing away, and a higher one serves at once.
	echo 2 >$parameters/mcg_vf_groups
	expect_contains "$(devlink dev param show "pci/${pci[0]}" name mcg_vf_groups)" "value 2"
	expect_holdings "8/8 5/5 5/7"
	echo 7 >$parameters/mcg_vf_groups
	expect_eq "waiting, under a higher limit" "$(waiting_joins)" ""
	joins 2 ib group=6
	expect_holdings "8/8 7/7 5/7"
	expect_words "$(table_summary)" refused_vf_groups=2 refused_vf_qps=1
}

# The stock driver undoes the first join, but keeps its record of it.
a_repeated_join_changes_nothing() {
	joins 2 ib group=1
	ON=2 expect_drive attach ib group=1 qpn="${qpn[2]}" succeeded=0 error=EIO
	expect_eq members "$(card_members)" "1:${qpn[2]}"
	expect_holdings "0/0 1/1 0/0"
}

promiscuous_modes_are_guarded() {
	ON=2 expect_drive promisc_add eth qpn="${qpn[0]}" succeeded=0 error=EPERM
	expect_eq "the default entry" "$(port_state default_multicast)" none

	ON=3 expect_drive promisc_add unicast qpn="${qpn[3]}"
	expect_words "$(function_row 3)" promisc_denied=1
	ON=3 expect_drive promisc_remove unicast qpn="${qpn[3]}"
	expect_words "$(function_row 3)" promisc_denied=0
	ON=3 expect_drive promisc_add unicast qpn="${qpn[3]}"
	expect_eq warnings "$(kernel_log | grep -c "not granted under SR-IOV: VF 1 gets")" 1
}

a_hostile_vf_leaves_nothing_behind() {
	local started=$SECONDS
	joins 3 eth group=1 groups=2
	# These take the reserve, for as long as nothing else needs it.
	joins 0 eth group=600 groups=16
	ON=2 drive garbage commands seed=1 count=1800 qpn="${qpn[2]}" qps=64
	expect_between "commands that succeeded" "$succeeded" 200 1400
	expect_between "its spilled joins" "$(ask_driver waiting | grep function=1 | grep -c state=1)" 1 1500
	expect_eq "memberships against the card" "$(word memberships "$(function_row 2)")" "$(held_by 2)"
	joins 0 ib group=500 groups=10
	# Each five seconds: 20 of the stock driver's lines, and 10 of ours for each of two causes.
	expect_between "the host's lines" "$(kernel_log | grep -cv "${pci[2]}")" 20 $(((SECONDS - started + 10) * 9))

	kill_function_under_load 2 2
	expect_holdings "26/26 0/0 2/2"
	expect_eq "what is left" "$(card_groups | wc -l) $(waiting_joins)$(port_state default_multicast)" "28 none"
	expect_consistent
}

# held_by CARD: its joins on the card and those that wait. A promiscuous QP's slots are none.
held_by() {
	local listener
	for listener in $({ port_state default_multicast 1; port_state default_multicast 2; } | tr -c '0-9\n' ' '); do
		ON=$1 drive promisc_remove eth qpn="$listener"
		ON=$1 drive promisc_remove eth port=2 qpn="$listener"
	done
	{ card_groups | sed 's/.* /,/'; waiting_joins; } |
		perl -lne '$count += grep { $_ >= $first && $_ < $first + 64 } /[:,](\d+)/g;
			END { print $count }' -s -- -first="${qpn[$1]}"
}

for_all_cases start_functions
run_cases members_have_their_function the_host_keeps_a_reserve \
	a_vfs_multicast_has_the_reserve_until_the_host_needs_it \
	a_guests_raw_qp_is_neither_spilled_nor_evicted a_function_has_only_the_cards_ports \
	a_vf_stops_at_its_limits a_repeated_join_changes_nothing promiscuous_modes_are_guarded \
	a_hostile_vf_leaves_nothing_behind
