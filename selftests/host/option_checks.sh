#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Before it installs the module, mlx4-mcg-dkms finds the options that would stop it loading.

# shellcheck source=selftests/lib/ktap.sh
. "$(dirname "$0")/../lib/ktap.sh"
cd "$(dirname "$0")/../.." || exit

module=build/$(<"build/cache/linux-${KERNEL:-6.1}/release")/mlx4_core.ko

# refused_of LINE...
refused_of() {
	printf '%s\n' "$@" >"$scratch/test.conf"
	kernel/scripts/refused-options "$module" --config "$scratch/test.conf" | xargs
}

what_the_module_takes_passes() {
	expect_eq refused "$(refused_of 'options mlx4_core log_num_mcg=17 log_num_mcg=010 log_mcg_size=0xb' \
		'options mlx4_core log_mcg_size="8" mcg_cache mcg_cache=off mcg_unknown=x num_vfs=4,4,0 *' \
		'options mlx4_core mcg_per_card=0000:01:00.0/log_mcg_size=99,anything' \
		'# options mlx4_core log_num_mcg=20' 'options mlx4_en log_num_mcg=20')" ""
}

what_it_refuses_is_named() {
	local bad=(log_num_mcg={20,7,08,-13,,1+12} log-num-mcg=18 log_mcg_size{=12,} mcg_cache=2
		mcg_per_card{,="$(printf %01025d 0)"})
	expect_eq refused "$(refused_of "options mlx4-core debug_level=1 ${bad[*]}")" "${bad[*]}"
}

run_cases what_the_module_takes_passes what_it_refuses_is_named
