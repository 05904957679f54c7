#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each card's own sizes, across reload, error recovery and repeated loads.
# seconds: 45

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# set_param NAME VALUE [CARD]
set_param() {
	devlink dev param set "pci/${pci[${3:-0}]}" name "$1" value "$2" cmode driverinit
}

shown_param() {
	devlink dev param show "pci/${pci[0]}" name "$1" | awk '$1 == "cmode" { print $NF }'
}

reload() {
	devlink dev reload "pci/${pci[${1:-0}]}"
	wait_for have_verbs_devices
	in_guest || await_links
}

two_cards_differ() {
	local CARDS=2
	load_driver log_mcg_size=8
	taints_driver
	expect_eq "the cards in a dump" "$("$client" cards)" "${pci[0]} ${pci[1]}"
	set_param log_mcg_size 9
	set_param log_num_mcg 10 1
	expect_shape 256 8192
	reload 0
	reload 1
	expect_capacity 120 0
	expect_capacity 56 1
	expect_shape 512 8192 0
	expect_shape 256 1024 1

	need_emulator
	# Recovery keeps what is in force, and does not apply what is pending.
	set_param log_mcg_size 11
	crash_and_recover
	expect_shape 512 8192 0
	expect_shape 256 1024 1
	expect_capacity 120 0
	reload 0
	expect_shape 2048 8192 0
}

each_card_has_its_size_from_its_first_probe() {
	local CARDS=2 item bad=(log_mcg_size=12 log_num_mcg= later=1 "log_num_mcg=$(printf %040d 11)" "")
	local items=("${pci[0]}/log_mcg_size="{11,9} "" "${pci[1]}0/log_mcg_size=11" "${pci[1]}/log_num_mcg=10"
		"${bad[@]/#/${pci[1]}/}")
	load_driver log_mcg_size=8 mcg_per_card="$(IFS=, && echo "${items[*]}")"
	expect_shape 512 8192 0
	expect_shape 256 1024 1
	expect_eq "tables that were made" "$(kernel_log | grep -c ': MCG table: ')" 2
	expect_eq "the value shown" "$(shown_param log_mcg_size)" 9
	for item in "${bad[@]}"; do
		logged "${pci[1]}: ignoring mcg_per_card item '${pci[1]}/$item'"
	done
}

bad_values_are_refused() {
	local value
	have_driver
	need_root
	[ "$(mcg_file steering_mode)" != DMFS ] || skip "DMFS refuses every value"
	for value in 0 7 12; do
		run set_param log_mcg_size $value
		expect_status 1
		expect_contains "$err" "log_mcg_size must be 8 to 11"
	done
	run set_param log_num_mcg 18
	expect_contains "$err" "log_num_mcg must be 8 to 17"
}

a_plain_reload_asks_for_nothing() {
	card_set max_qp_per_mcg=64
	load_driver
	expect_eq "the values shown" "$(shown_param log_mcg_size) $(shown_param log_num_mcg)" "10 13"
	reload
	expect_shape 1024 8192
}

resources_show_occupancy() {
	card_set hash=4
	fresh_table log_num_mcg=9
	expect_drive attach ib group=0 groups=100
	run devlink resource show "pci/${pci[0]}"
	expect_contains "$out" "name mcg_heads size 256 occ 4 "
	expect_contains "$out" "name mcg_overflow size 256 occ 96 "
}

survives_repeated_loads() {
	local size
	for size in 11 8 10; do
		load_driver log_mcg_size=$size mcg_cache=1
		modprobe mlx4_en
		expect_tool 0 attach "${dev[0]}" --qps 3
	done
	unload_driver
	[ ! -e "/sys/bus/pci/devices/${pci[0]}/mcg" ] || fail "the files outlived the driver"
}

run_cases two_cards_differ each_card_has_its_size_from_its_first_probe bad_values_are_refused \
	a_plain_reload_asks_for_nothing resources_show_occupancy survives_repeated_loads
