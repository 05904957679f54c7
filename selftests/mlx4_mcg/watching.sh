#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What show, monitor and report say as a card comes, is reloaded, dies and goes.
# kernels: any

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# expect_up 0|1
expect_up() {
	run mcgtool show --prometheus
	expect_status 0
	expect_contains "$out" "mlx4_mcg_up{pci=\"${pci[0]}\"} $1"
}

card_events() {
	grep -oP '"event":"card-\K[a-z]+' "$scratch/events" | xargs
}

# the_life_of_a_card ours|stock
the_life_of_a_card() {
	need_emulator
	[ "$1" = ours ] || use_stock_driver
	offer_cards
	unload_driver
	run mcgtool show
	expect_status 4
	expect_said "no driver runs pci/${pci[0]}. mlx4_core is not loaded"
	expect_up 0
	spawn mcgtool -j monitor mlx4_0 >"$scratch/events" 2>"$scratch/monitor"
	wait_for holds_text "$scratch/monitor" "waiting for the driver"

	load_driver
	expect_up 1
	devlink dev reload "pci/${pci[0]}"
	card_set fail_every=INIT_HCA:1
	cx3ctl 0 fatal
	wait_for logged "mlx4_restart_one was ended"
	expect_eq "the card's events" "$(card_events)" "up down up reloaded reset down"
	expect_up 0
	run mcgtool show --warn-at 100
	expect_status 1
	expect_said "card-down on ${pci[0]}"

	mcgtool report --output "$scratch/report"
	expect_contains "$(<"$scratch/report")" "${pci[0]}: device is going to be reset"
	expect_contains "$(<"$scratch/report")" "state            down"

	echo "${pci[0]}" >/sys/bus/pci/drivers/mlx4_core/unbind
	run mcgtool show --nagios
	expect_status 2
	expect_contains "$out" "driver-not-loaded on ${pci[0]}: No driver runs this card. | ${pci[0]}_up=0;"
}

another_namespace_is_told_that_it_cannot_see() {
	need_root
	have_driver log_mcg_size=8
	run unshare --net mcgtool show "${dev[0]}"
	expect_said "asked for unknown in force size 8"
	run unshare --net mcgtool show "${dev[0]}" --nagios
	expect_status 3
	expect_said "MCG UNKNOWN - a check needs the table's occupancy. The driver answers only in the host's"
}

a_busy_card() {
	local before
	need_emulator
	have_driver log_mcg_size=8
	drive attach ib groups=250
	defer drive detach ib groups=250
	hold 239.1.2.3 28
	run mcgtool groups --top 3
	expect_contains "$out" "${dev[0]}: 251 groups (the fullest 3 shown)"
	run mcgtool show --nagios -w 50
	expect_status 1
	expect_contains "$out" "${pci[0]}_group=50%;50;100;0;100"

	before=$(card_counter cmd.WRITE_MCG)
	run mcgtool -j report
	expect_json '[.groups.groups[0].members[0].pid, .parameters.log_mcg_size, .hardware.cards[0].board_id]' \
		"[$holder,\"8\",\"cx3emu\"]"
	expect_eq "writes to the table" "$(card_counter cmd.WRITE_MCG)" "$before"
}

run_cases 'the_life_of_a_card '{ours,stock} another_namespace_is_told_that_it_cannot_see a_busy_card
