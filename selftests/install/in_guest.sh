# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the test does in the booted root, which has the packages and no checkout.

# shellcheck source=selftests/lib/ktap.sh
. /ktap.sh
scratch=/run
stock=4.0-0

have_verbs_device() {
	compgen -G '/dev/infiniband/uverbs*' >/dev/null
}

# expect_driver stock|VERSION QPS: that one runs, and holds just that many in a group.
expect_driver() {
	local version=$stock
	[ "$1" = stock ] || version+=.mcg.$1
	expect_eq "the running driver" "$(</sys/module/mlx4_core/version)" "$version"
	wait_for have_verbs_device
	# rdma-core renames the device, and would do so under mcgtool.
	udevadm settle
	run mcgtool -j attach
	expect_status 0
	expect_contains "$out" "\"attached\":$2,\"delivered\":$2,\"stopped_by\":\"group-full\""
}

expect_booted_with() {
	grep -qx mlx4_core /run/loaded-by-initramfs || fail "the initramfs did not load the driver"
	expect_driver "$@"
}

# The image is one that the distribution's own tool has made.
expect_image_judged_by_content() {
	local file=/etc/modprobe.d/passing.conf
	expect_booted_with "$@"
	echo 'options mlx4_core log_num_mcg=14' >$file
	run mcgtool -j doctor
	rm $file
	expect_contains "$out" stale-initramfs
	run mcgtool -j doctor
	expect_lacks "$out" stale-initramfs
	expect_lacks "$out" "was not checked"
}

set_size_11() {
	expect_image_judged_by_content "$1" 248
	mcgtool config set log_mcg_size=11 --update-initramfs
}

# Into the firmware's db, which the kernel trusts as it does a machine owner's key.
# With no platform key, the firmware wants an authentication header but no signature in it.
enrol_dkms_key() {
	modprobe efivarfs
	mount -t efivarfs efivarfs /sys/firmware/efi/efivars
	perl -0777 -ne '
		($pkcs7, $x509) = qw(9dd2af4adf68ee498aa9347d375665a7 a159c0a5e494a74a87b5ab155c2bf072);
		$header = pack "V v C2 x12 V v2 H32", 0x27, 2020, 1, 1, 24, 0x200, 0xef1, $pkcs7;
		$list = pack "H32 V3 x16 a*", $x509, 44 + length, 0, 16 + length, $_;
		syswrite STDOUT, $header . $list or die $!
	' /var/lib/dkms/mok.pub >/sys/firmware/efi/efivars/db-d719b2cb-3d3a-4596-a3bc-dad00e67656f
}

# expect_fallen_back REASON: the initramfs has loaded stock, and said why. The metrics are kept for the alerts.
expect_fallen_back() {
	expect_booted_with stock 504
	expect_contains "$(dmesg)" "mlx4-mcg: loaded the stock mlx4_core instead: $(</run/mlx4-mcg/fallback)"
	expect_contains "$(</run/mlx4-mcg/fallback)" "$*"
	mcgtool show --prometheus >/fallen-back.scrape
}

parameter() {
	cat "/sys/module/mlx4_core/parameters/$1"
}

running() {
	cat /sys/module/mlx4_core/version 2>/dev/null || echo none
}

# Under the host's lines of fall_back.sh.
expect_host_lines_obeyed() {
	expect_eq "the option in the host's line, and the module that it adds" \
		"$(parameter log_num_mac) $(</sys/module/mlx4_en/initstate)" "6 live"
}

reload() {
	udevadm settle
	# kmod 30 fails if a softdep's removal has taken the module along, with or without our lines.
	modprobe -r mlx4_ib mlx4_core || true
	expect_eq "after modprobe -r" "$(running)" none
	run modprobe mlx4_core "$@"
}

# fall_back_from_a_bad_option VERSION: and then what modprobe does by hand, from the root's own files.
fall_back_from_a_bad_option() {
	expect_fallen_back "Invalid argument"
	expect_host_lines_obeyed
	expect_contains "$(mlx4-mcg-dkms status)" "it was loaded in place of ours"
	reload
	expect_status 0
	expect_contains "$err" "loaded the stock mlx4_core instead"
	expect_host_lines_obeyed

	sed -i '/log_num_mcg=20/d' /usr/lib/modprobe.d/host.conf
	reload log_mcg_size=12
	expect_status 1
	expect_eq "after a bad value by hand" "$(running)" none
	modprobe mlx4_core log_num_mcg=9
	expect_eq "the driver, and an option given by hand" "$(running) $(parameter log_num_mcg)" "$stock.mcg.$1 9"
	expect_host_lines_obeyed
	[ ! -e /run/mlx4-mcg/fallback ] || fail "ours runs, and the reason for stock is still there"

	printf '%s\n' 'install mlx4_core /bin/true' >/usr/lib/modprobe.d/host.conf
	modprobe -r mlx4_en
	reload
	expect_eq "a driver that the host has turned off" "$(running)" none
}

fall_back_and_enrol() {
	expect_fallen_back "Key was rejected"
	run mlx4-mcg-dkms sync "$(uname -r)"
	expect_status 1
	expect_contains "$err" "will load the stock driver: module signatures are enforced"
	expect_contains "$err" "mokutil --import /var/lib/dkms/mok.pub"
	enrol_dkms_key
}

run_signed() {
	expect_booted_with "$1" 504
	expect_eq "enforcement, and the module's taint" \
		"$(</sys/module/module/parameters/sig_enforce) $(</sys/module/mlx4_core/taint)" "Y O"
	mlx4-mcg-dkms sync "$(uname -r)"
}

remove_while_in_use() {
	expect_booted_with "$1" 504
	mcgtool attach --qps 8 --hold 1800 >/dev/null 2>/run/holder &
	wait_for grep -qi hold /run/holder
	dpkg --remove mlx4-mcg-dkms
	# It checks delivery and detaches, which a reload would have spoilt.
	kill -TERM $!
	wait $!
	expect_driver "$1" 504
}
