#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# rdma-core's own test suite, from Debian's package, on each kind of port.
# seconds: 400

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

suite=/usr/share/doc/rdma-core/tests

# Debian compresses the larger files. The suites of other vendors' cards would only skip.
unpack_suite() {
	cp -r $suite "$scratch/tests"
	rm "$scratch"/tests/test_{mlx5,efa}*
	gunzip "$scratch"/tests/*.gz
}

# expect_suite_passes COUNT [TEST]: a test that skips does not fail the suite, hence the count.
expect_suite_passes() {
	local total skipped
	unpack_suite
	echo 16 >/proc/sys/vm/nr_hugepages
	defer sysctl -q vm.nr_hugepages=0
	run /usr/bin/python3 "$scratch/tests/run_tests.py" -v --dev "${dev[0]}" "${@:2}"
	expect_status 0
	total=$(sed -n 's/^Ran \([0-9]*\) tests.*/\1/p' <<<"$err")
	skipped=$(sed -n 's/^OK (skipped=\([0-9]*\))$/\1/p' <<<"$err")
	expect_between "tests that passed, in:"$'\n'"$err"$'\n' $((total - skipped)) "$1" "$total"
}

passes_on_infiniband() {
	load_driver
	start_sm
	connect 0
	expect_suite_passes 74
}

passes_on_ethernet() {
	load_ethernet
	connect 0
	expect_suite_passes 77
}

flows_pass_with_dmfs() {
	card_set dmfs=1
	load_ethernet log_num_mgm_entry_size=-1
	connect 0
	expect_suite_passes 1 test_flow

	# That test's rule, held for long enough to be listed.
	PYTHONPATH=$scratch:$scratch/tests spawn /usr/bin/python3 -c "import signal, tests.test_flow as suite
owner = suite.FlowRes('${dev[0]}', 1, 0)
flow = owner.create_flow([owner.create_eth_spec()])
signal.pause()"
	wait_for card_has_rule dst_mac=0150561920a7
	expect_rule 01:50:56:19:20:a7 "python3[$spawned]"
}

run_cases passes_on_infiniband passes_on_ethernet flows_pass_with_dmfs
