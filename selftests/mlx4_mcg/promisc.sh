#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Promiscuous QPs against a model, with colliding hashes and failing commands.
# seconds: 45

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# What the card must hold: each group's joined QPs and its port's listeners.
model_members() {
	local group qpn members joiners groups=()
	for group in 1 2 3 4 5 6; do
		members='' joiners=''
		for qpn in 100 101 102; do
			joiners+=${joined[$group,$qpn]:-}
			[ -z "${joined[$group,$qpn]:-}${listens[$((group % 2 + 1)),$qpn]:-}" ] || members+=,$qpn
		done
		[ -z "$joiners" ] || groups+=("$group:${members#,}")
	done
	echo "${groups[*]}"
}

# Sets a key of the model if the driver reports success.
step() {
	local -n model=$1
	local key=$2 add=$3 remove=$4
	shift 4
	if [ -z "${model[$key]:-}" ]; then
		drive "$add" "$@"
		[ "$error" != none ] || model["$key"]=1
		[ "$error" = none ] || [ "$add" != promisc_add ] || finish_removal "$@"
	else
		drive "$remove" "$@"
		[ "$error" = none ] || [ "$remove" != promisc_remove ] || finish_removal "$@"
		[ "$error" != none ] || model["$key"]=
	fi
}

# A removal that the card failed is finished by asking again.
finish_removal() {
	local tries
	for ((tries = 0; tries < 50; tries++)); do
		drive promisc_remove "$@"
		[ "$error" != none ] || return 0
	done
	fail "promisc_remove $* never succeeded"
}

follows_the_model() {
	local -A joined listens
	local turn group port qpn
	card_set hash=2
	core_only mcg_cache="$1"
	[ "$2" = healthy ] || cx3ctl 0 set fail_every=WRITE_MCG:7,fail_every=READ_MCG:23
	RANDOM=7
	for ((turn = 1; turn <= 600; turn++)); do
		group=$((RANDOM % 6 + 1)) qpn=$((RANDOM % 3 + 100))
		port=$((group % 2 + 1))
		if [ $((RANDOM % 4)) = 0 ]; then
			step listens "$port,$qpn" promisc_add promisc_remove eth port=$port qpn=$qpn
		else
			step joined "$group,$qpn" attach detach eth port=$port group=$group qpn=$qpn
		fi
		[ $((turn % 75)) != 0 ] || expect_eq "after $turn steps" "$(card_members)" "$(model_members)"
	done
	cx3ctl 0 set fail_every=WRITE_MCG:0,fail_every=READ_MCG:0
	expect_consistent
}

kinds_stay_apart() {
	core_only
	expect_drive attach eth group=1
	expect_drive attach unicast group=2
	expect_drive attach ib group=3
	expect_drive promisc_add unicast qpn=200
	expect_drive promisc_add eth qpn=201
	expect_eq members "$(card_members)" "1:100,201 2:100,200 3:100"
	expect_drive promisc_add eth port=3 qpn=202 succeeded=0 error=EINVAL
	expect_drive attach eth port=3 group=4 succeeded=0 error=EINVAL
	expect_drive promisc_remove eth qpn=999
}

a_join_displaces_a_listener() {
	local qpn
	core_only log_mcg_size=8
	for qpn in {200..255}; do
		expect_drive promisc_add eth qpn="$qpn"
	done
	expect_drive promisc_add eth qpn=256 succeeded=0 error=ENOMEM
	expect_drive attach eth group=1 qps=56
	expect_eq "the entry" "$(card_members)" "1:$(seq -s, 100 155)"
	expect_drive detach eth group=1 qpn=101 qps=55
	expect_eq "the entry after the leaves" "$(card_members)" "1:100,$(seq -s, 200 254)"
	expect_drive promisc_remove eth qpn=200
	expect_eq "the entry without a listener" "$(card_members)" "1:100,$(seq -s, 201 255)"
	expect_words "$(table_summary)" refused_group_full=0
}

its_own_groups_cost_no_command() {
	local before
	core_only
	expect_drive attach eth group=0 groups=500
	before=$(table_commands)
	expect_drive promisc_add eth qpn=100
	expect_drive promisc_remove eth qpn=100
	expect_eq commands $(($(table_commands) - before)) 2
	expect_drive detach eth group=0 groups=500
	expect_eq members "$(card_members)" ""
}

run_cases "follows_the_model 0 healthy" "follows_the_model 0 failing" \
	"follows_the_model 1 failing" kinds_stay_apart its_own_groups_cost_no_command \
	a_join_displaces_a_listener
