#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# One card of two gets a size of its own, and keeps it: plan, config set, apply and doctor.
# kernels: any

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

set_by_devlink() {
	devlink dev param set "pci/${pci[0]}" name "$1" value "$2" cmode driverinit
}

a_full_group_is_fixed_on_its_card_alone() {
	local CARDS=2 bystander feed
	may_configure
	mcgtool config set log_mcg_size=8
	load_driver
	taints_driver
	hold 239.0.0.1 1
	bystander=$holder
	hold 239.1.2.3 56 1
	modprobe ib_ipoib
	defer rmmod ib_ipoib
	find_netdev 1
	ip address add 192.0.2.2/24 dev "${netdev[1]}"

	ln -s "$(command -v mcgtool)" "$scratch/feed"
	"$scratch/feed" attach "${dev[1]}" --group 239.1.2.3 --qps 1 --force >/dev/null &
	feed=$!
	run wait $feed
	expect_status 1
	expect_findings 1 group-full
	expect_said "group-full on ${pci[1]}"
	expect_said "The last to be refused was feed[$feed]."

	run mcgtool plan "${dev[1]}" --qps 100
	expect_contains "$out" "mcgtool config set ${dev[1]} log_mcg_size=9"
	run_printed_commands
	expect_status 2
	expect_said "process mcgtool[$holder] interface ${netdev[1]} with 192.0.2.2/24 In a reload"
	expect_said "Add --force"
	run mcgtool -j apply --dry-run --force
	expect_status 0
	expect_json '[.devices[] | .needs_reload, .reloaded, .breaks.processes[]?.pid]' "[false,false,true,false,$holder]"
	expect_shape 256 8192 1

	run mcgtool apply --force
	expect_status 0
	expect_said "Reloaded ${dev[1]}. A group holds 120 QPs"
	expect_shape 256 8192 0
	stop "$holder"
	# It checks that its group still delivers.
	kill -TERM "$bystander"
	wait "$bystander"
	expect_findings 0 ""

	mark_log
	load_driver
	expect_eq "tables that were made" "$(kernel_log | grep -c ': MCG table: ')" 2
	expect_shape 256 8192 0
	expect_shape 512 8192 1
	expect_findings 0 ""
	expect_tool 0 attach "${dev[1]}"
	expect_fields delivered=120 stopped_by=group-full
	expect_findings 0 ""
}

a_devlink_value_that_will_not_last() {
	may_configure
	load_driver
	taints_driver
	set_by_devlink log_num_mcg 10
	expect_findings 1 devlink-pending
	run mcgtool apply
	expect_status 0
	expect_said "13, as configured, which replaces devlink's pending 10 No reload is needed."
	expect_findings 0 ""

	set_by_devlink log_num_mcg 10
	devlink dev reload "pci/${pci[0]}"
	expect_findings 1 devlink-not-lasting
	expect_said "'mcgtool config set ${dev[0]} log_num_mcg=10'"
	mcgtool config set "${dev[0]}" log_num_mcg=10
	expect_findings 0 ""

	# A member with no process or interface in sight, as in another namespace.
	drive attach ib
	run mcgtool config unset "${dev[0]}"
	run_printed_commands
	expect_status 2
	expect_said "unseen whoever is in its 1 group"
	drive detach ib
	run mcgtool apply
	expect_status 0
	expect_shape 1024 8192
}

a_size_that_cannot_be_had_is_no_success() {
	may_configure
	card_set max_qp_per_mcg=128
	load_driver log_mcg_size=8
	mcgtool config set "${dev[0]}" log_mcg_size=11
	run mcgtool_as_nobody apply
	expect_status 4
	expect_said "Run this as root."
	run unshare --net mcgtool apply
	expect_status 4
	expect_said "network namespace"
	run mcgtool apply
	expect_status 1
	expect_said "has log_mcg_size=9 and not 11, because it is limited by max_qp_per_mcg"
	run mcgtool -j apply
	expect_status 1
	expect_json '[.devices[].reloaded]' '[false]'

	mcgtool config set "${dev[0]}" log_mcg_size=8
	cx3ctl 0 set fail_every=INIT_HCA:1
	run mcgtool apply
	expect_status 1
	expect_said "reload of pci/${pci[0]} failed"
	run mcgtool apply
	expect_status 1
	expect_said "is down"
}

a_failed_unload_is_noticed() {
	local advice
	may_configure
	have_driver
	taints_driver
	run mcgtool config set log_num_mgm_entry_size=12
	advice=$out
	load_test_module
	run_printed_commands
	expect_status 1
	expect_said "has log_mcg_size=10 and not 12"
	have_verbs_devices

	rmmod mlx4_mcg_test
	start_monitor
	out=$advice
	run_printed_commands
	expect_status 0
	expect_shape 4096 8192
	expect_event driver-unloaded
	expect_event driver-loaded
}

the_stock_driver_loads_with_it() {
	may_configure
	use_stock_driver
	mcgtool config set log_mcg_size=8
	run mcgtool config set "pci/${pci[0]}" log_mcg_size=9
	expect_said "The stock driver ignores a card's own sizes."
	load_driver
	run mcgtool apply
	expect_status 1
	expect_said "has log_mcg_size 8 and not 9. It runs the stock driver"
}

run_cases a_full_group_is_fixed_on_its_card_alone a_devlink_value_that_will_not_last \
	a_size_that_cannot_be_had_is_no_success a_failed_unload_is_noticed the_stock_driver_loads_with_it
