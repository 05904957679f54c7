#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# From a refused join to a fixed host, with the commands that mcgtool itself proposes.

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

from_a_full_group_to_a_fixed_host() {
	may_configure
	load_driver log_mcg_size=8
	taints_driver
	start_monitor

	hold 239.1.2.3 56
	expect_event high-water '"used":51,"capacity":56' "\"pid\":$holder" '"process":"mcgtool"'
	expect_findings 1 nearly-full
	run mcgtool -j attach "${dev[0]}" --group 239.1.2.3 --qps 1 --force
	expect_status 1
	expect_event group-full "\"device\":\"${dev[0]}\"" '"address":"239.1.2.3"' '"used":56'

	run mcgtool groups --top 1
	expect_contains "$out" "56/56"
	expect_contains "$out" "mcgtool[$holder]  56 QPs"
	expect_findings 1 group-full
	expect_contains "$out" "log_mcg_size=9 holds 120 QPs"

	run mcgtool plan --qps 100
	expect_contains "$out" $'\n  mcgtool config set log_mcg_size=9'
	run mcgtool config set log_mcg_size=9
	expect_status 0
	expect_eq "QPs before the reload" "$(mcg_file num_qp_per_mcg)" 56

	stop "$holder"
	run_printed_commands
	expect_status 0
	wait_for have_verbs_devices
	run mcgtool attach "${dev[0]}" --qps 100
	expect_status 0
	expect_findings 0 ""

	expect_event card-reloaded
	drive attach ib qps=108
	wait_for holds_text "$scratch/events" '"used":108,"capacity":120'
	kill -TERM "$monitor"
	wait "$monitor"
}

the_setting_survives_a_fall_back_to_stock() {
	may_configure
	mcgtool config set log_mcg_size=8
	use_stock_driver
	load_driver
	run mcgtool -j show
	expect_json '.devices[] | [.driver, .log_mcg_size, .num_qp_per_mcg, .icm_bytes, .occupancy]' \
		'["stock",8,56,2097152,null]'

	expect_tool 0 attach "${dev[0]}"
	expect_findings 0 ""
	run mcgtool show --warn-at 50
	expect_status 4

	start_monitor
	expect_drive attach ib qps=57 succeeded=56 error=ENOMEM
	expect_event group-full "\"pci\":\"${pci[0]}\"" '"gid":null'
	expect_findings 1 group-full

	run mcgtool groups
	expect_status 0
	expect_contains "${out//$'\n'/ }" "The stock driver does not show its table."
	run mcgtool show --warn-at 50
	expect_status 1
}

run_cases from_a_full_group_to_a_fixed_host the_setting_survives_a_fall_back_to_stock
