#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A long stress under injected faults, commands that never end, and many loads and unloads.
# seconds: 300

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

operations() {
	stress_under_faults "$1" 100000
	jq -c . "$scratch/report" >&3
}

# Memory that the kernel holds and cannot give back, in KiB.
held_memory() {
	echo 3 >/proc/sys/vm/drop_caches
	awk '$1 ~ /^(SUnreclaim|VmallocUsed):/ { sum += $2 } END { print sum }' /proc/meminfo
}

load_cycles() {
	local cycle before growth
	for ((cycle = 1; cycle <= 100; cycle++)); do
		load_driver log_mcg_size=$((8 + cycle % 4)) log_num_mcg=$((8 + cycle % 7)) mcg_cache=$((cycle % 2))
		# Left in place, for the unload to clear away.
		expect_drive attach eth group=0 groups=100 qps=2
		expect_drive promisc_add eth qpn=200
		unload_driver
		[ $cycle != 20 ] || before=$(held_memory)
	done
	growth=$(($(held_memory) - before))
	echo "kernel memory grew by $growth KiB over the last 80 cycles" >&3
	expect_between "KiB of growth" $growth -100000 1024
}

# The driver waits a minute for a command, and then resets the card.
a_silent_card_is_reset() {
	fresh_table log_mcg_size=9 mcg_cache=1
	expect_drive attach ib group=0 groups=10
	card_set timeout_cmd=WRITE_MCG:1
	expect_drive attach ib group=10 succeeded=0 error=EIO
	wait_for logged "${pci[0]}: mlx4_restart_one was ended, ret=0"
	wait_for have_verbs_devices
	expect_words "$(table_summary)" heads_used=0 overflow_used=0 refused_firmware=1
	expect_capacity 120
}

# Left in service, it makes each command wait in vain. The stock driver sends only one.
a_hung_card_is_waited_for_once() {
	fresh_table internal_err_reset=0
	expect_drive attach ib group=0
	card_set timeout_cmd=WRITE_MCG:1
	mark_log
	expect_drive detach ib group=0 succeeded=0 error=EIO
	expect_eq "commands that waited" "$(kernel_log | grep -c 'timed out\|cmd_pending failed')" 1
	# Only a reset ends it, and each command of the unload would wait too.
	echo 1 >/sys/module/mlx4_core/parameters/internal_err_reset
	crash_and_recover
}

# In DMFS, for mlx4_en's QP. The table holds eight matches.
waiting_joins_are_bounded() {
	card_set dmfs=1,max_flows=8
	load_ethernet $dmfs_option
	taints_driver
	connect 0
	await_mlx4_en
	drive attach eth qpn="$(qp_of ff:ff:ff:ff:ff:ff)" groups=66000
	expect_eq "the answer past the bound" "$error" ENOMEM
	expect_words "$(table_summary)" spilled=65536 deaf=0
	set_link 0 down
	expect_words "$(table_summary)" spilled=0 memberships=0
}

exec 3>&2
run_cases a_silent_card_is_reset a_hung_card_is_waited_for_once "operations 0" "operations 1" \
	waiting_joins_are_bounded load_cycles
