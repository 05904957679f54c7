#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Users of the table run without pause while the card is taken from under them.

# shellcheck source=selftests/mlx4_mcg/lib_table.sh
. "$(dirname "$0")/../mlx4_mcg/lib_table.sh"

pci_driver=/sys/bus/pci/drivers/mlx4_core
rounds=${ROUNDS:-4}

join() {
	mcgtool stress --groups 8 --qps 6 --threads 2 --ops 400 --allow-errors
}

dump() {
	mcgtool groups && mcgtool show
}

read_files() {
	local file
	for file in "/sys/bus/pci/devices/${pci[0]}"/mcg/*; do
		read -r <"$file" || return
	done
	devlink resource show "pci/${pci[0]}"
}

users=(join dump read_files)

# A use may fail while the card is away. Each success adds a line to the user's file.
keep_using() {
	until [ -e "$scratch/enough" ]; do
		if "$1" >/dev/null 2>&1; then
			echo >>"$scratch/$1"
		fi
	done
}

reload() {
	devlink dev reload "pci/${pci[0]}"
}

rebind() {
	echo "${pci[0]}" >$pci_driver/unbind
	echo "${pci[0]}" >$pci_driver/bind
}

crash() {
	crash_and_recover
}

# Either may find the card gone, or in the middle of its recovery.
all_at_once() {
	local reloading
	cx3ctl 0 fatal
	reload 2>/dev/null &
	reloading=$!
	sleep $((RANDOM % 6))
	rebind
	wait $reloading || true
}

every_user_succeeded() {
	local user
	for user in "${users[@]}"; do
		[ -s "$scratch/$user" ] || return
	done
}

users_survive() {
	local round user running=()
	card_set hash=3
	fresh_table log_mcg_size=8 log_num_mcg=8 mcg_cache=1
	defer touch "$scratch/enough"
	for user in "${users[@]}"; do
		keep_using "$user" &
		running+=($!)
	done
	RANDOM=3
	for ((round = 0; round < rounds; round++)); do
		wait_for every_user_succeeded
		"$1"
		rm -f "${users[@]/#/$scratch/}"
	done
	wait_for every_user_succeeded
	touch "$scratch/enough"
	wait "${running[@]}"

	wait_for have_verbs_devices
	expect_eq "groups left behind" "$(card_groups)" ""
	expect_consistent
	expect_words "$(table_summary)" cache_state=1 cache_mismatches=0 refused_corrupt=0
	expect_capacity 56
}

run_cases "users_survive reload" "users_survive rebind" "users_survive crash" "users_survive all_at_once"
