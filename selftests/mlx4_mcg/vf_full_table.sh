#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A full table under SR-IOV, with the stock mlx4_en on the host (0) and on two VFs (2 and 3).
# guest: --cpus 1 --card vfs=2 --card ''
# seconds: 70

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# start B0|DMFS: $room is how many groups the table has room for, and $many is more than that.
start() {
	if [ "$1" = B0 ]; then
		card_set hash=1
		start_vf_network B0 log_mcg_size=8 log_num_mcg=8 mcg_cache=1
		# Joins through the test module are a much cheaper way to fill most of it.
		reserve_qps 0 1
		defer drive release qps qpn="${qpn[0]}"
		expect_drive attach ib groups=80 qpn="${qpn[0]}"
		defer drive detach ib groups=80 qpn="${qpn[0]}"
		room=49
	else
		card_set max_flows=40
		start_vf_network DMFS
		room=40
	fi
	many=$((room + 20))
}

begin_case() {
	find_vfs
	mark_log
}

# hold_groups CARD GROUPS: through verbs, until one is refused or the case ends.
hold_groups() {
	start_server "$1" mcgtool attach "${dev[$1]}" --groups "$2" --qps 1 --force --hold 600
	await_server server_has_said holding
}

# expect_verbs_joins CARD GROUPS
expect_verbs_joins() {
	run on "$1" mcgtool -j attach "${dev[$1]}" --groups "$2" --qps 1 --force
	expect_fields groups="$2" attached="$2"
}

# expect_heard CARD FIRST COUNT: each group once.
expect_heard() {
	ON=$1 listen watch "$2" "$3"
	on 1 "$ip_groups" send "${netdev[1]}" "$2" "$3"
	wait_for server_has_said "received $(($2 + $3 - 1))"
	expect_received "$3"
	stop "$server"
}

a_vf_restarts_in_a_full_table() {
	local vf
	join_macs 0 0 "$many"
	for vf in 2 3; do
		defer set_link $vf mtu 1500
		set_link $vf mtu 1400
	done
	expect_answers 0 2 3
}

# The stock driver forgets the joins that it refused, so there these leaves make room.
room_that_the_host_leaves_goes_to_a_vf() {
	local number
	join_macs 0 0 "$many"
	change_macs delete 0 0 24
	await_mlx4_en
	for number in 1 2 3; do
		on 2 ip link set dev "${netdev[2]}" address 02:00:00:00:21:0$number
	done
	# The kernel also makes the port's GIDs anew.
	await_mlx4_en
	expect_answers 2
	expect_verbs_joins 2 20
}

shared_groups_give_way() {
	join_macs 0 0 "$many"
	join_macs 2 0 "$many"
	change_macs delete 0 0 24
	change_macs delete 2 0 24
	await_mlx4_en
	hold_groups 0 20
	expect_eq "the host's verbs joins" "$(ask_driver groups | grep -c ' ff0e0*ffffef')" 20
	expect_heard 0 24 $((many - 24))
	expect_heard 2 24 $((many - 24))
}

a_vfs_refused_address_is_listed_and_healed() {
	local last=01:00:5e:01:01:00
	join_macs 0 0 "$many"
	join_macs 2 256 1
	expect_words "$(ask_driver waiting | grep "${last//:/}")" function=1 state=1
	expect_heard 2 256 1
	change_macs delete 0 0 "$many"
	await_mlx4_en
	card_holds $last || fail "the VF's address did not get an entry"
	expect_words "$(table_summary)" spilled=0 deaf=0
	port_has default_multicast none
}

# Its rule would take the frames from the host's default rule.
an_all_multicast_host_hears_a_vfs_group() {
	join_macs 2 256 1
	defer set_link 0 allmulticast off
	set_link 0 allmulticast on
	await_mlx4_en
	expect_heard 0 256 1
	expect_heard 2 256 1
	expect_recorded
	set_link 0 allmulticast off
	await_mlx4_en
	expect_eq "rules for the group" "$(cx3ctl 0 rules | grep -c 01005e010100)" 1
}

# With every kind of join that it can make, and no limit set.
one_vf_cannot_keep_another_from_starting() {
	local number
	set_link 3 down
	defer set_link 3 up
	defer await_mlx4_en
	hold_groups 2 "$many"
	for number in {10..39}; do
		echo "fdb add 02:00:00:00:22:$number dev ${netdev[2]} self"
	done >"$scratch/addresses"
	on 2 bridge -batch "$scratch/addresses"
	defer eval "sed s/add/delete/ $scratch/addresses | on 2 bridge -batch -"
	join_macs 2 0 30
	if [ "$1" = B0 ]; then
		reserve_qps 2 64
		ON=2 drive attach eth mac=ff:ff:ff:ff:ff:ff qpn="${qpn[2]}" qps=64 block_loopback=1
		defer eval "ON=2 drive detach eth mac=ff:ff:ff:ff:ff:ff qpn=${qpn[2]} qps=64"
		expect_words "$(table_summary)" fullest=56
	fi
	set_link 3 up
	expect_answers 3 2 0
}

# The interface's own four joins leave 16 groups.
a_capped_join_is_deaf_until_the_cap_is_raised() {
	local cap=/sys/module/mlx4_core/parameters/mcg_vf_groups
	defer eval "echo 0 >$cap"
	echo 20 >$cap
	join_macs 2 0 30
	expect_eq "deaf joins of VF 0 with the cause vf-groups" \
		"$(ask_driver waiting | grep 'cause=4' | grep 'state=2' | grep -c 'function=1')" 14
	expect_words "$(table_summary)" deaf=14
	expect_heard 2 0 16
	change_macs delete 2 0 3
	await_mlx4_en
	expect_words "$(table_summary)" deaf=11
	echo 40 >$cap
	wait_for summary_has deaf=0
	expect_heard 2 3 27
}

both=(a_vf_restarts_in_a_full_table room_that_the_host_leaves_goes_to_a_vf shared_groups_give_way
	a_vfs_refused_address_is_listed_and_healed)
run_cases "given start B0" a_capped_join_is_deaf_until_the_cap_is_raised "${both[@]}" \
	"one_vf_cannot_keep_another_from_starting B0" \
	"given start DMFS" "${both[@]}" an_all_multicast_host_hears_a_vfs_group \
	"one_vf_cannot_keep_another_from_starting DMFS"
