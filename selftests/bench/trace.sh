#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# How "mcgtool groups" and "mcgtool trace" scale with the host, and what a trace costs a feed.
[ -d /run/guest ] || exec selftests/vm/run --kernel "${KERNEL:-6.1}" --card '' --card '' --timeout 3000 -- "$0"
# shellcheck source=selftests/lib/all.sh
. selftests/lib/all.sh

# time_tool ARG...: the median of three runs, in milliseconds.
time_tool() {
	local started
	for _ in 1 2 3; do
		started=${EPOCHREALTIME/./}
		mcgtool -j "$@" >"$scratch/listing" || [ $? = 1 ]
		echo $(((${EPOCHREALTIME/./} - started) / 1000))
	done | sort -n | sed -n 2p
}

# measure NAMESPACES: sets $groups_ms and $trace_ms.
measure() {
	local number
	# With the link down, mlx4_en goes through its list once, and not after each join.
	ip link set dev "${netdev[0]}" down
	spawn selftests/bench/crowd.py "${netdev[0]}" "$1" $group >"$scratch/crowd$1"
	PATIENCE=1200 wait_for grep -q listening "$scratch/crowd$1"
	set_link 0 up
	groups_ms=$(time_tool groups "${dev[0]}")
	expect_eq "sockets' joins" "$(grep -o '"process":"crowd.py"' "$scratch/listing" | wc -l)" $((101 * $1))
	trace_ms=$(time_tool trace $group --duration 0.01)
	expect_eq listeners "$(grep -o '"verdict":"no-traffic"' "$scratch/listing" | wc -l)" $(($1 + 1))
	printf '%10d %8d %7d %10d %9d\n' "$1" $((10 * $1)) $((100 * $1)) "$groups_ms" "$trace_ms"
	ip link set dev "${netdev[0]}" down
	stop "$spawned"
	for ((number = 0; number < $1; number++)); do
		echo "netns delete crowd$number"
	done | ip -batch -
}

trace_a_feed() {
	listen count 0 1
	await_mlx4_en
	spawn_on 1 "$ip_groups" stream "${netdev[1]}" 0 1000000 >"$scratch/sent"
	await_server server_has_said flowing
	for _ in 1 2 3; do
		trace_seconds=3 expect_trace received null 239.1.0.0
	done
	stop "$spawned"
	wait "$server"
	echo "a feed during three traces: $(<"$scratch/sent"), $(tail -n 1 "$scratch/server")"
	expect_contains "$(<"$scratch/server")" " in order"
}

measure_all() {
	ulimit -n 4096
	CARDS=2 load_ethernet log_mcg_size=8 log_num_mcg=15
	connect 0 1
	echo "mcgtool groups and trace, on the emulated card (Linux $(uname -r))"
	trace_a_feed
	echo "namespaces  sockets  groups  groups ms  trace ms"
	measure 10
	local tenth=("$groups_ms" "$trace_ms")
	measure 100
	awk "BEGIN { printf \"ten times the host takes %.1f and %.1f times as long\n\", $groups_ms / ${tenth[0]}, $trace_ms / ${tenth[1]} }"
}

for_all_cases measure_all 2>&1
