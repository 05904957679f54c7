#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mcgtool attach: each cause of a refusal, each verdict, and what it leaves behind.
# kernels: any

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

have_smallest_table() {
	have_driver log_mcg_size=8 log_num_mcg=8
}

# hold ARG...: an attach in the background, as $spawned, that has got its places.
hold() {
	spawn mcgtool attach "${dev[0]}" --hold 600 "$@" >"$scratch/held" 2>&1
	wait_for grep -q holding "$scratch/held"
}

# attach_as_nobody MEMLOCK ARG...: a copy, since the build directory may be closed to others.
attach_as_nobody() {
	need_guest
	chmod a+rw /dev/infiniband/uverbs*
	install -m 755 "$(command -v mcgtool)" /run/mcgtool
	run prlimit --memlock="$1" setpriv --reuid=65534 --regid=65534 --clear-groups \
		/run/mcgtool -j attach "${dev[0]}" "${@:2}"
}

several_groups_hold() {
	have_smallest_table
	expect_tool 0 attach "pci/${pci[0]}" --qps 5 --groups 3
	expect_json '[.groups, .attached, .delivered, .stopped_by, .delivery_stopped, .slots_freed, .mlid]' \
		'[3,15,15,null,true,true,65534]'
}

names_the_setting() {
	have_smallest_table
	expect_tool 1 attach "${dev[0]}/1" --qps 121
	expect_fields attached=56 delivered=56 stopped_by=group-full setting=log_mcg_size=10
}

harm_needs_force() {
	have_smallest_table
	run mcgtool attach "${dev[0]}" --groups max
	expect_status 2
	expect_contains "$err" --force
	run mcgtool attach "${dev[0]}" --group 239.1.2.3
	expect_status 2
	expect_contains "$err" --force
}

fills_the_table() {
	need_fill
	have_smallest_table
	expect_tool 0 attach "${dev[0]}" --groups max --force
	field groups
	expect_fields delivered="$value" groups=129..256 advertised=256 stopped_by=table-full inferred=true
}

group_filled_by_another() {
	have_smallest_table
	hold --group 239.1.2.3 --qps 56 --force
	expect_tool 1 attach "${dev[0]}" --group ff12:4001:ffff::f01:203 --force
	expect_fields attached=0 stopped_by=group-full inferred=true
}

cleans_up_on_sigint() {
	need_emulator
	have_smallest_table
	hold --qps 3 --groups 2
	expect_eq "groups while it holds" "$(card_groups | wc -l)" 2
	kill -INT "$spawned"
	wait "$spawned"
	expect_eq "what a hold left" "$(card_groups)" ""

	spawn mcgtool attach "${dev[0]}" --groups 100 2>"$scratch/said"
	wait_for card_has_groups
	kill -INT "$spawned"
	status=0
	wait "$spawned" || status=$?
	expect_eq "the status, and what it left" "$status $(card_groups)" "4 "
	expect_contains "$(<"$scratch/said")" interrupted
}

card_has_groups() {
	[ -n "$(card_groups)" ]
}

needs_no_privilege() {
	have_smallest_table
	attach_as_nobody $((8 << 20)) --qps 3
	expect_status 0
	expect_fields attached=3 delivered=3
}

tells_low_memlock() {
	have_smallest_table
	attach_as_nobody $((256 << 10))
	expect_status 1
	expect_fields stopped_by=memlock attached=1..55 delivered=1..55
	expect_contains "$out" "ulimit -l"
}

tells_a_qp_limit() {
	need_guest
	have_smallest_table
	mount -t cgroup2 none /sys/fs/cgroup
	defer umount /sys/fs/cgroup
	echo +rdma >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/few
	defer rmdir /sys/fs/cgroup/few
	echo "${dev[0]} hca_object=20" >/sys/fs/cgroup/few/rdma.max
	# Linux 6.1 frees a cgroup that still has a limit, and then crashes when the device goes.
	defer eval "echo ${dev[0]} hca_object=max >/sys/fs/cgroup/few/rdma.max"
	run bash -c 'echo $$ >/sys/fs/cgroup/few/cgroup.procs && exec "$@"' - mcgtool -j attach "${dev[0]}"
	expect_status 1
	expect_fields stopped_by=qp-limit attached=1..19
}

fails_when_nothing_is_delivered() {
	have_smallest_table
	card_set drop_deliveries=1
	expect_tool 1 attach "${dev[0]}" --qps 4
	expect_fields attached=4 delivered=0
	expect_contains "$out" "did not reach"
}

stock_driver_without_a_subnet_manager() {
	card_set port_state=init
	use_stock_driver
	load_driver log_num_mgm_entry_size=7
	expect_tool 4 attach "${dev[0]}"
	expect_fields port_state=INIT attached=24 delivered=null stopped_by=group-full
	expect_tool 1 attach "${dev[0]}" --qps 25
	expect_fields attached=24 setting=log_num_mgm_entry_size=8
	expect_tool 4 attach "${dev[0]}" --join
	expect_contains "$out" "No subnet manager"
}

ethernet_uses_roce() {
	load_ethernet log_num_mgm_entry_size=7
	connect 0
	wait_for roce_is_ready 0
	expect_tool 0 attach "${netdev[0]}"
	expect_fields attached=24 delivered=24 stopped_by=group-full
	expect_tool 0 stress "${dev[0]}" --join --groups 1 --qps 8 --ops 100
	expect_clean scale "${dev[0]}" --endpoints 5 --type rc
}

run_cases several_groups_hold names_the_setting harm_needs_force fills_the_table \
	group_filled_by_another cleans_up_on_sigint needs_no_privilege tells_low_memlock tells_a_qp_limit \
	fails_when_nothing_is_delivered stock_driver_without_a_subnet_manager ethernet_uses_roce
