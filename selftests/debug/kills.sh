#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mcgtool dies at a random point, and the kernel takes back what it held.
# seconds: 400

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

rounds=${ROUNDS:-12}

now_ms() {
	echo $((${EPOCHREALTIME/./} / 1000))
}

# killed_at_random ARGUMENT...: within the time that a whole run takes.
killed_at_random() {
	local started span delay round killed=0 groups
	card_set hash=3
	fresh_table log_mcg_size=8 log_num_mcg=8 mcg_cache=1
	expect_drive attach ib group=1 groups=100 qpn=5000 qps=2
	groups=$(card_members)
	# The first run also reads the program from the host.
	mcgtool "$@" >/dev/null
	started=$(now_ms)
	mcgtool "$@" >/dev/null
	span=$(($(now_ms) - started))

	RANDOM=11
	for ((round = 0; round < rounds; round++)); do
		delay=$((span * RANDOM / 32768 + 1))
		run timeout --foreground --preserve-status -s KILL "${delay}e-3" mcgtool "$@"
		[ "$status" = 0 ] || killed=$((killed + 1))
		[ "$status" = 0 ] || expect_status 137
		expect_eq "the table after a kill at $delay ms" "$(card_members)" "$groups"
	done
	expect_between "runs that were killed" $killed 1 "$rounds"
	echo "# killed $killed of $rounds runs" >&3
	expect_consistent
	expect_capacity 56
	# A dump that was cut short must not keep the module.
	unload_driver
}

exec 3>&1
run_cases "killed_at_random attach" "killed_at_random stress --groups 4 --qps 20 --ops 600" \
	"killed_at_random groups"
