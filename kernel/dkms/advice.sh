# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The one step that gets a kernel its headers or its source. It names only packages that
# the archive has, since Debian drops a kernel's within a few updates.

# offered PACKAGE: the versions that apt can fetch, newest first.
offered() {
	apt-cache madison "$1" 2>/dev/null | awk '$NF == "Packages" { print $3 }'
}

is_offered() {
	[ -n "$(offered "$1")" ]
}

# current_kernel KERNEL: the packages that bring the newest of its kind, and follow its updates.
current_kernel() {
	local series flavour kind source
	series=$(cut -d. -f1,2 <<<"$1")
	flavour=$(sed -E 's/^[^-]*(-[0-9][^-]*)*-//' <<<"$1")
	if [ "$flavour" = pve ]; then
		echo proxmox-default-kernel proxmox-default-headers
		return
	fi
	for kind in "$series-$flavour" "$flavour"; do
		is_offered "linux-image-$kind" || continue
		source=$(source_package "$series") || source=linux-source
		echo "linux-image-$kind linux-headers-$kind $source"
		return
	done
	return 1
}

# source_package SERIES: as Debian or Ubuntu names it.
source_package() {
	local package
	for package in "linux-source-$1"{,.0}; do
		is_offered "$package" && echo "$package" && return
	done
	return 1
}

# headers_step KERNEL
headers_step() {
	local package packages
	for package in {linux,proxmox,pve}"-headers-$1"; do
		is_offered "$package" && echo "apt install $package" && return
	done
	if packages=$(current_kernel "$1"); then
		echo "the archive no longer has them, so move to the current kernel: apt install $packages"
	elif command -v dnf >/dev/null; then
		echo "dnf install kernel-devel-$1"
	else
		echo "install this kernel's headers, then run 'mlx4-mcg-dkms sync'"
	fi
}

# source_step KERNEL
source_step() {
	echo "run 'mlx4-mcg-dkms fetch --auto', or $(manual_source_step "$1")"
}

manual_source_step() {
	local package built versions packages
	built=$(dpkg-query -W -f '${Version}' "linux-headers-$1" 2>/dev/null) || built=
	if [ -n "$built" ] && package=$(source_package "$(cut -d. -f1,2 <<<"$1")"); then
		versions=$(offered "$package")
		if [ "$built" = "${versions%%$'\n'*}" ]; then
			# With the version, since apt takes nothing from backports unasked.
			echo "apt install $package=$built"
			return
		elif grep -qxF -- "$built" <<<"$versions"; then
			echo "apt download $package=$built && mlx4-mcg-dkms add-source ${package}_${built}_all.deb &&" \
				"mlx4-mcg-dkms sync"
			return
		elif packages=$(current_kernel "$1"); then
			echo "move to the current kernel, since the archive no longer has this one's source: apt install $packages"
			return
		fi
	fi
	echo "get this kernel's source tree, tarball, .deb or source RPM, then:" \
		"mlx4-mcg-dkms add-source FILE && mlx4-mcg-dkms sync"
}
