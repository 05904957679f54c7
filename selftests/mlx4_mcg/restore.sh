#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# apply puts a hypervisor's network back, though its terminal is lost. interop/restore.sh has more.
# guest: --cpus 1 --card vfs=2 --card ''
# kernels: any
# seconds: 40

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"
# shellcheck source=selftests/lib/hypervisor.sh
. "$lib_dir/hypervisor.sh"

a_hypervisor_keeps_its_network() {
	local apply on_bridge
	load_hypervisor
	bond_and_bridge_by_hand
	add_guests
	start_listener vmbr0 $group 5000
	on_bridge=$listener
	NETNS=card2 start_listener tenant $group 5000
	remember_hypervisor
	configure_another_size

	mark_log
	mcgtool apply --force >"$scratch/said" 2>&1 &
	apply=$!
	wait_for eval "[ -e $journal ] || [ ! -d /proc/$apply ]"
	kill -HUP $apply || true
	wait $apply || fail "apply exited $?:"$'\n'"$(<"$scratch/said")"
	expect_contains "$(<"$scratch/said")" "tenant in card2 with 10.0.10.3/24"
	expect_contains "$(<"$scratch/said")" "feed.py[$listener]"
	expect_lacks "$(<"$scratch/said")" "feed.py[$on_bridge]"
	expect_new_size
	expect_hypervisor_as_before
	expect_eq "the order of the VF's address and its start" \
		"$(kernel_log | grep -oE "default mac on vf 0|${pci[2]}: Detected virtual function" | xargs)" \
		"default mac on vf 0 ${pci[2]}: Detected virtual function"
}

run_cases a_hypervisor_keeps_its_network
