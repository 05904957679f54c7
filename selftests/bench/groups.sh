#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# How "mcgtool groups" scales with the number of groups, on the emulated card.
[ -d /run/guest ] || exec selftests/vm/run --kernel "${KERNEL:-6.1}" --timeout 3000 -- "$0"
# shellcheck source=selftests/lib/all.sh
. selftests/lib/all.sh
set -e
find_cards

# The median of three runs, in microseconds.
time_groups() {
	local started
	for _ in 1 2 3; do
		started=${EPOCHREALTIME/./}
		/usr/bin/time -o /run/peak -f %M mcgtool "$@" groups >/run/listing
		echo $((${EPOCHREALTIME/./} - started))
	done | sort -n | sed -n 2p
}

# measure MODE GROUPS
measure() {
	local input json_us text_us peak
	# Bash warns of a second coprocess, and the netlink client is one.
	{ coproc "$MCG_BUILD/bench/join_rate" "${dev[0]}" "$2" 0 2>&3; } 3>&2 2>/dev/null
	read -r <&"${COPROC[0]}"
	json_us=$(time_groups -j)
	peak=$(</run/peak)
	text_us=$(time_groups)
	expect_eq "groups listed" "$(grep -c ^ff /run/listing)" "$2"
	awk -v mode="$1" -v n="$2" -v text="$text_us" -v json="$json_us" -v peak="$peak" 'BEGIN {
		printf "%-4s %7d %8.2f %9.0f %8.2f %9.0f %9.1f\n", mode, n, text / 1e6, text / n, json / 1e6,
			json / n, peak / 1024 }'
	input=${COPROC[1]}
	exec {input}>&-
	wait
}

echo "mcgtool groups, on the emulated card (Linux $(uname -r))"
printf '%-4s %7s %8s %9s %8s %9s %9s\n' mode groups "text s" us/group "JSON s" us/group "JSON MiB"
load_driver log_mcg_size=8 log_num_mcg=16
for groups in 3000 10000 30000; do
	measure B0 $groups
done
cx3ctl 0 set dmfs=1
load_driver $dmfs_option
for groups in 3000 10000 30000; do
	measure DMFS $groups
done
