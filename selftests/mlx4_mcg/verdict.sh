#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# doctor, Nagios and the alert rules agree on each trouble of a port or a card, and on its end.
# guest: --cpus 1 --card vfs=2 --card ''
# kernels: any
# seconds: 120

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

a_healthy_debug_log_is_clean() {
	card_set "$1"
	load_ethernet debug_level=1 "${@:2}"
	taints_driver
	connect 0
	# The options were given by hand, which is information.
	run mcgtool doctor --ignore reload-needed
	expect_eq "doctor's verdict" "$out" "No problem found."
	run mcgtool doctor <(kernel_log)
	expect_eq "its verdict on the log without levels" "$out" "No problem found."
}

disable_port() {
	ibportstate -C "${dev[0]}" -P 1 -D 0 1 disable >/dev/null
	wait_for port_is DOWN
	expect_verdict "error no-link"
	stop_sm
}

an_infiniband_port() {
	card_set port_state=init
	load_driver
	modprobe ib_ipoib
	wait_for find_netdev 0
	expect_verdict ""
	ip link set dev "${netdev[0]}" up
	expect_verdict "error no-subnet-manager"
	start_sm
	wait_for has_carrier 0
	expect_verdict ""

	stop_sm
	ip address add 239.1.2.3/32 dev "${netdev[0]}" autojoin
	wait_for logged "multicast join failed"
	expect_verdict "error no-subnet-manager"
	expect_said "has ended"
	ip address delete 239.1.2.3/32 dev "${netdev[0]}"
	start_sm
	wait_for has_carrier 0
	expect_verdict ""

	disable_port
	if run_printed_fix ibportstate 2>"$scratch/refusal"; then
		start_sm
		wait_for has_carrier 0
		expect_verdict ""
		disable_port
	else
		# Debian 13's cannot.
		expect_contains "$(<"$scratch/refusal")" "Can't open UMAD port"
	fi
	run_printed_fix devlink
	wait_for have_verbs_devices
	wait_for find_netdev 0
	ip link set dev "${netdev[0]}" up
	start_sm
	wait_for has_carrier 0
	expect_verdict ""
}

an_ethernet_port() {
	load_ethernet
	taints_driver
	rmmod mlx4_en
	expect_verdict "warning module-missing"
	run_printed_fix
	connect 0
	expect_verdict ""

	crash_and_recover
	wait_for find_netdev 0
	expect_verdict "error card-reset"
	expect_contains "$(mcgtool show --prometheus)" "mlx4_mcg_resets_total{pci=\"${pci[0]}\"} 1"
	ip link set dev "${netdev[0]}" up
	wait_for has_carrier 0
	expect_verdict ""

	for _ in 1 2 3; do
		mark_log
		ip link set dev "${netdev[0]}" down
		wait_for logged "Link Down"
		ip link set dev "${netdev[0]}" up
		wait_for logged "Link Up"
	done
	expect_verdict "warning link-flapping"
	wait_for mcgtool doctor >/dev/null
	expect_verdict ""
}

a_bridge_under_sriov() {
	load_ethernet num_vfs=2
	taints_driver
	connect 0
	ip link add br0 up type bridge
	defer ip link delete br0
	ip link add guest0 up master br0 type veth peer guest1
	defer ip link delete guest0
	ip link set dev "${netdev[0]}" master br0
	bridge fdb add 02:00:00:00:00:07 dev guest0 master static
	expect_verdict "warning promisc-not-granted"
	run_printed_fix
	expect_verdict ""
}

a_vf_asks_for_an_address() {
	local own
	load_with_vfs eth 2 1
	connect 0 2
	expect_findings 0 ""
	own=$(<"/sys/class/net/${netdev[0]}/address")
	on 2 bridge fdb add "$own" dev "${netdev[2]}" self
	wait_for logged "belongs to another function"
	expect_verdict "warning foreign-address"
	expect_contains "$(mcgtool groups "${dev[0]}")" "deaf: foreign-address"
	on 2 bridge fdb delete "$own" dev "${netdev[2]}" self
	bridge fdb add 02:00:00:00:00:07 dev "${netdev[0]}" self
	on 2 bridge fdb add 02:00:00:00:00:07 dev "${netdev[2]}" self
	wait_for eval 'mcgtool doctor | grep -q "info: shared-address"'
	expect_findings 0 ""
}

fewer_vfs_than_asked() {
	load_ethernet num_vfs=4
	taints_driver
	expect_verdict "error sriov-failed"
	load_ethernet num_vfs=2
	expect_verdict ""
}

each_metric_is_one_that_show_prints() {
	local name
	need_guest
	# shellcheck disable=SC2013 # each is one word
	for name in $(grep -oP 'mlx4_mcg_\w+' "$MCG_BUILD/../user/monitoring/alerts.yml"); do
		grep -qF "series: '$name{" "$scrapes" || fail "show --prometheus never printed $name"
	done
	[ -n "$name" ]
}

for_all_cases keep_scrapes
run_cases 'a_healthy_debug_log_is_clean '{steering=b0,steering=a0,'dmfs=1 log_num_mgm_entry_size=-1'} \
	an_infiniband_port an_ethernet_port a_bridge_under_sriov a_vf_asks_for_an_address \
	fewer_vfs_than_asked the_alerts_agree each_metric_is_one_that_show_prints
