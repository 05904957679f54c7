#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The stock driver's defects. Each case holds on ours, with and without the cache,
# and is then run on the stock driver, where it must fail for its own reason.
# seconds: 70

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# Size 8 on either driver, and one chain for all groups. Cases that pass leave it empty.
prepare() {
	need_emulator
	cx3ctl 0 set hash=collide
	defer cx3ctl 0 defaults
	have_driver log_num_mgm_entry_size=8 ${cache:+"mcg_cache=$cache"}
	if [ -n "$(card_groups)" ]; then
		load_driver log_num_mgm_entry_size=8 ${cache:+"mcg_cache=$cache"}
	fi
}

ethernet_attach_reports_a_full_entry() {
	prepare
	expect_drive attach eth group=1 qps=57 succeeded=56 error=ENOMEM
	expect_drive detach eth group=1 qps=57
}

# attach_failing COMMAND N: group 2 is attached behind group 1 while that command fails.
attach_failing() {
	cx3ctl 0 set "fail_cmd=$1:$2"
	drive attach eth group=2
	cx3ctl 0 defaults
	cx3ctl 0 set hash=collide
}

ethernet_attach_outlasts_a_failed_write() {
	local nth
	prepare
	expect_drive attach eth group=1
	for nth in 1 2; do
		attach_failing WRITE_MCG $nth
		expect_eq "the answer and the members without write $nth" "$error $(card_members)" "none 1:100 2:100"
		expect_drive detach eth group=2
	done
	expect_drive detach eth group=1
	expect_consistent
}

promisc_follows_a_moved_group() {
	prepare
	expect_drive attach eth group=1 groups=3
	expect_drive detach eth group=1
	drive promisc_add eth qpn=200
	expect_eq "promiscuous members" "$(card_members)" "2:100,200 3:100,200"
	expect_drive promisc_remove eth qpn=200
	expect_drive detach eth group=2 groups=2
}

a_failed_attach_leaves_no_link() {
	local failure
	prepare
	expect_drive attach eth group=1
	expect_drive promisc_add eth qpn=200
	for failure in "READ_MCG 3" "WRITE_MCG 3" "READ_MCG 1" "WRITE_MCG 2"; do
		# shellcheck disable=SC2086 # two words
		attach_failing $failure
		[ "$error" != none ] || expect_drive detach eth group=2
		expect_eq "linked after $failure" "$(card_members)" "1:100,200"
	done
	expect_drive promisc_remove eth qpn=200
	expect_drive detach eth group=1
}

a_member_of_a_full_group_attaches_again() {
	prepare
	expect_drive attach ib group=1 qps=56
	expect_drive attach ib group=1 qpn=120
	expect_drive detach ib group=1 qps=56
}

promisc_goes_on_past_a_full_entry() {
	prepare
	expect_drive attach eth group=1 qps=56
	expect_drive attach eth group=2
	expect_drive promisc_add eth qpn=200
	expect_eq "the other group, and the default entry" \
		"$(card_members | cut -d' ' -f2) $(port_state default_multicast)" "2:100,200 200"
	expect_drive promisc_remove eth qpn=200
	expect_drive detach eth group=1 groups=2 qps=56 succeeded=57 error=EINVAL
}

a_link_to_a_freed_entry_is_not_followed() {
	local head freed
	# Only a fresh cache compares every hit with the card.
	[ "${cache:-}" != 1 ] || unload_driver
	prepare
	taints_driver
	expect_drive attach ib group=1 groups=2
	read -r head freed < <(card_groups | sort -n | cut -d' ' -f1 | xargs)
	expect_drive detach ib group=2
	expect_drive link entry index="$head" next="$freed"
	expect_drive attach ib group=2 qpn=101
	expect_eq members "$(card_members)" "1:100 2:101"
	expect_contains "$(kernel_log)" "is corrupt: it has another link"
}

a_count_beyond_the_entry_is_not_believed() {
	local before
	[ "${cache:-}" != 1 ] || unload_driver
	prepare
	taints_driver
	cx3ctl 0 set overstate_count=1
	expect_drive attach ib group=1
	# Unused slots read as QP 0, which stock then takes for a member.
	before=$(card_counter cmd.WRITE_MCG)
	expect_drive attach ib group=1 qpn=0
	expect_eq writes $(($(card_counter cmd.WRITE_MCG) - before)) 1
	expect_eq members "$(card_members)" "1:0,100"
	expect_contains "$(kernel_log)" "is corrupt: more members than slots"
}

refusals_do_not_flood_the_log() {
	# The limit is on each line of the module, and a load starts it afresh.
	unload_driver
	prepare
	mark_log
	expect_drive attach ib group=1 qps=356 succeeded=56 error=ENOMEM
	expect_between "lines for 300 refusals" "$(kernel_log | grep -c 'is full')" 1 40
	expect_drive detach ib group=1 qps=56
}

# with_cache 0|1 CASE
with_cache() {
	cache=$1 "$2"
}

# fails_on_stock CASE COMPLAINT-PATTERN
fails_on_stock() {
	use_stock_driver
	run_case "$1" >"$scratch/stock" 2>&1 &
	! wait $! || fail "$1 passed on the stock driver"
	grep -q "$2" "$scratch/stock" || fail "$1 failed for another reason: $(<"$scratch/stock")"
}

cases=(
	"ethernet_attach_reports_a_full_entry got..succeeded=57"
	"ethernet_attach_outlasts_a_failed_write without.write.1:.got..none.1:100.,"
	"promisc_follows_a_moved_group promiscuous.members:"
	"a_failed_attach_leaves_no_link linked.after.READ_MCG.3"
	"a_member_of_a_full_group_attaches_again got..succeeded=0.error=ENOMEM"
	"promisc_goes_on_past_a_full_entry got..succeeded=0.error=ENOMEM"
	"refusals_do_not_flood_the_log got..300"
	"a_link_to_a_freed_entry_is_not_followed members:.got..1:100.2:100,101"
	"a_count_beyond_the_entry_is_not_believed writes:.got..0"
)
functions=("${cases[@]% *}")
if [ "$(cat /run/guest/driver 2>/dev/null)" = stock ]; then
	run_cases "${functions[@]}"
else
	run_cases "${functions[@]/#/with_cache 0 }" "${functions[@]/#/with_cache 1 }" \
		"${cases[@]/#/fails_on_stock }"
fi
