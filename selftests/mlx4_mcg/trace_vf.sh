#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mcgtool trace, for a socket on a VF that this host drives.
# guest: --cpus 1 --card vfs=2 --card ''
# kernels: any
# seconds: 20

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

a_vf_is_at_its_cap() {
	start_vf_network B0 mcg_vf_groups=4
	start_feed $group/5000
	NETNS=card3 start_listener "${netdev[3]}" $group 5000 before=3
	await_mlx4_en
	expect_mended deaf-group table
	expect_contains "$out" "up, VF 1"
	run mcgtool -j groups "${dev[0]}" --group $group
	expect_fields vf=1 netns=card3 interface="${netdev[3]}"
}

run_cases a_vf_is_at_its_cap
