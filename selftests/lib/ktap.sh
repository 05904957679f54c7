# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Runs shell functions as KTAP cases. 6.1's kselftest has no helpers for this.

KSFT_FAIL=1
KSFT_SKIP=4

# The mark fails the case also from inside $(...), whose status is usually lost.
fail() {
	echo "$*" >&2
	[ -z "${failure_mark:-}" ] || : >"$failure_mark"
	exit $KSFT_FAIL
}

skip() {
	echo "$*" >"$scratch/skip"
	exit $KSFT_SKIP
}

# defer COMMAND...: runs when the case ends, however it ends; last in, first out.
defer() {
	deferred="${*@Q}; $deferred"
}

# run COMMAND...: keeps $status, $out and $err for the expect_ functions.
run() {
	ran=$*
	status=0
	"$@" >"$scratch/out" 2>"$scratch/err" || status=$?
	out=$(<"$scratch/out")
	err=$(<"$scratch/err")
}

# spawn COMMAND...: runs in the background as $spawned until the case ends.
spawn() {
	"$@" &
	spawned=$!
	defer stop "$spawned"
}

stop() {
	kill "$1" 2>/dev/null || true
	wait "$1" 2>/dev/null || true
}

# wait_for COMMAND...: retries for a minute, or for $PATIENCE seconds.
wait_for() {
	local deadline=$((SECONDS + ${PATIENCE:-60})) tenths=2
	until "$@"; do
		[ $SECONDS -lt $deadline ] || fail "gave up waiting for: $*"
		# Ever less often, since in a guest the asking slows what is waited for.
		sleep $((tenths / 10)).$((tenths % 10))
		tenths=$((tenths + 1))
	done
}

expect_status() {
	[ "$status" = "$1" ] || fail "'$ran' exited $status, not $1:"$'\n'"$out"$'\n'"$err"
}

# expect_eq WHAT ACTUAL EXPECTED
expect_eq() {
	[ "$2" = "$3" ] || fail "$1: got '$2', expected '$3'"
}

# expect_between WHAT ACTUAL LOW HIGH
expect_between() {
	if ! [[ $2 =~ ^-?[0-9]+$ ]] || [ "$2" -lt "$3" ] || [ "$2" -gt "$4" ]; then
		fail "$1: got '$2', expected $3 to $4"
	fi
}

# expect_contains TEXT PART
expect_contains() {
	[[ $1 == *"$2"* ]] || fail "no '$2' in:"$'\n'"$1"
}

# An empty text lacks everything, so it proves nothing.
expect_lacks() {
	[ -n "$1" ] || fail "no text in which to miss '$2'"
	[[ $1 != *"$2"* ]] || fail "unexpected '$2' in:"$'\n'"$1"
}

# json FILTER: of the last run's output. jq starts slowly in a guest, so ask for arrays.
json() {
	jq -cr "$1" <<<"$out"
}

# expect_json FILTER EXPECTED
expect_json() {
	local actual
	actual=$(json "$1") || true
	[ "$actual" = "$2" ] || fail "'$ran': $1 is '$actual', expected '$2', in:"$'\n'"$out"
}

# A library may replace this, to prepare each case.
begin_case() {
	:
}

# And this, to add to the output of a case that has failed. What the case deferred has not run yet.
explain_failure() {
	:
}

# end_case STATUS
# shellcheck disable=SC2031 # it runs in the case's shell
end_case() {
	set +e
	trap - ERR
	[[ $1 == 0 || $1 == "$KSFT_SKIP" ]] || explain_failure
	eval "$deferred"
}

# shellcheck disable=SC2030 # a case has its own list
run_case() (
	deferred='' failure_mark=$scratch/failed.$BASHPID
	trap 'end_case $?' EXIT
	trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2; exit $KSFT_FAIL' ERR
	set -eE
	begin_case
	"$@"
	[ ! -e "$failure_mark" ] || exit $KSFT_FAIL
)

# for_all_cases COMMAND...: runs once, for the cases that follow. What it defers waits for the next
# such command, or for the script's end.
# shellcheck disable=SC2031 # a case has its own list
for_all_cases() {
	eval "${deferred:-}" >&2
	scratch=$(mktemp -d) deferred=
	trap 'set +e; eval "$deferred"' EXIT
	defer rm -rf "$scratch"
	set -e
	begin_case
	"$@" >&2 </dev/null
	set +e
}

# run_cases 'FUNCTION [ARG...]'...: each in a subshell, where any failing command fails it.
# $scratch is an empty directory. CASES=REGEX runs only the matching ones; LIST_CASES=1 only names them.
# 'given FUNCTION [ARG...]' among them is for_all_cases, for those up to the next.
run_cases() {
	local cases=() name words number=0 verdict failed=0 skipped=0 started line given=
	for name; do
		if [[ $name == "given "* ]]; then
			given=", $name"
		elif [[ $name$given =~ ${CASES:-.} ]]; then
			cases+=("$name$given")
		fi
	done
	[ -z "${LIST_CASES:-}" ] || { printf '%s\n' "${cases[@]}"; return; }
	echo "KTAP version 1"
	echo "1..${#cases[@]}"
	given=
	for name in "${cases[@]}"; do
		if [[ $name == *", given "* && ${name#*, given } != "$given" ]]; then
			given=${name#*, given }
			read -ra words <<<"$given"
			for_all_cases "${words[@]}"
		fi
		number=$((number + 1))
		started=$SECONDS
		scratch=$(mktemp -d)
		read -ra words <<<"${name%, given *}"
		run_case "${words[@]}" >"$scratch/log" 2>&1 </dev/null
		verdict=$?
		if [ $verdict = 0 ]; then
			echo "ok $number $name # $((SECONDS - started)) s"
		elif [ $verdict = $KSFT_SKIP ] && [ -e "$scratch/skip" ]; then
			echo "ok $number $name # SKIP $(<"$scratch/skip")"
			skipped=$((skipped + 1))
		else
			while IFS= read -r line; do echo "# $line"; done <"$scratch/log"
			echo "not ok $number $name"
			failed=1
		fi
		rm -rf "$scratch"
		[[ $failed == 0 || -z ${cases_are_chained:-} ]] || { echo "Bail out! The rest build on that case."; break; }
	done
	[ $failed = 0 ] || return $KSFT_FAIL
	[ $skipped -lt $number ] || [ $number = 0 ] || return $KSFT_SKIP
}
