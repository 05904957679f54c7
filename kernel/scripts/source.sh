# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Finding the driver's source that a kernel was built from.

driver=drivers/net/ethernet/mellanox/mlx4
# Filled by mlx4-mcg-dkms: a directory for each srcversion, and links to it for its other names.
kept_sources=/var/lib/mlx4-mcg/source
PATH=$PATH:/usr/sbin:/sbin

die() {
	echo "mlx4-mcg: $*" >&2
	exit 1
}

# headers_release KDIR: what uname -r prints.
headers_release() {
	sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' "$1/include/generated/utsrelease.h" 2>/dev/null ||
		die "no kernel headers in '$1'; install them, or set KDIR"
}

# headers_version KDIR: such as 6.1.195.
headers_version() {
	sed -n 's/^# Linux\/[^ ]* \([0-9.]*\).* Kernel Configuration$/\1/p' "$1/.config"
}

# tree_version TREE: nothing if it has no top Makefile.
tree_version() {
	[ ! -e "$1/Makefile" ] || awk '$2 == "=" && !($1 in v) { v[$1] = $3 }
		END { print v["VERSION"] "." v["PATCHLEVEL"] "." v["SUBLEVEL"] }' "$1/Makefile"
}

is_in_tree() {
	[ "$(modinfo -F intree "$1" 2>/dev/null)" = Y ]
}

# find_stock KDIR RELEASE: the kernel's own mlx4_core, wherever it is now.
find_stock() {
	local file
	for file in "$1/$driver"/mlx4_core.ko \
		{"$1/../..",}"/lib/modules/$2/kernel/$driver"/mlx4_core.ko* \
		/var/lib/dkms/*/original_module/"$2"/*/mlx4_core.ko* \
		"/lib/modules/$2"/{updates,extra}/mlx4_core.ko*; do
		is_in_tree "$file" && realpath "$file" && return
	done
	return 1
}

# srcversions TREE
srcversions() {
	"${BASH_SOURCE[0]%/*}/srcversion" "$1/$driver"
}

# package_files PACKAGE: as a tar archive.
package_files() {
	case $1 in
	*.deb) dpkg-deb --fsys-tarfile "$1" ;;
	*.rpm) rpm2archive - <"$1" | gzip -dcf ;;
	esac
}

# core_objects MAKEFILE: mlx4_core's objects, a line each.
core_objects() {
	sed -z 's/\\\n/ /g' "$1" | sed -nE 's/^mlx4_core-y\s*[:+]?=//p' | tr -s ' \t' '\n' | sed -nE '/^\w+\.o$/p'
}

# package_patches DIR: those that came with a source package's tarball, in order.
package_patches() {
	local file name
	for file in "$1"/*.{diff.gz,patch}; do
		[ ! -f "$file" ] || gzip -dcf "$file" || return
	done
	for file in "$1"/*.debian.tar.*; do
		tar -xf "$file" -C "$1" --force-local --no-same-owner debian/patches 2>/dev/null || continue
		while read -r name _; do
			[[ $name == [!#]* && -f $1/debian/patches/$name ]] || continue
			cat "$1/debian/patches/$name"
		done <"$1/debian/patches/series"
	done
}

# patch_driver TREE: with the parts of standard input that touch the driver.
patch_driver() {
	local changes
	changes=$(awk -v file="^[+][+][+] [^/]*/$driver/[^/]*\$" '
		/^diff / { wanted = 0 }
		/^[+][+][+] / && last ~ /^--- / { wanted = $1 " " $2 ~ file; shown = wanted }
		shown { print last }
		{ last = $0; shown = wanted }
		END { if (shown) print last }') || return
	[ -n "$changes" ] || return 0
	command -v patch >/dev/null || { echo "mlx4-mcg: the program 'patch' is not installed" >&2; return 1; }
	patch -d "$1" -p1 --force --silent --no-backup-if-mismatch <<<"$changes" >&2
}

# unpack_package PACKAGE DIR: its tarballs and patches.
unpack_package() {
	local name
	if [[ $1 == *.dsc ]]; then
		while read -r name; do
			ln -s "$(realpath "$(dirname "$1")/$name")" "$2/" && [ -f "$2/$name" ] || return
		done < <(awk '/^[^ ]/ { listed = /^Files:/ } listed && NF == 3 && $3 !~ /\// { print $3 }' "$1")
	else
		# tar must read the padding too, or its writer may die of a broken pipe.
		package_files "$1" | tar -x -C "$2" --no-same-owner --ignore-zeros
	fi
}

# extract_driver KSRC DIR: the driver and the top Makefile, from a kernel tree, a tarball of one,
# or a .deb, .dsc or source RPM that holds such a tarball.
extract_driver() (
	work=$(mktemp -d "$2/work.XXXXXX") && trap 'rm -rf "$work"' EXIT
	mkdir "$work"/{package,tree}
	tree=$1 archive=$1
	[ -e "$1" ] || die "'$1' does not exist"
	if [[ -f $1 && $1 =~ \.(deb|dsc|rpm)$ ]]; then
		archive=$(unpack_package "$1" "$work/package" && find "$work/package" -xtype f -name '*linux*.tar*' \
			! -name '*.debian.tar.*' -exec stat -Lc '%s %n' {} + | sort -n | sed -n '$s/^[0-9]* //p' | grep .) ||
			die "'$1' is not a package that holds a kernel's source"
	fi
	if [ -f "$archive" ]; then
		tar -xf "$archive" -C "$work/tree" --force-local --no-same-owner --no-anchored Makefile "$driver" ||
			die "'$1' is not a tarball of a kernel tree with the mlx4 driver"
		tree=$(find "$work/tree" -path "*/$driver/mcg.c" -print -quit)
		tree=${tree%"/$driver/mcg.c"}
		[[ -z $tree || $archive == "$1" ]] || package_patches "$work/package" | patch_driver "$tree" ||
			die "cannot apply the patches in '$1' to its driver"
	fi
	[ -e "$tree/$driver/mcg.c" ] ||
		die "'$1' has no $driver/mcg.c; the source must be a kernel tree, tarball, .deb, .dsc or source RPM"
	mkdir -p "$2/$driver"
	[ ! -e "$tree/Makefile" ] || cp "$tree/Makefile" "$2/"
	cp "$tree/$driver"/*.[ch] "$2/$driver/" || exit
	# srcversion does not cover the Makefile, and make would run whatever it says.
	echo "mlx4_core-y := $(core_objects "$tree/$driver/Makefile" | xargs)" >"$2/$driver/Makefile"
)

# is_source_for TREE SRCVERSION VERSION: by content, or by label if the kernel has no srcversion.
is_source_for() {
	local sums
	if [ -n "$2" ]; then
		sums=$(srcversions "$1") || exit
		[[ $sums == *"$2"* ]]
	else
		[ "$(tree_version "$1")" = "$3" ]
	fi
}

# find_tree KDIR SRCVERSION: that kernel's source, unpacked in one of the usual places.
find_tree() {
	local tree version
	version=$(headers_version "$1")
	for tree in "$1" "$1/source" "$kept_sources/$2" "$kept_sources/$version"; do
		[ -e "$tree/$driver/mcg.c" ] && is_source_for "$tree" "$2" "$version" && echo "$tree" && return
	done
	return 1
}
