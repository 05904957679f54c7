#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# log_mcg_size: each size, each refusal, and its place beside the stock parameter.
# seconds: 45

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

size_holds() {
	local size=$1 qps=$2
	load_driver log_mcg_size="$size"
	expect_shape $((1 << size)) 8192
	expect_eq num_qp_per_mcg "$(mcg_file num_qp_per_mcg)" "$qps"
	expect_contains "$(kernel_log)" \
		"MCG table: log_mcg_size $size, $qps QPs per group, 8192 entries, $((8192 << size)) ICM bytes"
	expect_capacity "$qps"
	if in_guest; then
		expect_eq "what INIT_HCA gave" "$(cx3ctl 0 table)" "entries 8192 entry_size $((1 << size))"
		run ibv_devinfo -v -d "${dev[0]}"
		expect_contains "${out//$'\t'/}" \
			"max_mcast_qp_attach:$qps"$'\n'"max_total_mcast_qp_attach:$((qps * 8192))"
	fi
}

bad_values_refuse_the_load() {
	local option
	unload_driver
	for option in log_mcg_size={7,12,0,-1,big,99999999999} log_num_mcg={7,18}; do
		run modprobe mlx4_core "$option"
		expect_status 1
		[ ! -d /sys/module/mlx4_core ] || fail "loaded with $option"
		expect_contains "$(kernel_log)" "mlx4_core: bad ${option/=/: }"
	done
}

unset_is_stock() {
	have_driver
	[ "$(cat /sys/module/mlx4_core/parameters/log_{mcg_size,num_mcg,num_mgm_entry_size})" = $'0\n0\n10' ] ||
		skip "a size is set"
	expect_shape 1024 8192
	expect_eq "the files' modes" "$(stat -c %a "/sys/bus/pci/devices/${pci[0]}"/mcg/* | xargs)" \
		"444 444 444 444 444 444 444"
}

unset_follows_the_stock_parameter() {
	load_driver log_num_mgm_entry_size=12
	expect_shape 4096 8192
	taints_driver
	expect_drive attach ib group=1 qps=1017 succeeded=1016 error=ENOMEM
	expect_contains "$(kernel_log)" "no log_mcg_size holds more"
}

wins_over_the_stock_parameter() {
	load_driver log_mcg_size=8 log_num_mgm_entry_size=11
	expect_capacity 56
	expect_eq "the stock parameter" "$(</sys/module/mlx4_core/parameters/log_num_mgm_entry_size)" 11
}

applies_when_dmfs_is_unavailable() {
	card_set dmfs=0
	load_driver log_mcg_size=9 log_num_mgm_entry_size=-1
	expect_eq "steering and QPs" "$(mcg_file steering_mode) $(mcg_file num_qp_per_mcg)" "B0 120"
}

ignored_in_dmfs() {
	local summary
	card_set dmfs=1
	load_driver log_mcg_size=11 log_num_mcg=9 log_num_mgm_entry_size=-1 mcg_cache=1
	expect_contains "$(kernel_log)" "log_mcg_size and log_num_mcg are ignored in DMFS"
	expect_eq "steering, QPs and entries" \
		"$(mcg_file steering_mode) $(mcg_file num_qp_per_mcg) $(mcg_file num_entries)" "DMFS 244 131072"
	expect_tool 0 attach "${dev[0]}" --qps 244

	summary=$(table_summary)
	expect_words "$summary" steering=2 qps_per_group=244 asked_log_size=11 limited_by=32
	expect_words "$summary" groups=0 fullest_peak=244
	expect_lacks "$summary" used=
	run devlink dev param set "pci/${pci[0]}" name log_mcg_size value 9 cmode driverinit
	expect_contains "$err" "In DMFS the firmware sizes the table"
}

stock_driver_at_size_9() {
	use_stock_driver
	load_driver log_num_mgm_entry_size=9
	[ ! -e "/sys/bus/pci/devices/${pci[0]}/mcg" ] || fail "this is not the stock driver"
	expect_capacity 120
}

run_cases "size_holds 8 56" "size_holds 9 120" "size_holds 10 248" "size_holds 11 504" \
	bad_values_refuse_the_load unset_is_stock unset_follows_the_stock_parameter \
	wins_over_the_stock_parameter applies_when_dmfs_is_unavailable ignored_in_dmfs \
	stock_driver_at_size_9
