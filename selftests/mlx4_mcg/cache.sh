#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The cache: what it saves, what it holds, and how it distrusts itself.

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# commands_per_100_changes CACHE LOW HIGH: joins and leaves among 500 groups, half of them chained.
commands_per_100_changes() {
	local before
	fresh_table log_num_mcg=10 mcg_cache="$1"
	expect_drive attach ib group=0 groups=500
	before=$(table_commands)
	expect_drive attach ib group=0 groups=500 qpn=101 qps=2
	expect_drive detach ib group=0 groups=500 qpn=101 qps=2
	expect_between "table commands" $((($(table_commands) - before) / 20)) "$2" "$3"
	expect_consistent
}

memory_follows_the_groups() {
	local round few many
	fresh_table log_mcg_size=11 log_num_mcg=15 mcg_cache=1
	expect_words "$(table_summary)" cache_state=1 cache_bytes=0
	expect_drive attach ib group=0 groups=1500
	many=$(word cache_bytes "$(table_summary)")
	expect_between "bytes for each group" $((many / 1500)) 36 160
	expect_drive detach ib group=0 groups=1500
	few=$(word cache_bytes "$(table_summary)")
	expect_between "bytes with no group" "$few" 1 65536

	for round in 2 3; do
		expect_drive attach ib group=$((round * 1000)) groups=600
		expect_drive detach ib group=$((round * 1000)) groups=600
	done
	expect_words "$(table_summary)" cache_bytes="$few" cache_state=1 cache_mismatches=0
}

an_altered_entry_turns_it_off() {
	fresh_table mcg_cache=1
	expect_drive attach ib group=1 qps=2
	card_set alter_entry=1
	expect_drive attach ib group=1 qpn=102 qps=2
	expect_eq "members, from the card's answer" "$(card_members)" "1:100,101,103"
	expect_contains "$(kernel_log)" "MCG cache disagrees with the card about entry"
	expect_words "$(table_summary)" cache_state=2 cache_mismatches=1 cache_bytes=0 fullest=3
	expect_consistent
}

a_changed_hash_turns_it_off() {
	fresh_table mcg_cache=1
	expect_drive attach ib group=1
	expect_drive detach ib group=1
	card_set hash=collide
	expect_drive attach ib group=1
	expect_contains "$(kernel_log)" "MCG cache disagrees with the card about the hash"
	expect_consistent
}

it_keeps_sampling() {
	local checks
	fresh_table mcg_cache=1
	expect_drive attach ib group=1 qps=200
	checks=$(word cache_checks "$(table_summary)")
	expect_between "the first checks" "$checks" 128 150
	# 20000 hits, which change nothing and so cost no command but the checks.
	for _ in {1..50}; do
		expect_drive attach ib group=1 qps=200
	done
	expect_between "later checks" $(($(word cache_checks "$(table_summary)") - checks)) 25 160
}

run_cases "commands_per_100_changes 0 300 400" "commands_per_100_changes 1 100 105" \
	memory_follows_the_groups an_altered_entry_turns_it_off a_changed_hash_turns_it_off \
	it_keeps_sampling
