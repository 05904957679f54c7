#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What "make test-release" remembers, in a tree whose jobs only note that they ran.

# shellcheck source=selftests/lib/ktap.sh
. "$(dirname "$0")/../lib/ktap.sh"
selftests=$(realpath "$(dirname "$0")/..")

begin_case() {
	mkdir -p "$scratch/tree/build"
	cd "$scratch/tree" || exit
	touch source build/{one,two,three}.does
}

# One job at a time, and the last two are one suite.
release() {
	PYTHONPATH=$selftests /usr/bin/python3 -B - <<-'END'
		import os, pathlib, sys
		from runner import job, records
		os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
		jobs = [job.Job(name, ["sh", "-c", f"echo {name} >>build/ran; . build/{name}.does"], has_cases=False, share=1)
		        for name in ("one", "two", "three")]
		sys.exit(records.complete({"first": jobs[:1], "rest": jobs[1:]}, pathlib.Path("build/release")))
	END
}

# expect_run STATUS "JOBS THAT RAN"
expect_run() {
	: >build/ran
	run release
	expect_eq "the jobs that ran" "$(xargs <build/ran)" "$2"
	expect_status "$1"
}

it_resumes_until_the_tree_changes() {
	# shellcheck disable=SC2016 # for the job's shell
	echo 'kill -INT $PPID; exit 1' >build/two.does
	expect_run 1 "one two"
	expect_contains "$err" Stopped
	: >build/two.does
	expect_run 0 "two three"
	expect_run 0 ""
	expect_contains "$out" "3 passed, 0 failed, 0 skipped"
	chmod +x source
	expect_run 0 "one two three"
}

a_failure_keeps_its_logs_and_is_not_forgotten() {
	echo 'echo the cause; false' >build/two.does
	expect_run 1 "one two three"
	expect_contains "$out" "2 passed, 1 failed"
	: >build/two.does
	expect_run 1 two
	expect_contains "$out" FLAKY
	expect_contains "$(cat build/release/*/two.1.log)" "the cause"
}

a_failed_case_counts_whatever_the_status() {
	echo 'echo "ok 1 this"; echo "not ok 2 that"' >build/three.does
	expect_run 1 "one two three"
	expect_contains "$out" "not ok 2 that"
	expect_contains "$(grep '^  first' <<<"$out")" passed
	expect_contains "$(grep '^  rest' <<<"$out")" FAILED
}

on_a_mended_tree_what_failed_goes_first() {
	echo false >build/three.does
	expect_run 1 "one two three"
	echo mended >source
	: >build/three.does
	expect_run 0 "three one two"
}

a_pass_on_a_changing_tree_does_not_count() {
	echo 'touch new' >build/one.does
	expect_run 1 one
	expect_contains "$err" "has changed meanwhile"
}

run_cases it_resumes_until_the_tree_changes a_failure_keeps_its_logs_and_is_not_forgotten \
	a_failed_case_counts_whatever_the_status on_a_mended_tree_what_failed_goes_first \
	a_pass_on_a_changing_tree_does_not_count
