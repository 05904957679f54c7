#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# attach, stress, scale and bench on a fabric whose default partition carries only management.
# kernels: any

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# Card 0 runs the subnet manager, and so is the only full member of the default partition.
start_partitioned_subnet() {
	cat >"$scratch/partitions" <<-EOF
		Default=0x7fff,ipoib: ALL=limited, SELF=full;
		tenant=0x0001,ipoib: ALL=full;
	EOF
	need_emulator
	CARDS=2 load_driver log_num_mgm_entry_size=7
	start_sm --Pconfig "$scratch/partitions"
	modprobe ib_ipoib
	wait_for find_netdev 0
	wait_for find_netdev 1
}

# add_child NAME CARD PKEY
add_child() {
	ip link add link "${netdev[$2]}" name "$1" type ipoib pkey "$3"
	defer ip link delete "$1"
}

takes_the_first_full_membership() {
	expect_tool 0 attach "${dev[1]}" --qps 3
	expect_fields delivered=3 pkey=$((0x8001))
	expect_contains "$out" '"group":"ff12:6d63:8001:'
	expect_tool 0 stress "${dev[1]}" --groups 1 --qps 4 --ops 20
	expect_clean scale "${dev[1]}" --endpoints 3
	expect_moves 10 100 write "${dev[1]}"
	expect_clean bench mcast "${dev[1]}" --members 2 --iterations 5
}

says_that_limited_members_cannot_talk() {
	run mcgtool attach "${netdev[1]}" --qps 1
	expect_status 1
	expect_contains "$out" "P_Key 0x7fff, as a limited member"
}

two_ends_agree_on_a_partition() {
	add_child tenant 0 0x8001
	serve 127.0.0.1 "${dev[1]}"
	expect_clean scale "${dev[0]}" --peer "$peer" --endpoints 3 --type rc
	expect_fields pkey=$((0xffff))
	serve 127.0.0.1 tenant
	expect_moves 5 100 ud "${dev[0]}" --peer "$peer"
	expect_fields pkey=$((0x8001))
}

joins_in_the_same_partition() {
	add_child tenant 1 0x8001
	defer ip link set "${netdev[1]}" down
	defer ip address flush dev "${netdev[1]}"
	ip -batch - <<-EOF
		address add 192.0.2.2/24 dev ${netdev[1]}
		address add 198.51.100.2/24 dev tenant
		link set ${netdev[1]} up
		link set tenant up
	EOF
	wait_for grep -qx 1 /sys/class/net/tenant/carrier
	expect_tool 0 attach "${dev[1]}" --join --qps 2
	expect_fields delivered=2 pkey=$((0x8001))
}

refuses_a_partition_that_the_port_is_not_in() {
	add_child outsider 1 0x8002
	run mcgtool attach outsider
	expect_status 4
	expect_contains "$err" "outsider has P_Key 0x8002"
}

lists_only_its_own_partition() {
	run mcgtool -j groups "$1"
	[ "$(json '[.groups[].pkey] | unique')" = "[$(($2))]" ]
}

groups_keeps_to_an_interfaces_partition() {
	add_child tenant 0 0x8001
	defer ip link set dev "${netdev[0]}" down
	ip link set dev "${netdev[0]}" up
	ip link set dev tenant up
	wait_for lists_only_its_own_partition tenant 0x8001
	wait_for lists_only_its_own_partition "${netdev[0]}" 0xffff
}

for_all_cases start_partitioned_subnet
run_cases takes_the_first_full_membership says_that_limited_members_cannot_talk \
	two_ends_agree_on_a_partition joins_in_the_same_partition \
	refuses_a_partition_that_the_port_is_not_in groups_keeps_to_an_interfaces_partition
