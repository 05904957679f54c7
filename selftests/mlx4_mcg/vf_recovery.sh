#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A VF (2) whose restart or reset has failed, where the stock driver stops the kernel.
# The AER thread has real-time priority and spins while a VF waits for its host, so it needs two CPUs.
# guest: --cpus 2 --card vfs=2 --card ''
# seconds: 100

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

a_vf_that_failed_to_restart_is_recovered() {
	load_functions 1
	card_set fail_cmd=SW2HW_EQ:1
	run devlink dev reload "pci/${pci[2]}"
	expect_status 1
	expect_eq "failed commands" "$(card_counter failed.SW2HW_EQ)" 1

	cx3ctl 0 pci-error nonfatal
	PATIENCE=300 wait_for logged "AER: device recovery"
	expect_contains "$(kernel_log)" "${pci[2]}: mlx4_pci_err_detected was called"
	expect_contains "$(kernel_log)" "device recovery successful"
	reserve_qps 2 1
	ON=2 expect_drive attach ib qpn="${qpn[2]}"
	expect_eq members "$(card_members)" "1:${qpn[2]}"
}

# After a reset that its driver knows nothing of, the host answers the VF's next command by telling
# it to reset itself. Where that gets no answer, the stock driver stops the kernel.
a_vf_whose_reset_fails_is_cut_off() {
	local driver=/sys/bus/pci/drivers/mlx4_core
	load_functions 1
	card_set ignore_vf_reset=1
	reset_function 2
	echo "${pci[2]}" >$driver/unbind
	expect_contains "$(kernel_log)" "${pci[2]}: The VF's reset failed"

	cx3ctl 0 set ignore_vf_reset=0
	reset_function 2
	echo "${pci[2]}" >$driver/bind
	reserve_qps 2 1
	ON=2 expect_drive attach ib qpn="${qpn[2]}"
	expect_eq members "$(card_members)" "1:${qpn[2]}"
}

run_cases a_vf_that_failed_to_restart_is_recovered a_vf_whose_reset_fails_is_cut_off
