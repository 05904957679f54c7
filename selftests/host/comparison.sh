#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What the comparison's guest answers. The judge leaves out a step that the stock driver refused,
# so a time-out must never look like a refusal.

# shellcheck source=selftests/lib/ktap.sh
. "$(dirname "$0")/../lib/ktap.sh"
selftests=$(realpath "$(dirname "$0")/..")

# play STEP: on a host that is never set up, and whose driver stays busy.
play() {
	PYTHONPATH=$selftests/compare /usr/bin/python3 -B -c 'if True:
		from comparison import host
		host.Host.__init__ = lambda self: None
		host.driver_is_busy = lambda: True
		host.PATIENCE = 0
		host.main()' <<<"$*"
}

a_refusal_is_an_answer() {
	run play false
	expect_status 0
	expect_contains "$out" '{"error": '
}

a_time_out_is_no_answer() {
	run play "$@"
	expect_eq "the answer" "$out" ""
	expect_contains "$err" "no answer: gave up waiting for the driver's workers"
	expect_status 1
}

run_cases a_refusal_is_an_answer "a_time_out_is_no_answer ip link set eth0 promisc on" \
	"a_time_out_is_no_answer rule add eth0 1 5000" "a_time_out_is_no_answer verbs join 1 0 1 1" \
	"a_time_out_is_no_answer probe"
