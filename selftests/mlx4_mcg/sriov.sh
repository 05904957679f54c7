#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# SR-IOV: the host (0), a second card (1) and two of eight VFs (2 and 3).
# guest: --cpus 1 --card vfs=8 --card ''
# seconds: 100

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

ethernet_joins_every_function() {
	CARDS=2 load_with_vfs eth 8,0,0 2,0,0
	connect 0 1 2 3
	expect_full_mesh 0 1 2 3
	on_stock_driver || the_host_names_its_vfs
}

the_host_names_its_vfs() {
	local own
	start_monitor
	echo 2 >/sys/module/mlx4_core/parameters/mcg_vf_qps
	spawn_on 3 mcgtool attach "${dev[3]}" --group 239.1.2.3 --qps 3 --force --hold 600 >"$scratch/held" 2>&1
	expect_event vf-limit '"vf":1' '"cause":"vf-qps"' '"used":2'
	wait_for holds_text "$scratch/held" holding
	expect_tool 0 groups --vf 1
	own=$(json '[.groups[] | select(.address == "239.1.2.3") | .port, (.members[] | .vf, .process)]')
	expect_eq "the VF's group" "$own" '[1,1,"mcgtool",1,"mcgtool"]'
	expect_json '[.groups[] | select(.mac == "ff:ff:ff:ff:ff:ff") | .members[].vf] | sort' '[null,0,1]'
	expect_tool 0 groups "${dev[0]}" --vf 0 --group 239.1.2.3
	expect_json .groups '[]'
	expect_tool 0 show
	expect_json '[(.devices[] | select(.virtual_function) | .groups_advertised), (.devices[] | select(.functions != [])
		| (.functions | length), .functions[2].refused, .last_refusals[0].vf)]' '[null,null,9,1,1]'
	expect_tool 0 plan "${dev[0]}" --groups 10
	expect_fields vfs=8
}

ipoib_joins_every_function() {
	CARDS=2 load_with_vfs ib 8,0,0 2,0,0
	port_is DOWN 2
	start_sm
	wait_for port_is ACTIVE 2
	wait_for port_is ACTIVE 3
	wait_for holds_text /sys/module/mlx4_alias_order/parameters/answered Y
	connect 0 1 2 3
	expect_full_mesh 0 1 2 3

	start_server 2 mckey -m 239.1.2.3 -b "${address[2]}" -c 3 -C 3
	await_server server_has_said receiving
	expect_mckey_delivery

	# A VF advertises no number of groups.
	expect_tool 0 attach "${dev[3]}" --qps 2
	expect_tool 0 stress "${dev[3]}" --groups 1 --qps 2 --ops 10
}

# join_on_a_silent_vf [OPTION...]: without IPv6 it sends nothing. Between a reset and the restart a packet
# would stay in its queue, at which 5.10's watchdog gives a WARN.
join_on_a_silent_vf() {
	load_with_vfs eth 1,0,0 1,0,0 "$@"
	ip netns add card2
	on 2 sysctl -qe net.ipv6.conf.all.disable_ipv6=1
	connect 0 2
	on 2 ip maddress add 01:00:5e:01:00:09 dev "${netdev[2]}"
}

a_reset_vf_leaves_nothing_behind() {
	join_on_a_silent_vf
	await_groups 1
	reset_function 2
	await_groups 0
	await_restart 2
}

a_reset_vf_leaves_no_rule_behind() {
	card_set dmfs=1
	join_on_a_silent_vf $dmfs_option
	wait_for card_has_rule dst_mac=01005e010009
	expect_rule 01:00:5e:01:00:09 "VF 0"
	reset_function 2
	wait_for eval '! card_has_rule dst_mac=01005e010009'
	on_stock_driver || expect_recorded
	await_restart 2
}

a_failed_channel_fails_the_probe() {
	unload_driver
	offer_cards
	taints_driver
	card_set fail_cmd=ARM_COMM_CHANNEL:1
	modprobe mlx4_core num_vfs=2
	expect_contains "$(kernel_log)" "Failed to arm comm channel"
	[ ! -e "/sys/bus/pci/devices/${pci[0]}/driver" ] || fail "the probe succeeded"
	expect_eq "what the card still holds" "$(cx3ctl 0 held | grep -v " 0$")" ""
	unload_driver
}

cases=(ethernet_joins_every_function ipoib_joins_every_function a_reset_vf_leaves_nothing_behind
	a_reset_vf_leaves_no_rule_behind)
on_stock_driver || cases+=(a_failed_channel_fails_the_probe)
run_cases "${cases[@]}"
