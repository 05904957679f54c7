#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# VFs that ask for too much, or send whatever they like.
# guest: --cpus 1 --card vfs=2
# seconds: 1300

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# However many joins a cap has refused, the other VF and the host still get their records.
a_vfs_capped_joins_are_bounded() {
	load_functions 2 mcg_vf_groups=1
	reserve_qps 2 1
	reserve_qps 3 1
	ON=2 drive attach eth qpn="${qpn[2]}" groups=67000
	expect_eq "the answer past the bound" "$error" ENOMEM
	expect_between "deaf joins" "$(word deaf "$(table_summary)")" 1024 $((1024 + 65536))
	ON=3 expect_drive attach eth qpn="${qpn[3]}" groups=1024
}

unicast_entries() {
	card_groups | awk '$3 == 1 && substr($2, 15, 2) == "02"' | wc -l
}

# hostile_vfs CACHE GROUPS: two VFs send whatever they like while commands fail, and are reset in turn
# under that load. Their unicast addresses may use up the host's reserve, unless GROUPS limits them.
hostile_vfs() {
	local round victim joined
	card_set hash=3
	load_functions 2 log_mcg_size=8 log_num_mcg=8 mcg_cache="$1" mcg_vf_groups="$2"
	reserve_qps 0 8
	for ((round = 0; round < ${ROUNDS:-5}; round++)); do
		reserve_qps 2 64
		reserve_qps 3 64
		cx3ctl 0 set fail_every=WRITE_MCG:17,fail_every=READ_MCG:101,fail_every=MGID_HASH:31
		ON=2 drive garbage commands seed=$round count=2000 qpn="${qpn[2]}" qps=64
		ON=3 drive garbage commands seed=$((round + 100)) count=2000 qpn="${qpn[3]}" qps=64
		cx3ctl 0 set fail_every=WRITE_MCG:0,fail_every=READ_MCG:0,fail_every=MGID_HASH:0
		expect_consistent
		drive attach ib group=500 groups=8 qpn="${qpn[0]}"
		joined=$succeeded
		if [ "$joined" != 8 ]; then
			expect_eq "the limit under which the host was refused" "$2" 0
			expect_eq "the host's error" "$error" ENOMEM
			expect_words "$(table_summary)" overflow_used=128
			expect_between "the VFs' unicast addresses" "$(unicast_entries)" $((16 - joined)) 131
		fi
		for victim in 2 3; do
			kill_function_under_load $victim $round
		done
		[ "$joined" = 0 ] || expect_drive detach ib group=500 groups="$joined" qpn="${qpn[0]}"
		expect_eq "what is left" "$(card_groups)$(waiting_joins)$(port_state default_multicast)" none
		expect_holdings "0/0 0/0 0/0"
	done
	table_summary | grep -oE '(attaches|refused_[a-z_]*)=[0-9]+' | xargs >&3
}

exec 3>&2
run_cases "hostile_vfs "{0,1}" "{0,60} a_vfs_capped_joins_are_bounded
