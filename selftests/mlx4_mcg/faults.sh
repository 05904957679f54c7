#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A failing or lying card: nothing leaks, loops or is believed unchecked.
# seconds: 60

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

bad_links_are_repaired() {
	local head second third next
	card_set hash=collide
	core_only
	expect_drive attach ib group=1 groups=3
	read -r head second third < <(card_groups | cut -d' ' -f1 | xargs)
	# A cycle, and a link that leaves the overflow entries.
	for next in "$second" $((head + 1)); do
		mark_log
		expect_drive link entry index="$third" next="$next"
		expect_drive attach ib group=1 groups=4 qpn=101
		expect_contains "$(kernel_log)" "MCG entry $(printf %x "$third") is corrupt: it has another link"
		expect_eq members "$(card_members)" "1:100,101 2:100,101 3:100,101 4:101"
		expect_drive detach ib group=1 groups=4 qpn=101
	done
	expect_consistent
}

a_detach_outlasts_failures() {
	core_only
	expect_drive attach ib group=1 qps=2
	card_set fail_cmd=WRITE_MCG:1:3
	expect_drive detach ib group=1
	cx3ctl 0 set fail_cmd=WRITE_MCG:1:1000
	expect_drive detach ib group=1 qpn=101 succeeded=0 error=EIO
	expect_eq members "$(card_members)" "1:101"
	# No caller repeats a leave, so the next operation finishes it.
	cx3ctl 0 set fail_cmd=WRITE_MCG:0
	expect_drive attach ib group=2
	expect_eq "members later" "$(card_members)" "2:100"
}

# mlx4_en never repeats a join.
a_join_that_the_card_failed_is_kept() {
	core_only
	card_set fail_cmd=WRITE_MCG:1:1000
	expect_drive attach eth group=1 succeeded=0 error=EIO
	expect_words "$(ask_driver waiting)" cause=2 state=2
	cx3ctl 0 set fail_cmd=WRITE_MCG:0
	expect_drive attach ib group=2
	expect_eq "members, and what waits" "$(card_members) / $(waiting_joins)" "1:100 2:100 / "
}

recovery_starts_with_an_empty_table() {
	fresh_table log_mcg_size=9 mcg_cache=1
	expect_drive attach eth group=0 groups=100
	expect_drive promisc_add eth qpn=200
	crash_and_recover
	expect_words "$(table_summary)" heads_used=0 overflow_used=0 cache_state=1 cache_bytes=0 attaches=100
	expect_drive attach eth group=1
	expect_eq members "$(card_members)" "1:100"
}

# The stock driver deadlocks here, so this case is not run on it.
removal_overtakes_a_recovery() {
	local device=/sys/bus/pci/devices/${pci[0]} log line
	fresh_table
	mark_log
	exec {log}< <(exec dmesg -tw)
	defer kill $!
	until [ "${line:-}" = "$log_mark" ]; do read -r -t 60 -u $log line; done
	cx3ctl 0 fatal
	# The reset takes a second, and comes before the recovery asks for the devlink lock.
	until [[ $line == *"device is going to be reset" ]]; do read -r -t 60 -u $log line; done
	echo "${pci[0]}" >"$device/driver/unbind" &
	wait_for test ! -e "$device/driver" -a ! -e "$device/mcg"
	wait $!
	echo "${pci[0]}" >/sys/bus/pci/drivers/mlx4_core/bind
	expect_drive attach ib group=1
}

run_cases "stress_under_faults 0 2000" "stress_under_faults 1 2000" bad_links_are_repaired \
	a_detach_outlasts_failures a_join_that_the_card_failed_is_kept \
	recovery_starts_with_an_empty_table removal_overtakes_a_recovery
