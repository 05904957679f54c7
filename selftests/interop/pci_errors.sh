#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# PCI error recovery through the kernel's AER driver, and the card's own fatal error under VFs.
# The AER thread has real-time priority and spins while a VF waits for its host, so it needs two CPUs.
# guest: --cpus 2 --card vfs=2 --card ''
# seconds: 180

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

# recover_from fatal|nonfatal
recover_from() {
	mark_log
	cx3ctl 0 pci-error "$1"
	# It waits over a minute for a VF that has begun to restart by itself.
	PATIENCE=300 wait_for logged "AER: device recovery"
	expect_contains "$(kernel_log)" "${pci[0]}: mlx4_pci_resume was called"
	expect_contains "$(kernel_log)" "device recovery successful"
}

a_card_recovers() {
	load_driver "$(size_option 9)"
	recover_from "$1"
	wait_for have_verbs_devices
	expect_capacity 120
}

# a_host_and_its_vfs_recover VF...
a_host_and_its_vfs_recover() {
	load_with_vfs eth $#,0,0 $#,0,0
	recover_from nonfatal
	wait_for have_vfs $#
	connect 0 "$@"
	expect_full_mesh 0 "$@"
}

vfs_follow_their_host_through_a_crash() {
	load_with_vfs eth 2,0,0 2,0,0
	crash_and_recover
	await_restart 2
	await_restart 3
	wait_for have_vfs 2
	connect 0 2 3
	expect_full_mesh 0 2 3
}

cases=("a_card_recovers "{nonfatal,fatal} "a_host_and_its_vfs_recover 2" vfs_follow_their_host_through_a_crash)
# While the recovery waits for the first VF's restart to fail, the second's may fail too. The stock driver
# then reads that VF's unmapped channel and stops the kernel. vf_recovery.sh forces that state on ours.
on_stock_driver || cases+=("a_host_and_its_vfs_recover 2 3")
run_cases "${cases[@]}"
