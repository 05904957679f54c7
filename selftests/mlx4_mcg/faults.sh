#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A failing or lying card: nothing leaks, loops or is believed unchecked.

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

bad_links_are_refused() {
	local head second third
	card_set hash=collide
	fresh_table
	expect_drive attach ib group=1 groups=3
	read -r head second third < <(card_groups | sort -n | cut -d' ' -f1 | xargs)
	expect_drive link entry index="$third" next="$second"
	expect_drive attach ib group=4 succeeded=0 error=EINVAL
	expect_contains "$(kernel_log)" "its chain is a cycle"
	expect_drive link entry index="$third" next=$((head + 1))
	expect_drive attach ib group=4 succeeded=0 error=EINVAL
	expect_contains "$(kernel_log)" "its link leaves the overflow entries"
	expect_words "$(table_summary)" refused_corrupt=2
}

a_detach_outlasts_three_failures() {
	fresh_table
	expect_drive attach ib group=1 qps=2
	card_set fail_cmd=WRITE_MCG:1:3
	expect_drive detach ib group=1
	cx3ctl 0 set fail_cmd=WRITE_MCG:1:4
	expect_drive detach ib group=1 qpn=101 succeeded=0 error=EIO
	expect_eq members "$(card_members)" "1:101"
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

run_cases "stress_under_faults 0 2000" "stress_under_faults 1 2000" bad_links_are_refused \
	a_detach_outlasts_three_failures recovery_starts_with_an_empty_table removal_overtakes_a_recovery
