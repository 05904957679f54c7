#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# show, groups, monitor, plan, config and doctor, beyond what story.sh walks through.
# kernels: any
# seconds: 50

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

show_and_groups() {
	have_driver log_mcg_size=8 log_num_mcg=8
	drive attach ib qps=3
	defer drive detach ib qps=3
	hold 239.0.0.2 28

	run mcgtool -j show --warn-at 51 --top 2
	expect_status 0
	expect_json '.devices[] | [.driver, .steering_mode, .log_mcg_size, .groups_advertised,
		.groups_guaranteed, .icm_bytes, .occupancy.groups, .fullest_groups[].member_count]' \
		'["mlx4-mcg","B0",8,256,129,65536,2,28,3]'
	run mcgtool show "pci/${pci[0]}" --warn-at 50 --prometheus
	expect_status 1
	expect_contains "$out" "mlx4_mcg_fullest_group_qps{device=\"${dev[0]}\",pci=\"${pci[0]}\"} 28"

	run mcgtool -j groups --pid "$holder"
	expect_json '[.groups[] | .address, (.members | length), .members[0].pid]' "[\"239.0.0.2\",28,$holder]"
	run mcgtool groups --group ff0e::1
	expect_contains "$out" "unknown owner  3 QPs:  100-102"
	expect_lacks "$out" 239.0.0.2

	run mcgtool_as_nobody groups
	expect_contains "$out" 28/56
	expect_lacks "$out" QPs:
	run mcgtool_as_nobody monitor
	expect_status 4
	expect_contains "$err" CAP_NET_ADMIN
}

a_full_table_overruns_the_monitor() {
	local refused
	fresh_table log_mcg_size=8 log_num_mcg=8
	start_monitor
	kill -STOP "$monitor"
	defer kill -CONT "$monitor"
	drive attach ib groups=600
	kill -CONT "$monitor"
	expect_event overrun
	refused=$((600 - succeeded))
	expect_eq "events printed and lost" "$(($(grep -c table-full "$scratch/events") + ${event##*:}))" $refused
	expect_findings 1 table-full
}

a_firmware_limit() {
	card_set max_qp_per_mcg=128
	load_driver log_mcg_size=11
	run mcgtool show
	expect_contains "$out" "log_mcg_size=11"
	expect_contains "$out" "size 9: 2^13 entries of 512 bytes, limited by max_qp_per_mcg"
	expect_findings 1 firmware-clamp
	run mcgtool plan --qps 121
	expect_status 1
	expect_contains "$out" "log_mcg_size=9"
}

dmfs() {
	card_set dmfs=1
	load_driver log_mcg_size=11 log_num_mgm_entry_size=-1
	run mcgtool -j show
	expect_json '.devices[] | [.steering_mode, .num_qp_per_mcg, .groups_guaranteed, .occupancy.heads, .occupancy.rules]' \
		'["DMFS",244,null,null,0]'
	expect_findings 1 dmfs-ignores-size
}

soft_roce() {
	add_soft_roce
	ip address add 239.1.2.3/32 dev soft0 autojoin
	run mcgtool -j show soft0
	expect_json '.devices[] | [.device, .driver, .num_qp_per_mcg, .occupancy]' '["rxe0","other",56,null]'
	run mcgtool -j groups rxe0 --group 239.1.2.3
	expect_json '[.complete, (.groups[] | .mac, .address)]' '[false,"01:00:5e:01:02:03","239.1.2.3"]'
	run mcgtool plan rxe0 --qps 57
	expect_status 1
	run mcgtool monitor rxe0
	expect_status 4
}

a_full_disk_leaves_the_old_file() {
	local root=$scratch/root before
	need_guest
	mkdir "$root"
	mount -t tmpfs -o size=64k tmpfs "$root"
	defer umount "$root"
	mcgtool config set log_mcg_size=9 --root "$root"
	before=$(<"$root$settings_file")
	run dd if=/dev/zero of="$root/filler" bs=4k count=32

	run mcgtool config set log_mcg_size=11 --root "$root"
	expect_status 4
	expect_contains "$err" "No space left on device. Nothing was changed."
	expect_eq "the file" "$(<"$root$settings_file")" "$before"
	expect_eq "its directory" "$(ls -A "$root/etc/modprobe.d")" "${settings_file##*/}"
}

# The real tools take minutes here, so a script stands in. "make test-install" uses the real ones.
# Gives two kernels an image each, from an update-initramfs that packs the driver and modprobe.d.
have_images() {
	may_configure
	release=$(uname -r)
	image=/boot/initrd.img-$release
	mkdir -p /boot /etc/modprobe.d
	mkdir /lib/modules/other
	touch /boot/initrd.img-other /lib/modules/other/modules.dep
	defer rm -r "$image" /boot/initrd.img-other /lib/modules/other
	install /dev/stdin "$scratch/update-initramfs" <<-'END'
		#!/bin/sh
		find /etc/modprobe.d "$(modinfo -n mlx4_core)" | cpio --quiet -o -H newc | zstd -1 >"/boot/initrd.img-$3"
	END
	PATH=$scratch:$PATH
	update-initramfs -u -k "$release"
}

# By the times alone, every input is then newer than the image.
doctor_on_an_old_image() {
	touch -d yesterday "$image"
	run mcgtool -j doctor
}

an_initramfs_is_judged_by_content() {
	have_images
	mcgtool config set log_num_mcg=14 --update-initramfs
	chmod 600 "$settings_file"
	echo "# for the feeds" >>"$settings_file"
	doctor_on_an_old_image
	expect_lacks "$out" initr

	use-driver stock
	defer use-driver ours
	doctor_on_an_old_image
	expect_contains "$out" "its mlx4_core is not $(modinfo -n mlx4_core)"
	update-initramfs -u -k "$release"
	doctor_on_an_old_image
	expect_lacks "$out" initr

	rm "$settings_file"
	doctor_on_an_old_image
	expect_contains "$out" "it has log_num_mcg=14, and modprobe.d has no options"

	cp "$image" "$scratch/backup"
	update-initramfs -u -k "$release"
	run mcgtool -j doctor
	expect_lacks "$out" initr
	cp "$scratch/backup" "$image"
	run mcgtool -j doctor
	expect_contains "$out" "it has log_num_mcg=14, and modprobe.d has no options"

	run unshare --mount sh -c 'mount -t tmpfs none /proc && mcgtool config unset'
	expect_contains "$out" "was not checked: /proc is not mounted"

	truncate --size 1000 "$image"
	doctor_on_an_old_image
	expect_contains "$out" "$image was not checked: it is damaged"
}

a_file_that_no_rebuild_takes() {
	local advice="leaves out /run/modprobe.d/site.conf, so first move it to /etc/modprobe.d"
	have_images
	mkdir -p /run/modprobe.d
	echo "options mlx4_core num_vfs=0" >/run/modprobe.d/site.conf
	defer rm -f /run/modprobe.d/site.conf /etc/modprobe.d/site.conf
	run mcgtool -j config set log_num_mcg=14 --update-initramfs
	expect_contains "$out" '"stale":true,"rebuilt":true'
	run mcgtool config set log_num_mcg=14 --update-initramfs
	expect_contains "$out" "$image still differs"
	expect_contains "$(tr '\n' ' ' <<<"$out")" "$advice"
	run mcgtool -j doctor
	expect_contains "$out" "$advice"

	mv /run/modprobe.d/site.conf /etc/modprobe.d/
	run mcgtool -j doctor
	expect_contains "$out" stale-initramfs
	expect_lacks "$out" site.conf
	update-initramfs -u -k "$release"
	run mcgtool -j doctor
	expect_lacks "$out" initr
}

# pack_both OWN ADDED DIRECTORY: an image with two of the drivers in $scratch.
pack_both() {
	local tree
	tree=$(mktemp -d -p "$scratch")
	install -D "$scratch/$1" "$tree/usr/lib/modules/$release/kernel/mlx4_core.ko"
	install -D "$scratch/$2" "$tree/usr/lib/modules/$release/$3/mlx4_core.ko"
	cp -r --parents /etc/modprobe.d "$tree"
	(cd "$tree" && find . | cpio --quiet -o -H newc) >"$image"
	rm -r "$tree"
}

an_added_module_hides_the_kernels_own() {
	local directory
	have_images
	cp "$(modinfo -n mlx4_core)" "$scratch/ours"
	use-driver stock
	defer use-driver ours
	cp "$(modinfo -n mlx4_core)" "$scratch/stock"
	# These sort before and after kernel/.
	for directory in extra updates; do
		pack_both stock ours $directory
		doctor_on_an_old_image
		expect_contains "$out" "its mlx4_core is not $(modinfo -n mlx4_core)"
		pack_both ours stock $directory
		doctor_on_an_old_image
		expect_lacks "$out" initr
	done
}

a_stale_initramfs() {
	have_images
	touch -d yesterday "$image"
	cp "$image" "$scratch/image"
	run mcgtool config set log_num_mcg=14
	expect_contains "$out" "update-initramfs -u -k $release"
	cmp "$image" "$scratch/image" || fail "the image was rebuilt unasked"
	run mcgtool doctor
	expect_contains "$out" "warning: stale-initramfs"
	mcgtool config set log_num_mcg=14 --update-initramfs
	expect_contains "$(zstd -dc "$image" | grep -a ^options)" log_num_mcg=14
	expect_contains "$(zstd -dc /boot/initrd.img-other | grep -a ^options)" log_num_mcg=14
	run mcgtool doctor
	expect_lacks "$out" stale-initramfs

	# As under update_initramfs=no
	printf '#!/bin/sh\n' >"$scratch/update-initramfs"
	run mcgtool config set log_num_mcg=15 --update-initramfs
	expect_status 1
	expect_contains "$err" "left $image as it was"
	expect_contains "$err" "left /boot/initrd.img-other as it was"
}

run_cases show_and_groups a_full_table_overruns_the_monitor a_firmware_limit dmfs soft_roce \
	a_full_disk_leaves_the_old_file an_initramfs_is_judged_by_content \
	a_file_that_no_rebuild_takes an_added_module_hides_the_kernels_own a_stale_initramfs
