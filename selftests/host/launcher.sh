#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The launcher's verdict can be trusted, and it leaves nothing behind.

# shellcheck source=selftests/lib/ktap.sh
. "$(dirname "$0")/../lib/ktap.sh"
cd "$(dirname "$0")/../.." || exit

guest=(selftests/vm/run --kernel "${KERNEL:-6.1}")

relays_the_command() {
	# shellcheck disable=SC2016 # the guest must get these as they are
	local awkward='a  b'\''"$(false)`false`' script='cat; echo "$1"; pwd; echo said >/dev/stderr
		ls /sys/class/net; grep -c mlx4 /proc/modules; touch written-by-guest; sleep 600 & exit 7'
	run "${guest[@]}" -- sh -c "$script" - "$awkward" <<<input
	expect_status 7
	expect_eq "standard output" "$out" "input"$'\n'"$awkward"$'\n'"$(pwd -P)"$'\nlo\n0'
	expect_eq "standard error" "$err" said
	[ ! -e written-by-guest ] || fail "the guest wrote to the host"
}

a_warning_fails_the_run() {
	# Writing the taint is the only way to a WARN that a stock kernel offers.
	run "${guest[@]}" -- sh -c 'echo 512 >/proc/sys/kernel/tainted'
	expect_status 125
	expect_contains "$err" "the guest's kernel reported a fault"
	expect_contains "$err" "--- kernel log"
}

only_a_failed_case_shows_the_kernel_log() {
	# shellcheck disable=SC2016 # for the guest's shell
	run "${guest[@]}" -- bash -c '. selftests/lib/all.sh
		ends_with() { echo "before $1" >/dev/kmsg; defer eval "echo cleaned up >/dev/kmsg"; "$1"; }
		run_cases "ends_with false" "ends_with true"'
	expect_status 1
	expect_contains "$out" $'] before false\nnot ok 1 ends_with false\nok 2 '
}

a_crash_fails_the_run() {
	run "${guest[@]}" -- sh -c 'echo c >/proc/sysrq-trigger'
	expect_status 125
	expect_contains "$err" "the guest ended without a verdict"
	expect_contains "$err" "Kernel panic"
}

a_timeout_fails_the_run() {
	run "${guest[@]}" --timeout 1 -- sleep 600
	expect_status 125
	expect_contains "$err" "timed out after 1 s"
}

a_bad_card_is_named() {
	run "${guest[@]}" --card no_such_key=1 -- true
	expect_status 125
	expect_contains "$err" no_such_key
}

drives_a_guest_on_a_vf_and_fails_with_it() {
	# shellcheck disable=SC2016 # the guests must get these as they are
	local awkward='a  b'\''"$(false)'$'\n*' script='vf-guest start vm 0 0; echo $?
		modprobe mlx4_core num_vfs=1 && vf-guest start vm 0 0
		vf-guest start other 0 0; vf-guest run other true; vf-guest dance; echo $?
		vf-guest run vm sh -c "echo \"\$0\"; echo said >&2; exit 7" "$1"; echo $?
		vf-guest run vm sh -c "echo c >/proc/sysrq-trigger"; echo $?'
	run "${guest[@]}" --driver stock --card vfs=1,port_type=eth -- sh -c "$script" - "$awkward"
	expect_status 125
	expect_eq "standard output" "$out" $'125\n2\n'"$awkward"$'\n7\n125'
	for said in "VF 0 of card 0 is not enabled" "already belongs to a guest" "no guest 'other'" $'\nsaid\n' \
		"in the guest 'vm' on a VF: the guest ended without a verdict" "Kernel panic"; do
		expect_contains "$err" "$said"
	done
}

has_two_children() {
	read -ra children <"/proc/$1/task/$1/children" || true
	[ ${#children[@]} = 2 ]
}

has_ended() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

a_killed_launcher_leaves_nothing() {
	spawn "${guest[@]}" -- sleep 600
	wait_for has_two_children "$spawned"
	kill -KILL "$spawned"
	wait_for has_ended "${children[0]}"
	wait_for has_ended "${children[1]}"
}

run_cases relays_the_command a_warning_fails_the_run only_a_failed_case_shows_the_kernel_log a_crash_fails_the_run \
	a_timeout_fails_the_run a_bad_card_is_named drives_a_guest_on_a_vf_and_fails_with_it \
	a_killed_launcher_leaves_nothing
