#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A virtual machine that has a VF is killed. interop/virtual_machine.sh has the longer cases.
# guest: --cpus 1 --card vfs=8 --card ''
# seconds: 50

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"
# shellcheck source=selftests/lib/virtual_machine.sh
. "$lib_dir/virtual_machine.sh"

the_host_keeps_its_traffic_and_nothing_of_the_guests() {
	load_host b0
	kill_vm_in_a_stream_of_joins
}

run_cases the_host_keeps_its_traffic_and_nothing_of_the_guests
