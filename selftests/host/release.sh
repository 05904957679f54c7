#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What "make test-release" remembers, in a tree whose suites only note that they ran.

# shellcheck source=selftests/lib/ktap.sh
. "$(dirname "$0")/../lib/ktap.sh"
run_release=$(realpath "$(dirname "$0")/../run-release")

begin_case() {
	mkdir -p "$scratch/tree/build"
	cd "$scratch/tree" || exit
	unset MAKEFLAGS MAKE
	# shellcheck disable=SC2016 # for make
	printf '%s\n\t%s\n' 'one two three:' \
		'@echo $@ >>build/ran; mkdir -p build/test-logs; echo $@ >build/test-logs/guest; . build/$@.does' >Makefile
	touch build/{one,two,three}.does
}

# expect_run STATUS "SUITES THAT RAN"
expect_run() {
	: >build/ran
	run "$run_release" build/release one two three
	expect_eq "the suites that ran" "$(xargs <build/ran)" "$2"
	expect_status "$1"
}

it_resumes_until_the_tree_changes() {
	# shellcheck disable=SC2016 # for the suite's shell, whose grandparent is the runner
	echo 'kill -INT $(cut -d" " -f4 /proc/$PPID/stat); exit 1' >build/two.does
	expect_run 1 "one two"
	expect_contains "$err" Stopped
	: >build/two.does
	expect_run 0 "two three"
	expect_run 0 ""
	expect_contains "$out" "3 passed, 0 failed, 0 skipped"
	chmod +x Makefile
	expect_run 0 "one two three"
}

a_failure_keeps_its_logs_and_is_not_forgotten() {
	echo 'echo the cause; false' >build/two.does
	expect_run 1 "one two three"
	expect_contains "$out" "2 passed, 1 failed"
	: >build/two.does
	expect_run 1 two
	expect_contains "$out" FLAKY
	expect_contains "$(cat build/release/*/two.2.log)" "the cause"
	expect_eq "its guests' logs" "$(cat build/release/*/two.2/guest)" two
}

a_pass_on_a_changing_tree_does_not_count() {
	echo 'touch new' >build/one.does
	expect_run 1 one
	expect_contains "$err" "has changed meanwhile"
}

run_cases it_resumes_until_the_tree_changes a_failure_keeps_its_logs_and_is_not_forgotten \
	a_pass_on_a_changing_tree_does_not_count
