#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Ethernet joins that find no room: spilled, deaf, and back into the table.

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# With a single chain, 129 groups fill the table. These are numbers 1000 and up.
full_table() {
	card_set hash=1
	core_only log_mcg_size=8 log_num_mcg=8 mcg_cache=1
	expect_drive attach ib group=1000 groups=129 qpn=900
}

# The members of the groups below 1000.
ethernet_members() {
	card_members | sed 's/ \?[0-9]\{4\}:900//g'
}

# expect_state MEMBERS WAITING DEFAULT-MULTICAST
expect_state() {
	expect_eq "members / waiting / default entry" \
		"$(ethernet_members) / $(waiting_joins) / $(port_state default_multicast)" "$1 / $2 / $3"
}

a_spilled_group_gets_the_next_entry() {
	full_table
	spawn "$client" events >"$scratch/events"
	wait_for holds_text "$scratch/events" listening
	expect_drive attach eth group=1 groups=3
	expect_state "" "1:100:spilled 2:100:spilled 3:100:spilled" 100
	expect_words "$(table_summary)" spilled=3 deaf=0 refused_table_full=3
	expect_contains "$(kernel_log)" "refused, now spilled; raise log_num_mcg"
	wait_for holds_text "$scratch/events" "qpn=100 cause=1 scope=1 used=128 capacity=128 state=1 spilled=3 deaf=0"
	expect_drive attach ib group=2000 qpn=900 succeeded=0 error=ENOMEM

	expect_drive detach eth group=2
	expect_drive detach ib group=1000 qpn=900
	expect_state "1:100" "3:100:spilled" 100
	expect_drive detach ib group=1001 qpn=900
	expect_state "1:100 3:100" "" none

	# The stock driver would have left these two entries free.
	expect_drive attach ib group=2000 groups=3 qpn=900 succeeded=2 error=ENOMEM
	expect_state "" "1:100:spilled 3:100:spilled" 100
	expect_consistent
}

an_emptied_head_is_used() {
	local alone
	core_only log_mcg_size=8 log_num_mcg=8
	drive attach ib group=1000 groups=230 qpn=900
	expect_drive attach eth group=0 groups=400
	# Leaves that free a head, and those that free an overflow entry.
	drive detach ib group=1000 groups=230 qpn=900
	alone=$(table_summary)
	expect_words "$alone" overflow_used=128 deaf=0
	expect_eq "joins in the table or spilled" $(($(word heads_used "$alone") + 128 + $(word spilled "$alone"))) 400
	# Joining again takes an empty head, so this changes nothing only if none was left so.
	expect_drive attach eth group=0 groups=400
	expect_words "$(table_summary)" heads_used="$(word heads_used "$alone")"
	expect_drive detach eth group=0 groups=400
	expect_state "" "" none
}

a_new_entry_takes_in_the_spilled() {
	full_table
	expect_drive promisc_add eth qpn=200
	expect_drive attach eth group=1 qps=56
	expect_eq "the default entry" "$(port_state default_multicast)" "$(seq -s, 100 155)"
	# The default entry is full too.
	expect_drive attach eth group=1 qpn=156 succeeded=0 error=ENOMEM
	expect_words "$(table_summary)" spilled=56 deaf=1
	expect_drive detach ib group=1000 qpn=900
	expect_words "$(table_summary)" spilled=0 deaf=1 fullest=56
	expect_eq "the default entry" "$(port_state default_multicast)" 200
	expect_drive detach eth group=1 qps=2
	expect_state "1:$(seq -s, 102 156),200" "" 200
}

a_deaf_join_gets_the_next_slot() {
	core_only log_mcg_size=8
	expect_drive attach eth group=1 qps=58 succeeded=56 error=ENOMEM
	expect_state "1:$(seq -s, 100 155)" "1:156:deaf 1:157:deaf" none
	expect_words "$(table_summary)" spilled=0 deaf=2 refused_group_full=2
	expect_drive detach eth group=1 qpn=157
	expect_drive detach eth group=1
	expect_state "1:$(seq -s, 101 156)" "" none
	# After this error mlx4_en forgets a unicast address, so the driver must too.
	expect_drive attach unicast group=2 qps=57 succeeded=56 error=ENOMEM
	expect_eq waiting "$(waiting_joins)" ""
}

unicast_is_spilled_and_served_first() {
	full_table
	expect_drive attach eth port=2 group=1
	expect_drive attach unicast port=2 group=2
	expect_eq "port 2's default entries" "$(port_state default_unicast 2) $(port_state default_multicast 2)" "100 100"
	expect_drive detach ib group=1000 qpn=900
	expect_eq "who got the entry" "$(ethernet_members) $(port_state default_unicast 2)" "2:100 none"
}

# a_failed_move_loses_nothing FAILURES: from whichever write of a move on so many fail, the QP is in
# the group's entry or in the default one.
a_failed_move_loses_nothing() {
	local nth
	full_table
	expect_drive attach eth group=1
	for nth in 1 2 3 4; do
		cx3ctl 0 set "fail_cmd=WRITE_MCG:$nth:$1"
		drive detach ib group=1128 qpn=900
		[ "$1" != 1 ] || expect_eq "the error of a leave" "$error" none
		expect_contains "$(ethernet_members) $(port_state default_multicast)" 100
		cx3ctl 0 set "fail_cmd=WRITE_MCG:$nth:$1"
		drive attach ib group=1128 qpn=900
		expect_contains "$(ethernet_members) $(port_state default_multicast)" 100
		cx3ctl 0 set fail_cmd=WRITE_MCG:0
		expect_drive attach ib group=1128 qpn=900
		expect_state "" "1:100:spilled" 100
	done
	expect_consistent
}

firmware_has_its_answer() {
	[[ $(cx3ctl 0 firmware) =~ pending\ 0.*answer\ (-?[0-9]+) ]]
}

# firmware_asks join|leave GROUP: for its QP 8. Sets $error, as drive does.
firmware_asks() {
	cx3ctl 0 "firmware-$1" 1 "$(printf 01:00:00:00:00:%02x "$2")" 8
	wait_for firmware_has_its_answer
	error=${BASH_REMATCH[1]/-12/ENOMEM}
	error=${error/#0/none}
}

# OFED's raw QPs differ from mlx4_en's in this flag alone.
raw_qp_asks() {
	local -A verbs=([join]=attach [leave]=detach)
	drive "${verbs[$1]}" eth group="$2" qpn=8 block_loopback=1
}

# only_mlx4_en_gives_way firmware|raw_qp: any other QP would take all multicast, or miss its group.
only_mlx4_en_gives_way() {
	card_set port_type=eth
	full_table
	"$1_asks" join 1
	expect_eq "a join that finds no room" "$error" ENOMEM
	expect_state "" "" none

	expect_drive attach eth group=2
	expect_drive detach ib group=1000 qpn=900
	"$1_asks" join 1
	expect_eq "a join that mlx4_en has room for" "$error" none
	expect_state "1:8" "2:100:spilled" 100

	expect_drive attach eth group=1
	expect_drive attach ib group=2000 qpn=900 succeeded=0 error=ENOMEM
	expect_state "1:8,100" "2:100:spilled" 100
	"$1_asks" leave 1
	expect_drive attach ib group=2000 qpn=900
	expect_state "" "1:100:spilled 2:100:spilled" 100
}

spilling_can_be_turned_off() {
	card_set hash=1
	core_only log_mcg_size=8 log_num_mcg=8 mcg_spill=0
	expect_drive attach eth group=1
	expect_drive attach ib group=1000 groups=129 qpn=900 succeeded=128 error=ENOMEM
	expect_drive attach eth group=2 succeeded=0 error=ENOMEM
	expect_drive attach unicast group=3 succeeded=0 error=ENOMEM
	expect_state "1:100" "2:100:deaf" none
	expect_words "$(table_summary)" spill=0 spilled=0 deaf=1
	expect_eq "the unicast default entry" "$(port_state default_unicast)" none

	expect_drive detach ib group=1000 qpn=900
	expect_state "1:100" "2:100:deaf" none
	expect_drive detach eth group=2
	expect_drive attach eth group=2
	expect_state "1:100 2:100" "" none
}

run_cases a_spilled_group_gets_the_next_entry an_emptied_head_is_used a_new_entry_takes_in_the_spilled \
	a_deaf_join_gets_the_next_slot unicast_is_spilled_and_served_first "a_failed_move_loses_nothing "{1,1000} \
	"only_mlx4_en_gives_way "{firmware,raw_qp} spilling_can_be_turned_off
