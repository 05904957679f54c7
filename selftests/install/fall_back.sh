# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154 # modprobe's variable; a part of "run"
# Boots on which our module cannot be loaded.

# boot_on_stock FUNCTION [ARG...]: as boot, and the alert must then fire.
boot_on_stock() {
	rm -f "$root/fallen-back.scrape"
	boot "$usual" "$@"
	finding=stock-driver-loaded expect_alerts fallen-back Mlx4Warning
}

rebuild_initramfs() {
	if [ -e "$root/boot/initrd.img-$usual" ]; then
		in_root update-initramfs -u -k "$usual"
	else
		in_root dracut --force "/boot/initramfs-$usual.img" "$usual"
	fi
}

# a_bad_option_boots_stock LINE...: beside these lines of the host's own, and with a size for one card alone.
a_bad_option_boots_stock() {
	local host=$root/usr/lib/modprobe.d/host.conf
	cp "$root/etc/modprobe.d/mlx4-mcg.conf" "$scratch/"
	defer cp "$scratch/mlx4-mcg.conf" "$root/etc/modprobe.d/"
	defer rm -f "$host"
	echo 'options mlx4_core mcg_per_card=0000:00:10.0/log_mcg_size=11' >"$root/etc/modprobe.d/mlx4-mcg.conf"
	printf '%s\n' "$@" "options mlx4_core log_num_mcg=20 (the vendor's)" >"$host"
	rebuild_initramfs
	boot_on_stock fall_back_from_a_bad_option "$version"
	rm "$host"
	cp "$scratch/mlx4-mcg.conf" "$root/etc/modprobe.d/"
	rebuild_initramfs
}

the_off_switch_boots_stock() {
	local options=("${options[@]}" --append mlx4_mcg=off)
	boot_on_stock expect_fallen_back mlx4_mcg=off
}

# This install line goes on after a failure. signatures_enforced is the third way to fall back.
initramfs_tools_falls_back() {
	a_bad_option_boots_stock 'install mlx4_core /sbin/modprobe -i mlx4_core log_num_mac=6 $CMDLINE_OPTS; /sbin/modprobe mlx4_en' \
		'remove mlx4_core /sbin/modprobe -r mlx4_en; /sbin/modprobe -i -r mlx4_core'
	the_off_switch_boots_stock
}
