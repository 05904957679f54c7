#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The cache: what it saves, what it holds, and how it distrusts itself.

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# commands_per_100_changes CACHE LOW HIGH: joins and leaves among 500 groups, half of them chained.
commands_per_100_changes() {
	local before
	core_only log_num_mcg=10 mcg_cache="$1"
	expect_drive attach ib group=0 groups=500
	before=$(table_commands)
	expect_drive attach ib group=0 groups=500 qpn=101 qps=2
	expect_drive detach ib group=0 groups=500 qpn=101 qps=2
	expect_between "table commands" $((($(table_commands) - before) / 20)) "$2" "$3"
	expect_consistent
}

memory_follows_the_groups() {
	local round few many
	core_only log_mcg_size=11 log_num_mcg=15 mcg_cache=1
	expect_words "$(table_summary)" cache_state=1 cache_bytes=0
	expect_drive attach ib group=0 groups=1500
	many=$(word cache_bytes "$(table_summary)")
	expect_between "bytes for each group" $((many / 1500)) 36 200
	expect_drive detach ib group=0 groups=1500
	few=$(word cache_bytes "$(table_summary)")
	expect_between "bytes for the last 1024 groups that were left" "$few" 1 $((1024 * 200))

	for round in 2 3; do
		expect_drive attach ib group=$((round * 1000)) groups=600
		expect_drive detach ib group=$((round * 1000)) groups=600
	done
	expect_words "$(table_summary)" cache_bytes="$few" cache_state=1 cache_mismatches=0
}

an_altered_entry_turns_it_off() {
	local before
	core_only mcg_cache=1
	expect_drive attach ib group=1 qps=2
	card_set alter_entry=1
	expect_drive attach ib group=1 qpn=102 qps=2
	expect_eq "members, with the lost one back" "$(card_members)" "1:100,101,102,103"
	expect_contains "$(kernel_log)" "MCG cache disagrees with the card about entry"
	expect_words "$(table_summary)" cache_state=2 cache_mismatches=1 cache_bytes=0 fullest=4
	expect_consistent

	# More than the first checks of a cache that is on.
	before=$(card_counter cmd.READ_MCG)
	expect_drive attach ib group=1 qpn=200 qps=100
	expect_eq "reads for 100 joins" $(($(card_counter cmd.READ_MCG) - before)) 100
}

# With the cache or without.
a_group_is_hashed_once() {
	local before
	core_only
	before=$(card_counter cmd.MGID_HASH)
	for _ in 1 2 3; do
		expect_drive attach ib groups=50 qps=2
		expect_drive detach ib groups=50 qps=2
	done
	expect_eq hashes $(($(card_counter cmd.MGID_HASH) - before)) 50
}

it_keeps_sampling() {
	local checks reads
	core_only mcg_cache=1
	expect_drive attach ib group=1 qps=200
	checks=$(word cache_checks "$(table_summary)")
	expect_between "the first checks" "$checks" 64 75
	reads=$(card_counter cmd.READ_MCG)
	# 6000 hits, of which 23 are checked on average.
	for _ in {1..20}; do
		expect_drive detach ib group=1 qps=150
		expect_drive attach ib group=1 qps=150
	done
	checks=$(($(word cache_checks "$(table_summary)") - checks))
	expect_between "later checks" $checks 3 60
	expect_eq "reads for them" $(($(card_counter cmd.READ_MCG) - reads)) $checks
}

run_cases "commands_per_100_changes 0 200 200" "commands_per_100_changes 1 100 105" \
	memory_follows_the_groups an_altered_entry_turns_it_off a_group_is_hashed_once \
	it_keeps_sampling
