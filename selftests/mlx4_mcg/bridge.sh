#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mcgtool bridge serves the containers behind a bridge on a bond. interop/bridge.sh has more.
# guest: --cpus 1 --card vfs=2 --card ''
# kernels: any

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"
# shellcheck source=selftests/lib/hypervisor.sh
. "$lib_dir/hypervisor.sh"
# shellcheck source=selftests/lib/bridge.sh
. "$lib_dir/bridge.sh"

a_container_comes_and_goes() {
	local first second
	first=$(container_mac 1) second=$(container_mac 2)
	bridge fdb add "$second" dev bond0 self
	defer bridge fdb delete "$second" dev bond0 self
	start_service
	add_container 1 10
	add_container 2 20
	expect_container_reaches_all
	wait_for pings_from ct2 10.0.20.1
	expect_eq "on the active port" "$(registered "$(</sys/class/net/bond0/bonding/active_slave)")" "$first $second"

	# Both leave while the service is away, and only one of the addresses is its own.
	kill -KILL "$service"
	stop "$service"
	ip link delete veth1
	ip link delete veth2
	run mcgtool bridge --dry-run
	expect_said "remove $first bond0 Nothing was changed."
	expect_eq "after a dry run" "$(registered)" "$first $second"
	mcgtool bridge --once
	expect_eq "after --once" "$(registered)" "$second"
}

a_guest_invents_addresses() {
	add_container 1 10
	add_container 2 20
	bridge fdb add $assigned_mac dev veth2 vlan 20 master static
	invent_addresses veth2 20 150
	expect_tool 1 bridge --once
	expect_contains "$out" "\"bridge-foreign-address\",\"address\":\"$assigned_mac\""
	expect_contains "$out" '"bridge-no-room","address":"02:00:00:0e:00:95"'
	start_service
	wait_for pings_from ct1 10.0.10.1
	run mcgtool doctor
	expect_said "warning: bridge-no-room"
	expect_said "no room for 02:00:00:0e:00:"
	expect_lacks "$(kernel_log)" "Failed registering MAC"
	ip link delete veth2
	await_registered "$(container_mac 1)"
}

run_cases "given a_bridged_host" a_container_comes_and_goes a_guest_invents_addresses
