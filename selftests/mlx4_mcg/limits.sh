#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The firmware's limits, and the retreat from a table that the host or the card refuses.
# seconds: 50

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

steps_down_to_the_firmware_limit() {
	local log
	card_set max_qp_per_mcg=128,max_mcgs=4096
	load_driver log_mcg_size=11 debug_level=1
	log=$(kernel_log)
	expect_contains "$log" "log_mcg_size 11 exceeds the firmware's max_qp_per_mcg 128; using 9 (120 QPs per group), below the stock driver's 248"
	expect_contains "$log" "8192 MCG entries exceed the firmware's max_mcgs 4096; keeping the stock table"
	expect_eq "the debug lines" "$(grep -o 'Max QP/MCG.*MCGs: [0-9]*\|Max QP/MCG' <<<"$log")" \
		"Max QP/MCG: 128, Max MCGs: 4096"
	expect_contains "$log" "Max PDs: "
	expect_eq limits "$(mcg_file max_qp_per_mcg) $(mcg_file max_mcgs)" "128 4096"
	expect_shape 512 8192
	expect_capacity 120
	expect_contains "$(kernel_log)" "the firmware's max_qp_per_mcg allows no larger log_mcg_size"
}

stops_at_the_floor() {
	card_set max_qp_per_mcg=4,max_mcgs=16384
	load_driver log_mcg_size=8 log_num_mcg=16
	expect_shape 128 16384
	expect_capacity 24
}

# no_fewer_entries_than_stock ENTRIES OPTION...
no_fewer_entries_than_stock() {
	card_set max_mcgs=2048
	load_driver log_mcg_size=11 "${@:2}"
	expect_shape 2048 "$1"
}

unset_limits_shrink_nothing() {
	card_set max_qp_per_mcg=0,max_mcgs=0
	load_driver log_mcg_size=11 log_num_mcg=14
	expect_shape 2048 16384
	expect_eq limits "$(mcg_file max_qp_per_mcg) $(mcg_file max_mcgs)" "unknown unknown"
	expect_lacks "$(kernel_log)" exceed
}

stock_default_is_only_warned_about() {
	card_set max_qp_per_mcg=64,max_mcgs=4096
	load_driver
	expect_shape 1024 8192
	expect_contains "$(kernel_log)" "max_qp_per_mcg 64; keeping the stock size 10"
	expect_contains "$(kernel_log)" "max_mcgs 4096; keeping the stock table"
}

retreats_from_little_memory() {
	local available
	need_guest
	unload_driver
	mount -t tmpfs -o size=100% tmpfs /mnt
	defer umount /mnt
	# Leaves 200 MiB, less than the 256 that the table would take.
	available=$(awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo)
	fallocate -l $((available - 200 * 1024))K /mnt/ballast
	load_driver log_mcg_size=11 log_num_mcg=17
	expect_shape 1024 8192
	expect_contains "$(kernel_log)" "exceeds a quarter of available memory; falling back"
	expect_lacks "$(kernel_log)" "oom-killer"
	expect_words "$(table_summary)" asked_log_size=11 asked_log_num=17 limited_by=4
}

retreats_from_a_failed_mapping() {
	card_set max_icm_bytes=$((32 << 20))
	load_driver log_mcg_size=9 log_num_mcg=17
	expect_shape 512 8192
	expect_contains "$(kernel_log)" "could not be mapped; falling back"
	expect_capacity 120
}

retreats_from_a_refused_init_hca() {
	card_set max_mcg_table_bytes=$((8 << 20))
	load_driver log_mcg_size=11 log_num_mcg=14
	expect_shape 1024 8192
	expect_contains "$(kernel_log)" "was refused by INIT_HCA; falling back"
	expect_capacity 248
}

retreats_from_a_small_table_too() {
	card_set fail_cmd=INIT_HCA:1:2
	load_driver log_mcg_size=11 log_num_mcg=9
	expect_contains "$(kernel_log)" "falling back to log_mcg_size 10, log_num_mcg 9"
	expect_shape 1024 8192
	expect_drive attach ib group=0 groups=2000
	expect_capacity 248
	expect_consistent
}

# Its chunk of ICM addresses is larger than it is.
retreats_from_a_tiny_table() {
	card_set fail_cmd=INIT_HCA:1
	load_driver log_mcg_size=8 log_num_mcg=9
	expect_shape 1024 8192
	expect_capacity 248
}

retreats_no_further_than_stock() {
	card_set max_mcg_table_bytes=$((16 << 20))
	load_driver log_num_mgm_entry_size=11 log_num_mcg=14
	expect_shape 2048 8192
}

# The port's consumers are shown the card anew, without the lock that its sizes need.
a_port_change_is_not_a_new_table() {
	need_emulator
	have_driver
	taints_driver
	mark_log
	echo 2048 >"/sys/bus/pci/devices/${pci[0]}/mlx4_port1_mtu"
	wait_for have_verbs_devices
	expect_lacks "$(kernel_log)" "MCG table:"
	expect_shape 1024 8192
}

gives_up_cleanly() {
	card_set fail_cmd=INIT_HCA:1:9
	offer_cards
	unload_driver
	modprobe mlx4_core log_mcg_size=11
	expect_contains "$(kernel_log)" "INIT_HCA command failed, aborting"
	[ ! -e "/sys/bus/pci/devices/${pci[0]}/mcg" ] || fail "the failed probe left its files"
}

run_cases steps_down_to_the_firmware_limit stops_at_the_floor unset_limits_shrink_nothing \
	stock_default_is_only_warned_about retreats_from_little_memory retreats_from_a_failed_mapping \
	retreats_from_a_refused_init_hca retreats_from_a_small_table_too retreats_from_a_tiny_table \
	retreats_no_further_than_stock "no_fewer_entries_than_stock 8192" \
	"no_fewer_entries_than_stock 8192 log_num_mcg=15" "no_fewer_entries_than_stock 4096 log_num_mcg=12" \
	gives_up_cleanly a_port_change_is_not_a_new_table
