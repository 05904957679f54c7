#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# promises.sh TREE: what users of the release in that tree rely on still holds. Its mcgtool is the
# reference, and never something that has to go on working.

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

release=$(realpath "$1")
released=$release/build/mcgtool

# expect_no_less ARGUMENT...: the same exit status, and each key with the same type of value.
expect_no_less() {
	local old_status=0
	"$released" -j "$@" >"$scratch/old" 2>/dev/null || old_status=$?
	run mcgtool -j "$@"
	expect_status $old_status
	expect_eq "the keys that '$*' has lost" "$(jq -c --slurpfile old "$scratch/old" '
		def shapes: [paths(. != null) as $at | [($at | map(strings) | join(".")), (getpath($at) | type)]] | unique;
		($old[0] | shapes) as $was | if $was == [] then "no output" else $was - shapes end' <<<"$out")" "[]"
}

each_documented_option_is_taken() {
	local page command option offered
	for page in "$release"/Documentation/man/mcgtool-*.rst; do
		command=$(basename "$page" .rst)
		command=${command#mcgtool-}
		offered=$(options_of "$command")
		# shellcheck disable=SC2013 # each is one word
		for option in $(grep -oP '^(\*\*)?\K--[a-z-]+' "$page"); do
			grep -qx -e "$option" <<<"$offered" || fail "mcgtool $command has lost $option"
		done
	done
	[ -n "$option" ]
}

the_reports_keep_their_keys() {
	load_driver log_mcg_size=8 log_num_mcg=8
	hold 239.0.0.2 28
	expect_no_less show
	expect_no_less groups
	expect_no_less plan --qps 300 --groups 8000
	expect_no_less apply
	expect_no_less attach "${dev[0]}"
	expect_no_less attach "${dev[0]}" --group 239.0.0.2 --qps 40 --force
	expect_no_less doctor
	expect_no_less stress "${dev[0]}" --duration 1
	expect_no_less scale "${dev[0]}" --endpoints 4
	expect_no_less bench send "${dev[0]}" --iterations 10
	expect_no_less plan --qps many
	expect_no_less show no-such-device
	expect_eq "metrics that are gone" "$("$released" show --prometheus | grep '^# TYPE' |
		grep -vxFf <(mcgtool show --prometheus) || true)" ""
}

# its_file_opens_whole VERSION: version 1 has only sizes for all cards.
its_file_opens_whole() {
	may_configure
	load_driver
	"$released" config set log_mcg_size=9 log_num_mcg=14 mcg_cache=1
	[ "$1" = 1 ] || "$released" config set "${dev[0]}" log_mcg_size=10
	load_driver
	expect_eq "the table" "$(mcg_file mcg_entry_size) $(mcg_file num_entries)" "$((256 << $1)) 16384"
	expect_no_less config show
	expect_json .options "$(jq -c .options "$scratch/old")"
}

run_cases each_documented_option_is_taken the_reports_keep_their_keys "its_file_opens_whole "{1,2}
