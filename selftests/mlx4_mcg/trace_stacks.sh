#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mcgtool trace against a real socket, on random stacks of interfaces. [FIRST=SEED] [STACKS=N]
# guest: --cpus 1
# kernels: any
# seconds: 30

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

trace_agrees_with_the_socket() {
	local stacks=${STACKS:-6}
	CARDS=2 load_ethernet
	connect 1
	wait_for find_netdev 0
	modprobe -a bonding 8021q bridge veth macvlan ipvlan nf_tables
	"$lib_dir/random_stacks.py" "${netdev[0]}" card1 "${netdev[1]}" "${FIRST:-1}" "$stacks" | tee "$scratch/trials"
	expect_eq "stacks that were judged" "$(grep -c ' for ' "$scratch/trials")" "$stacks"
}

run_cases trace_agrees_with_the_socket
