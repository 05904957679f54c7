# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # shared with the other files of all.sh
# For the tests of show, groups, monitor, plan, config and doctor.

settings_file=/etc/modprobe.d/mlx4-mcg.conf

# hold ADDRESS QPS [CARD]: $holder keeps that many QPs in the group until the case ends.
hold() {
	spawn mcgtool attach "${dev[${3:-0}]}" --group "$1" --qps "$2" --force --hold 600 >"$scratch/$1" 2>&1
	holder=$spawned
	wait_for holds_text "$scratch/$1" holding
}

# expect_findings STATUS IDS: of the live host, without what is mere information.
expect_findings() {
	local line ids=()
	run mcgtool doctor
	while read -r line; do
		[[ ! $line =~ ^(error|warning):\ ([a-z-]+) ]] || ids+=("${BASH_REMATCH[2]}")
	done <<<"$out"
	expect_eq "findings in"$'\n'"$out"$'\n' "${ids[*]}" "$2"
	expect_status "$1"
}

# Lets the case run "mcgtool config set".
may_configure() {
	need_guest
	defer rm -f $settings_file
}

# Those that the last run ended with, one after another as a person would, whatever fails.
run_printed_commands() {
	local commands
	commands=$(grep -E '^  (mcgtool|modprobe) ' <<<"$out") || fail "no command in:"$'\n'"$out"
	run sh -c "$commands"
}

# expect_said PART: in the last run's output, however that was wrapped.
expect_said() {
	expect_contains "$(tr -s ' \n' ' ' <<<"$out $err")" "$1"
}

# Through a descriptor, since nobody may be unable to reach the build directory.
mcgtool_as_nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups /proc/self/fd/3 "$@" 3<"$(command -v mcgtool)"
}

# run_printed_fix [PROGRAM]: the first command, or that program's, that the last doctor's fix quotes.
# shellcheck disable=SC2120 # the program is optional
run_printed_fix() {
	local before="[^']*"
	[ $# = 0 ] || before=".*"
	[[ $(tr -s ' \n' ' ' <<<"$out") =~ \ fix\ $before\'("${1:-}"[^\']+)\' ]] || fail "no command in:"$'\n'"$out"
	sh -c "${BASH_REMATCH[1]}" >/dev/null
}

# promtool is slow to start in a guest, so the_alerts_agree judges all of a script's metrics at once.
keep_scrapes() {
	scrapes=$scratch/scrapes
}

# expect_verdict "SEVERITY ID": doctor's only problem, or "" for none. Leaves doctor's words in $out.
expect_verdict() {
	local state=0 alerts=
	case $1 in
	warning*) state=1 alerts="{labels: '{severity=\"warning\",id=\"${1#* }\"}', value: 1}" ;;
	error*) state=2 alerts="{labels: '{severity=\"critical\",id=\"${1#* }\"}', value: 1}" ;;
	esac
	run mcgtool show --nagios
	expect_contains "$out" "${1#* }"
	expect_status $state
	run mcgtool show --prometheus
	cat >>"$scrapes" <<-EOF
		- {interval: 1m, input_series: [$(sed -nE "s/^(mlx4_mcg_.*) (.*)/{series: '\1', values: \2x6},/p" <<<"$out" | tr -d '\n')],
		   promql_expr_test: [{expr: 'group by (severity, id) (ALERTS{alertstate="firing"})', eval_time: 6m, exp_samples: [$alerts]}]}
	EOF
	expect_findings $((state != 0)) "${1#* }"
	expect_contains "$out" "${1/ /: }"
}

the_alerts_agree() {
	local build
	need_guest
	build=$(dirname "$(command -v mcgtool)")
	printf 'rule_files: [%s]\ntests:\n%s\n' "$build/../user/monitoring/alerts.yml" "$(<"$scrapes")" >"$scratch/test.yml"
	"$build/cache/promtool" test rules "$scratch/test.yml"
}

# options_of COMMAND: a line for each long option of it and of its sub-commands, but the common ones.
options_of() {
	local word
	for word in $(mcgtool --complete "$@"); do
		if [[ $word == --* ]]; then
			[[ $word =~ ^--(json|pretty|version|help)$ ]] || echo "$word"
		elif [[ $(mcgtool "$@" -h) == *Commands:*$'\n'"  $word "* ]]; then
			options_of "$@" "$word"
		fi
	done
}
