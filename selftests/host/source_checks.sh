#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The build takes the driver that the kernel was built from, under any label, and no other.

# shellcheck source=selftests/lib/ktap.sh
. "$(dirname "$0")/../lib/ktap.sh"
cd "$(dirname "$0")/../.." || exit

PATH=$PATH:/usr/sbin
kernel=build/cache/linux-${KERNEL:-6.1}
driver=drivers/net/ethernet/mellanox/mlx4
stock=$(echo "$kernel"/root/usr/lib/modules/*/kernel/$driver/mlx4_core.ko*)
srcversion=$(modinfo -F srcversion "$stock")

# Each case has a copy of the source, under a wrong label.
begin_case() {
	tree=$scratch/linux
	mkdir -p "$tree/$driver"
	cp "$kernel/source/$driver"/* "$tree/$driver/"
	sed 's/^SUBLEVEL = .*/SUBLEVEL = 999/' "$kernel/source/Makefile" >"$tree/Makefile"
}

# edit FILE SED-SCRIPT
edit() {
	sed -i "$2" "$tree/$driver/$1"
	! cmp -s {"$kernel/source","$tree"}"/$driver/$1" || fail "'$2' changed nothing"
}

# stock_with SED-SCRIPT: from here on STOCK is a copy of the stock module, so edited.
stock_with() {
	export STOCK=$scratch/mlx4_core.ko
	xz -dcf "$stock" | LC_ALL=C sed "$1" >"$STOCK"
}

# stock_from_tree 1|2: a kernel that was built from the edited tree, with either kind of srcversion.
stock_from_tree() {
	stock_with "s/$srcversion/$(kernel/scripts/srcversion "$tree/$driver" | sed -n "$1p")/"
}

expect_taken() {
	rm -rf "$scratch/upstream"
	run kernel/scripts/unpack-source "$kernel/headers" "$1" "$scratch/upstream"
	expect_status 0
	cmp "$tree/$driver/mcg.c" "$scratch/upstream/mcg.c"
}

# expect_refused SOURCE MESSAGE
expect_refused() {
	run kernel/scripts/build-module "$kernel/headers" "$1" "$scratch/built"
	expect_status 1
	expect_contains "$err" "$2"
	[ ! -e "$scratch/built/mlx4_core.ko" ] || fail "it left a module"
}

the_same_driver_under_a_wrong_label() {
	expect_taken "$tree"
	expect_eq "its messages" "$err" ""
}

a_tarball_and_packages() {
	local package=$scratch/package
	mkdir -p "$package"/{DEBIAN,usr/src}
	tar -czf "$scratch/no top directory.tgz" -C "$tree" drivers
	expect_taken "$scratch/no top directory.tgz"
	tar -cJf "$package/usr/src/linux-source-9.9.tar.xz" -C "$scratch" linux
	printf '%s\n' 'Package: linux-source-9.9' 'Version: 1' 'Architecture: all' >"$package/DEBIAN/control"
	dpkg-deb --build "$package" "$scratch/source.deb"
	expect_taken "$scratch/source.deb"

	# An archive with more padding than a pipe holds.
	tar -b 2048 -cf "$scratch/source.rpm" -C "$package" usr
	install -D /dev/stdin "$scratch/bin/rpm2archive" <<<$'#!/bin/sh\nexec cat'
	PATH=$scratch/bin:$PATH expect_taken "$scratch/source.rpm"
}

a_source_package_with_a_patch() {
	local without=$scratch/without-patch
	tar -czf "$scratch/linux.orig.tar.gz" -C "$scratch" linux
	cp -r "$tree" "$scratch/old"
	edit mcg.c '1a * Patched.'
	env -C "$scratch" diff -ru old linux | gzip >"$scratch/linux.diff.gz"
	printf '%s\n' Files: ' 0 0 linux.orig.tar.gz' >"$scratch/plain.dsc"
	printf '%s\n' Files: ' 0 0 linux.orig.tar.gz' ' 0 0 linux.diff.gz' >"$scratch/patched.dsc"
	expect_taken "$scratch/patched.dsc"

	mkdir "$without"
	ln -s /usr/bin/* "$without/"
	rm "$without/patch"
	PATH=$without expect_refused "$scratch/patched.dsc" "'patch' is not installed"
	tree=$scratch/old PATH=$without expect_taken "$scratch/plain.dsc"
}

one_changed_character() {
	edit mcg.c '0,/port < 1 /s//port < 2 /'
	expect_refused "$tree" "is not the driver that $(<"$kernel/release") was built from"
	expect_contains "$err" "has $srcversion"
	ALLOW_UNTRIED_KERNEL=1 expect_refused "$tree" "is not the driver that"
}

a_changed_header() {
	edit mlx4.h 's/MLX4_MIN_MGM_LOG_ENTRY_SIZE.*7/& + 1/'
	expect_refused "$tree" "is not the driver that"
}

a_srcversion_that_leaves_out_the_headers() {
	stock_from_tree 2
	expect_taken "$tree"
}

a_fix_elsewhere_in_the_driver() {
	edit pd.c 's/ENOMEM/ENOSPC/'
	stock_from_tree 1
	expect_taken "$tree"
}

# an_unreviewed_change FUNCTION
an_unreviewed_change() {
	edit mcg.c "/^[a-z].* $1(/,/^}/s/^{/{ might_sleep();/"
	stock_from_tree 1
	expect_refused "$tree" "an unreviewed form of code that we replace: $1;"
	ALLOW_UNTRIED_KERNEL=1 expect_taken "$tree"
	expect_contains "$err" "replacing unreviewed code"
}

a_new_way_into_the_table() {
	edit mcg.c "\$a int mlx4_wipe(struct mlx4_dev *dev)\n{\n\treturn mlx4_WRITE_ENTRY(dev, 0, NULL);\n}"
	expect_eq "the new forms" "$(kernel/scripts/fingerprints --new "$tree" | cut -d' ' -f1)" mlx4_wipe
}

without_a_srcversion_the_label_decides() {
	stock_with 's/srcversion=/srcvers_on=/'
	expect_refused "$tree" ".999, but the headers in"
	expect_taken "$kernel/source"
	expect_contains "$err" "so the source is matched only by its version"
}

bad_arguments() {
	STOCK=$scratch/none.ko expect_refused "$tree" "which is not a file"
	STOCK=${stock/_core/_en} expect_refused "$tree" "is not an mlx4_core.ko"
	STOCK=build/$(<"$kernel/release")/mlx4_core.ko expect_refused "$tree" "is our module, not the stock one"
	expect_refused "$scratch/none" "does not exist"
	expect_refused README.md "is not a tarball of a kernel tree"
	stock_with 's/vermagic=./vermagic=0/'
	expect_refused "$tree" "is for kernel 0."
}

run_cases the_same_driver_under_a_wrong_label a_tarball_and_packages a_source_package_with_a_patch \
	one_changed_character a_changed_header \
	a_srcversion_that_leaves_out_the_headers a_fix_elsewhere_in_the_driver \
	"an_unreviewed_change "{mlx4_qp_attach_common,find_entry} a_new_way_into_the_table \
	without_a_srcversion_the_label_decides bad_arguments
