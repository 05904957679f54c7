#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The completion script and the manual keep up with the program, and its layers are kept.

# shellcheck source=selftests/lib/ktap.sh
. "$(dirname "$0")/../lib/ktap.sh"
# shellcheck source=selftests/lib/operator.sh
. "$(dirname "$0")/../lib/operator.sh"
cd "$(dirname "$0")/../.." || exit

begin_case() {
	PATH=$PWD/build:$PATH
}

# expect_completion LINE OFFERS
expect_completion() {
	local COMP_LINE=$1 COMP_POINT=${#1} asked=
	# shellcheck disable=SC2317 # the script calls it
	compopt() { asked="($2)"; }
	_mcgtool mcgtool "${1##*[ =:]}"
	expect_eq "$1" "${COMPREPLY[*]}$asked" "$2"
}

bash_completes() {
	# shellcheck source=user/mcgtool/completion.bash
	. user/mcgtool/completion.bash
	expect_completion "mcgtool -j do" doctor
	expect_completion "mcgtool config " "show set unset"
	expect_completion "mcgtool plan --s" --shrink
	expect_completion "mcgtool plan --qps " ""
	expect_completion "mcgtool config set log_mc" "log_mcg_size=(nospace)"
	expect_completion "mcgtool config set log_mcg_size=9 --d" --dry-run
	expect_completion "mcgtool config show --root=/m" "(dirnames)"
	expect_completion "mcgtool doctor /var/l" "(default)"
}

every_option_is_in_a_man_page() {
	local command option page
	for command in $(mcgtool --complete | grep -v ^-); do
		page=$(<"Documentation/man/mcgtool-$command.rst")
		expect_contains "$(<Documentation/man/mcgtool.rst)" "mcgtool-$command"
		for option in $(options_of "$command"); do
			[[ $page =~ "$option"[^a-z-] ]] || fail "mcgtool-$command.rst lacks $option"
		done
	done
	expect_eq "the last command" "$command" bench
	expect_contains "$(options_of bench)" --listen
}

every_finding_is_in_the_manual() {
	local part
	for part in user/diagnose/catalogue/*.inc; do
		part=$(basename "$part" .inc)
		[ "$part" = all ] || grep -qx ".. findings:: $part" Documentation/troubleshooting.rst ||
			fail "troubleshooting.rst lacks the table $part"
	done
	[ -n "$part" ]
}

every_sysfs_file_and_parameter_has_an_abi_entry() {
	local name
	# shellcheck disable=SC2013 # each is one word
	for name in $(grep -ohP '&dev_attr_\K\w+(?=\.attr)|^module_param_\w+\(\K\w+' kernel/*.c kernel/*/*.c); do
		grep -qxP "What:\t\t/sys/.*/$name" Documentation/ABI/*/* || fail "Documentation/ABI lacks $name"
	done
	[ -n "$name" ]
}

the_emulators_help_has_every_setting_and_request() {
	local help name count=0
	help=$(cx3emu --help)
	# shellcheck disable=SC2013 # each is one word
	for name in $(grep -ohP 'key == "\K\w+|^    \{"\K[a-z-]+' user/cx3emu/transport/{settings_text,control}.cpp); do
		grep -qE "^  (.*, )?${name}[= ]" <<<"$help" || fail "cx3emu --help lacks $name"
		count=$((count + 1))
	done
	expect_between "settings and requests" $count 30 100
}

a_wrong_include_fails_the_lint() {
	mkdir -p "$scratch"/user/{host,mcg,mcgtool/{a,b}}
	echo '#include "host/a.hpp"' >"$scratch/user/mcg/a.cpp"
	echo '#include "mcgtool/a/a.hpp"' >"$scratch/user/mcgtool/b/b.hpp"
	selftests/check-includes "$scratch"
	echo '#include "mcg/a.hpp"' >"$scratch/user/host/a.hpp"
	run selftests/check-includes "$scratch"
	expect_status 1
	expect_contains "$err" "user/host/a.hpp must not include mcg/a.hpp"
	rm "$scratch/user/host/a.hpp"
	echo '#include "mcgtool/b/b.hpp"' >"$scratch/user/mcgtool/a/a.cpp"
	run selftests/check-includes "$scratch"
	expect_contains "$err" "these include each other: user/mcgtool/"
}

run_cases bash_completes every_option_is_in_a_man_page every_finding_is_in_the_manual \
	every_sysfs_file_and_parameter_has_an_abi_entry the_emulators_help_has_every_setting_and_request \
	a_wrong_include_fails_the_lint
