#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Sizes from what the host does: plan --observed, the two checks, and the manual's rolling change.
# kernels: any
# seconds: 15

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

the_need_comes_from_peaks_and_refusals() {
	local started=$EPOCHSECONDS
	core_only log_mcg_size=8
	taints_driver
	expect_drive attach ib group=2 groups=40
	expect_drive detach ib group=2 groups=40
	expect_drive attach ib group=1 qps=40
	expect_tool 0 plan --observed --check
	expect_json '[.need[], .log_mcg_size]' '[50,50,8]'

	expect_drive attach ib group=1 qpn=500 qps=17 succeeded=16 error=ENOMEM
	expect_drive detach ib group=1 qps=40
	expect_tool 1 plan --observed --check
	expect_json "[(.observed[] | .qps, .groups, .refusals, (.since[:19] + \"Z\" | fromdate >= $started)),
		.need.qps, .log_mcg_size, .need_in_force]" '[57,40,1,true,72,9,false]'
}

a_size_that_the_present_use_does_not_fit() {
	local warning="now has a group of 100 QPs, and log_mcg_size=8 holds 56."
	may_configure
	core_only
	taints_driver
	expect_drive attach ib qps=100
	run mcgtool plan --qps 10 --shrink
	expect_said "$warning"
	run mcgtool config set log_mcg_size=8
	expect_status 0
	expect_said "$warning"
	run mcgtool apply --force
	expect_status 2
	expect_said "$warning Not even --force"

	expect_drive detach ib qps=50
	expect_tool 1 apply --check
	expect_eq "QPs in a group" "$(mcg_file num_qp_per_mcg)" 248
	expect_tool 0 apply --force
	expect_eq "QPs in a group" "$(mcg_file num_qp_per_mcg)" 56
}

# Every host is this one, but for one that cannot be reached.
the_manuals_rolling_change() {
	may_configure
	core_only
	taints_driver
	sed -n '/^    #!\/bin\/sh/,/^    done/s/^    //p' "$MCG_BUILD/../Documentation/tuning.rst" >"$scratch/roll"
	cat >"$scratch/ssh" <<-'END'
		#!/bin/sh
		[ "$1" != lost ] && exec sh -c "$2"
	END
	chmod +x "$scratch"/{roll,ssh}
	PATH=$scratch:$PATH run "$scratch/roll" first second lost last
	expect_status 1
	expect_eq "hosts" "$(grep -E '^[a-z]+: ' <<<"$out" | xargs)" "first: changed second: nothing to do"
	expect_eq "QPs in a group" "$(mcg_file num_qp_per_mcg)" 504
}

run_cases the_need_comes_from_peaks_and_refusals a_size_that_the_present_use_does_not_fit \
	the_manuals_rolling_change
