#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Users of the table run without pause while the card is taken from under them.
# seconds: 400

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

pci_driver=/sys/bus/pci/drivers/mlx4_core
rounds=${ROUNDS:-4}

# A program takes seconds to start here, so each user lives on through the disturbance.
start_joining() {
	wait_for have_verbs_devices
	spawn mcgtool stress "${dev[0]}" --groups 8 --qps 6 --threads 2 --duration 3000 --allow-errors \
		>"$scratch/stress" 2>&1
	joiner=$spawned
}

keep_reading() {
	local file
	trap - ERR
	set +e
	while :; do
		for file in "/sys/bus/pci/devices/${pci[0]}"/mcg/*; do
			read -r <"$file" && [ "$REPLY" = B0 ] && : >"$scratch/read"
		done
		[ $((RANDOM % 8)) != 0 ] || devlink resource show "pci/${pci[0]}"
	done >/dev/null 2>&1
}

# Its set-up takes 24 writes, so by then stress is at its random operations.
all_are_busy() {
	[ -d "/proc/$joiner" ] || fail "stress ended by itself"
	[ -e "$scratch/read" ] && [ -e "$scratch/dumped" ] &&
		[ "$(card_counter cmd.WRITE_MCG)" -gt $((writes + 40)) ]
}

await_all_users() {
	rm -f "$scratch"/{read,dumped}
	writes=$(card_counter cmd.WRITE_MCG)
	start_joining
	wait_for all_are_busy
}

# Whatever became of its card, it must heed the signal.
stop_joining() {
	kill -INT "$joiner" 2>/dev/null || true
	wait_for test ! -d "/proc/$joiner"
	status=0
	wait "$joiner" || status=$?
}

# It lost its device, so it must neither claim success nor die without a word.
expect_disturbed() {
	[[ $status == [14] && -s $scratch/stress ]] ||
		fail "stress exited $status after its card was taken away: $(<"$scratch/stress")"
}

reload() {
	devlink dev reload "pci/${pci[0]}"
}

rebind() {
	echo "${pci[0]}" >$pci_driver/unbind
	echo "${pci[0]}" >$pci_driver/bind
}

# Either may find the card gone, or in the middle of its recovery.
all_at_once() {
	local reloading
	cx3ctl 0 fatal
	reload &
	reloading=$!
	sleep $((RANDOM % 6))
	rebind
	wait $reloading || true
}

users_survive() {
	local round readers
	card_set hash=3
	fresh_table log_mcg_size=8 log_num_mcg=8 mcg_cache="$2"
	spawn keep_reading
	readers=("$spawned")
	spawn "$client" keep-dumping "${pci[0]}" "$scratch/dumped"
	readers+=("$spawned")
	renice -n 5 -p "${readers[@]}"

	RANDOM=3
	for ((round = 0; round < rounds; round++)); do
		await_all_users
		"$1"
		stop_joining
		expect_disturbed
	done
	await_all_users
	stop "${readers[0]}"
	stop "${readers[1]}"
	stop_joining
	expect_eq "the status of an undisturbed stress" $status 0

	expect_eq "groups left behind" "$(card_groups)" ""
	expect_consistent
	expect_words "$(table_summary)" cache_state="$2" cache_mismatches=0 refused_corrupt=0
	expect_capacity 56
}

run_cases "users_survive reload 1" "users_survive rebind 0" "users_survive crash_and_recover 1" \
	"users_survive all_at_once 1"
