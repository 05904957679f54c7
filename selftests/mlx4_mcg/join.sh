#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mcgtool on a subnet: --join through opensm, and the ways in which a subnet refuses.
# kernels: any

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# The port cannot join 239.0.0.1 or .2, and idle groups hold most of the switch's 1024 MLIDs.
start_subnet() {
	cat >"$scratch/partitions" <<-EOF
		Default=0x7fff,ipoib:
		mgid=ff12:4001:ffff::f00:1,rate=16,Q_Key=0x01234567
		mgid=ff12:4001:ffff::f00:2,Q_Key=0x1234
		$(printf 'mgid=ff12:1:ffff::%d\n' {1..1000})
		ALL=full;
	EOF
	need_emulator
	CARDS=2 load_driver log_num_mgm_entry_size=7
	start_sm --Pconfig "$scratch/partitions"
	connect 0 1
}

# expect_refusal STATUS CAUSE ARG...
expect_refusal() {
	expect_tool "$1" attach --join --qps 1 --force "${@:3}"
	expect_fields attached=0 stopped_by=other subnet_refusal="$2"
}

a_full_group_is_the_cards_doing() {
	expect_tool 0 attach "${dev[0]}" --join
	expect_fields mlid=49152..50175 attached=24 delivered=24 stopped_by=group-full subnet_refusal=null
}

# switch_forwards MLID PORTS
switch_forwards() {
	[[ $(ibroute -D 0,1 -M "$1" "$1") =~ $1(\ +x){$2} ]]
}

# opensm programs the switch some time after it has answered a group's second member, and attach
# sends at once. So card 0 is a member beforehand.
mckey_hears_the_same_group() {
	spawn mcgtool attach "${dev[0]}" --join --group 239.1.2.3 --qps 1 --force --hold 600 >"$scratch/held" 2>&1
	wait_for holds_text "$scratch/held" holding
	start_mckey 1
	await_server server_has_said receiving
	[[ $(<"$scratch/server") =~ mlid\ (0x[0-9a-f]+) ]]
	wait_for switch_forwards "${BASH_REMATCH[1]}" 2
	expect_lacks "$(<"$scratch/server")" complete
	expect_tool 0 attach "${dev[0]}" --join --group 239.1.2.3 --qps 2 --force
	wait_for server_has_said "data transfers complete"
}

stress_agrees() {
	expect_tool 0 stress "${dev[0]}" --join --groups 1 --qps 8 --ops 100
	expect_fields operations=100 delivery_checks=1..
}

multicast_crosses_the_switch() {
	NETNS=card1 serve "${address[1]}" "${dev[1]}"
	expect_clean bench mcast "${dev[0]}" --peer "$peer" --join --members 3 --iterations 20 --verify
}

rds_runs_over_rdma() {
	modprobe rds_rdma
	defer rmmod rds_rdma
	expect_moves 100 5000 rds "${dev[0]}"
	expect_fields transport=rds_rdma
}

subnet_refusals_are_named() {
	expect_refusal 1 rate "${dev[0]}" --group 239.0.0.1
	expect_refusal 1 qkey "${dev[0]}" --group 239.0.0.2
	ip -batch - <<-EOF
		link add link ${netdev[0]} name child type ipoib pkey 0x8002
		address add 198.51.100.1/24 dev child
		link set child up
	EOF
	defer ip link delete child
	expect_refusal 1 pkey child
}

mlids_run_out() {
	expect_tool 1 attach "${dev[0]}" --join --groups 25 --qps 1
	expect_fields groups=1..24 stopped_by=other subnet_refusal=no-mlid
}

the_subnet_manager_dies() {
	stop_sm
	expect_refusal 4 no-sm "${dev[0]}"
}

for_all_cases start_subnet
run_cases a_full_group_is_the_cards_doing mckey_hears_the_same_group stress_agrees \
	multicast_crosses_the_switch rds_runs_over_rdma subnet_refusals_are_named mlids_run_out \
	the_subnet_manager_dies
