#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# How long a new guest waits for "mcgtool bridge", beside one whose address is added by hand.
[ -d /run/guest ] || exec selftests/vm/run --kernel "${KERNEL:-6.1}" --card vfs=2 --card '' --timeout 3000 -- "$0"
# shellcheck source=selftests/lib/all.sh
. selftests/lib/all.sh
# shellcheck source=selftests/lib/hypervisor.sh
. "$lib_dir/hypervisor.sh"
# shellcheck source=selftests/lib/bridge.sh
. "$lib_dir/bridge.sh"

measure() {
	ip link add near up master vmbr0 type veth peer far
	sysctl -q net.ipv6.conf.{near,far}.disable_ipv6=1
	ip link set far up
	bridge vlan add dev near vid 10 pvid untagged
	python3 -BS selftests/bench/bridge.py fixed
	start_service
	wait_for grep -q "FLOCK .* $service " /proc/locks
	python3 -BS selftests/bench/bridge.py service
}

for_all_cases a_bridged_host
measure
