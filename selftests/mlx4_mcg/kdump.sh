#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A crash kernel keeps the stock driver's small table.
# guest: --append elfcorehdr=0x1000
# seconds: 5

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

parameters_are_ignored() {
	[[ $(</proc/cmdline) == *elfcorehdr=* ]] || skip "not a crash kernel"
	load_driver log_mcg_size=11 log_num_mcg=16
	expect_shape 1024 256
	expect_contains "$(kernel_log)" "log_mcg_size and log_num_mcg are ignored under kdump"
}

run_cases parameters_are_ignored
