#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The module's list of its last refusals.
# seconds: 10

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

refusals() {
	ask_driver refusals
}

# refuse_as NAME FIRST-GROUP GROUPS: a process of that name is refused, and ends. Sets $asker.
refuse_as() {
	(echo -n "$1" >/proc/self/comm && echo "${pci[0]} attach ib group=$2 groups=$3 qpn=900" >"$test_module") &
	asker=$!
	wait $asker
}

a_process_is_named_after_it_has_gone() {
	local before=$EPOCHSECONDS last
	core_only log_mcg_size=8
	expect_eq "refusals so far" "$(refusals)" ""
	expect_drive attach ib group=1 qps=56
	refuse_as feed 1 1
	expect_drive attach ib group=1 qpn=200 qps=3 succeeded=0 error=ENOMEM
	devlink dev reload "pci/${pci[0]}"

	last=$(refusals)
	expect_words "${last%$'\n'*}" pid=$BASHPID refused=3 qpn=202
	expect_words "${last#*$'\n'}" gid=ff0e0000000000000000000000000001 cause=0 used=56 refused=1 qpn=900 \
		pid="$asker" comm=feed
	expect_between seconds $(($(word time "${last#*$'\n'}") / 1000000000)) "$before" "$EPOCHSECONDS"
	last=$(client_as_nobody refusals "${pci[0]}")
	expect_lacks "$last" comm=
	expect_lacks "$last" qpn=
}

one_process_does_not_push_out_the_rest() {
	local number
	card_set hash=1
	core_only log_num_mcg=8
	expect_drive attach ib group=1 groups=129
	refuse_as first 1000 1
	refuse_as stubborn 2000 100
	expect_eq "who is listed" "$(refusals | grep -o 'comm=.*' | uniq -c | xargs)" "8 comm=stubborn 1 comm=first"
	for number in 1 2 3 4 5 6 7; do
		refuse_as "job$number" 3000 8
	done
	expect_eq "records, and the oldest" "$(refusals | wc -l) $(refusals | tail -n 1 | grep -o 'comm=.*')" "64 comm=stubborn"
}

# All of mlx4_en's joins count as one asker's.
spills_do_not_push_out_a_refusal() {
	card_set hash=1
	core_only log_mcg_size=8 log_num_mcg=8
	expect_drive attach eth group=1 qps=57 succeeded=56 error=ENOMEM
	expect_drive attach eth group=1000 groups=150
	expect_words "$(table_summary)" spilled=22 deaf=1
	expect_words "$(refusals | sed /state=1/d)" cause=0 qpn=156 state=2
	expect_eq "the spills that are kept" "$(refusals | grep -c state=1)" 8
}

run_cases a_process_is_named_after_it_has_gone one_process_does_not_push_out_the_rest spills_do_not_push_out_a_refusal
