#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# card-report in a guest that passes for a real host, which it must leave as it was.
# seconds: 130

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"
cd "$(dirname "$0")/../.." || exit

# A small table fills quickly. The report's reloads ignore modprobe.d, but not the kernel's arguments.
in_guest || exec selftests/vm/run --kernel "${KERNEL:-6.1}" --card max_qp_per_mcg=512 \
	--append mlx4_core.log_num_mcg=8 -- env CASES="${CASES:-}" selftests/host/card_report.sh

settings() {
	grep -r . /etc/modprobe.d /sys/module/mlx4_core/parameters
	devlink dev param show
	ls /sys/class/infiniband
	grep -o '^mlx4[a-z_]*' /proc/modules | sort
}

# report KSELFTEST-CASES OPTION...: with the marks of a guest hidden. Adds the report to $out.
report() {
	run env CASES="$1" unshare --mount sh -c 'mount -t tmpfs tmpfs /run && exec "$@"' sh \
		selftests/card-report "${@:2}" "$scratch/report"
	out+=$(<"$scratch/report")
}

changes_nothing_unasked() {
	local before
	load_driver log_mcg_size=8 mcg_cache=1
	before=$(settings && card_counter cmd.INIT_HCA)
	report .
	expect_status 0
	expect_contains "$out" "max_qp_per_mcg: 512"
	expect_contains "$out" "delivered            56 QPs"
	expect_contains "$out" "The card agreed with the cache in every check."
	expect_contains "$out" "ok 1 malformed_requests # "
	expect_eq "settings, and the card's starts" "$(settings && card_counter cmd.INIT_HCA)" "$before"
	expect_words "$(table_summary)" refused_table_full=0 heads_used=0
}

# On Ethernet, where a reload leaves the port down.
measures_each_size_if_allowed() {
	local before qps
	echo 'options mlx4_core log_mcg_size=9' >/etc/modprobe.d/site.conf
	defer rm /etc/modprobe.d/site.conf
	load_ethernet
	await_links
	before=$(settings)
	report fills_the_table --allow-reload --allow-fill
	expect_status 0
	for qps in 56 120 248 504; do
		expect_contains "$out" "delivered            $qps QPs"
	done
	expect_contains "$out" "stopped by           table-full"
	expect_contains "$err$out" "1 cases passed, 0 failed, 0 skipped; 0 measurements failed, 0 incomplete"
	expect_eq settings "$(settings)" "$before"
}

tells_a_fault_from_a_missing_link() {
	card_set port_state=init
	load_driver log_mcg_size=8
	report none
	expect_status 0
	expect_contains "$out" "0 measurements failed, 2 incomplete"

	card_set port_state=active,drop_deliveries=1
	load_driver log_mcg_size=8
	report none
	expect_status 1
	expect_contains "$out" "FAILED with status 1"
}

refuses_the_stock_driver() {
	use_stock_driver
	load_driver
	run selftests/card-report "$scratch/report"
	expect_status 4
	expect_contains "$err" "the stock driver is running"
}

run_cases changes_nothing_unasked measures_each_size_if_allowed tells_a_fault_from_a_missing_link \
	refuses_the_stock_driver
