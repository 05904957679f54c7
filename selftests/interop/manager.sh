#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# opensm on a subnet that has never had a manager, at the default entry size.

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

start_subnet() {
	card_set port_state=init 0
	card_set port_state=init 1
	CARDS=2 load_driver "$(size_option 10)"
	before=$(port_states)
	# Without periodic sweeps it learns of a link only from the switch's trap.
	start_sm --sweep 0
	connect 0 1
}

port_states() {
	cut -d' ' -f2 /sys/class/infiniband/*/ports/*/state | xargs
}

opensm_activates_every_port() {
	expect_eq before "$before" "INIT INIT INIT INIT"
	expect_eq after "$(port_states)" "ACTIVE ACTIVE ACTIVE ACTIVE"
	expect_clean_sweep
	pings
}

mckey_is_refused_after_248_qps() {
	start_mckey 300
	await_server server_has_said RDMA_CM_EVENT_MULTICAST_ERROR
	expect_eq joins "$(mckey_joins)" 248
	expect_lacks "$(<"$scratch/server")" receiving
}

# Card 1's first port is on the switch's third. It learns of each change by an event.
a_link_goes_down_and_comes_back() {
	start_server 0 ibv_asyncwatch -d "${dev[1]}"
	await_server server_has_said "async event FD"
	ibportstate -C "${dev[0]}" -D 0,1 3 disable
	await_server server_has_said "IBV_EVENT_PORT_ERR (10), port 1"
	port_is DOWN 1
	ibportstate -C "${dev[0]}" -D 0,1 3 enable
	await_server server_has_said "IBV_EVENT_PORT_ACTIVE (9), port 1"
	wait_for has_carrier 1
	pings
}

for_all_cases start_subnet
run_cases opensm_activates_every_port mckey_is_refused_after_248_qps a_link_goes_down_and_comes_back
