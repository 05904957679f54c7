#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a join or leave costs through verbs: the stock driver and ours, in turns in one guest.
# And what a refusal costs in DMFS, as more addresses wait. MODES=table, dmfs or refusals picks one.
[ -d /run/guest ] || exec selftests/vm/run --kernel "${KERNEL:-6.1}" --timeout 3000 -- "$0" "${MODES:-table dmfs refusals}"
# shellcheck source=selftests/lib/all.sh
. selftests/lib/all.sh
set -e
find_cards
results=$(mktemp) scratch=$(mktemp -d)

steering_commands() {
	cx3ctl 0 counters | awk '$1 ~ /^cmd\..*(MCG|MGID_HASH|FLOW_STEERING)/ { sum += $2 } END { print sum }'
}

# measure LABEL DRIVER GROUPS [OPTION...]
measure() {
	local before operations nanoseconds input
	unload_driver
	use-driver "$2"
	load_driver "${@:4}"
	# Bash warns of a second coprocess, and the netlink client is one.
	{ coproc "$MCG_BUILD/bench/join_rate" "${dev[0]}" "$3" $(((3999 + $3) / $3)) 2>&3; } 3>&2 2>/dev/null
	read -r <&"${COPROC[0]}"
	before=$(steering_commands)
	echo >&"${COPROC[1]}"
	read -r operations nanoseconds <&"${COPROC[0]}"
	echo "$1:$3:$operations:$nanoseconds:$(($(steering_commands) - before))" >>"$results"
	input=${COPROC[1]}
	exec {input}>&-
	wait
}

# median_and_range: of the numbers on standard input.
median_and_range() {
	sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)], all[1], all[NR] }'
}

# report LABEL...: the median run of each. The machine's own speed drifts by more than the drivers
# differ, so each run is set against the stock driver's run that came last before it.
report() {
	local label runs groups commands microseconds speed slowest fastest
	for label; do
		runs=$(awk -F: -v label="$label" '
			$1 ~ /^stock/ { stock = $4 / $3 }
			$1 == label { print $2, $5 / $3, $4 / $3 / 1000, stock / ($4 / $3) }' "$results")
		read -r groups commands _ <<<"$runs"
		read -r microseconds _ < <(cut -d' ' -f3 <<<"$runs" | median_and_range)
		read -r speed slowest fastest < <(cut -d' ' -f4 <<<"$runs" | median_and_range)
		printf '%-33s %6d %5d %12.2f %8.0f %8.2f  %.2f to %.2f\n' "$label" "$groups" \
			"$(wc -l <<<"$runs")" "$commands" "$microseconds" "$speed" "$slowest" "$fastest"
	done
}

measure_table() {
	for _ in 1 2 3 4 5; do
		measure stock stock 4000
		measure ours ours 4000
		measure "ours, mcg_cache=1" ours 4000 mcg_cache=1
	done
	measure "ours, mcg_cache=1 log_num_mcg=16" ours 40000 mcg_cache=1 log_num_mcg=16
	report stock ours "ours, mcg_cache=1" "ours, mcg_cache=1 log_num_mcg=16"
}

measure_dmfs() {
	local groups driver
	cx3ctl 0 set dmfs=1
	for groups in 1000 10000; do
		for _ in {1..9}; do
			for driver in stock ours; do
				measure "$driver, DMFS, $groups rules" $driver $groups $dmfs_option
			done
		done
		report {stock,ours}", DMFS, $groups rules"
	done
}

# refuse LABEL DRIVER ADDRESSES: for mlx4_en's QP, but not through mlx4_en, whose own lists are quadratic.
refuse() {
	local before started qp
	unload_driver
	use-driver "$2"
	load_driver $dmfs_option
	modprobe mlx4_en
	wait_for find_netdev 0
	set_link 0 up
	qp=$(qp_of ff:ff:ff:ff:ff:ff)
	drive attach eth qpn="$qp" groups=8
	before=$(steering_commands) started=${EPOCHREALTIME/./}
	drive attach eth qpn="$qp" group=100 groups="$3"
	echo "$1:$3:$3:$(((${EPOCHREALTIME/./} - started) * 1000)):$(($(steering_commands) - before))" >>"$results"
	[ "$2" = stock ] || expect_between "spilled addresses" "$(word spilled "$(table_summary)")" "$3" $(($3 + 8))
}

# If refusals are linear, each costs the same however many there are.
measure_refusals() {
	local addresses driver
	cx3ctl 0 set dmfs=1,max_flows=8,port_type=eth
	for addresses in 1000 4000 16000; do
		for _ in 1 2 3; do
			for driver in stock ours; do
				refuse "$driver, DMFS, $addresses refused" $driver $addresses
			done
		done
		report {stock,ours}", DMFS, $addresses refused"
	done
	cx3ctl 0 defaults
}

echo "Joining and leaving existing groups, on the emulated card (Linux $(uname -r))"
printf '%-33s %6s %5s %12s %8s %8s  %s\n' driver groups runs commands/op us/op speed range
for mode in $1; do
	"measure_$mode"
done
