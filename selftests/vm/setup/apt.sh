# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian package handling for the set-up scripts.

export LC_ALL=C

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "'$*' needs root, and sudo is not installed"
	fi
}

command -v apt-get >/dev/null || die "set-up needs Debian 12's apt-get"

# Package lists may be absent or name files that the archive has dropped.
with_fresh_lists() {
	"$@" 2>/dev/null && return
	as_root apt-get update -qq
	"$@"
}

# unpack DIR PACKAGE[=VERSION]...: the packages' files, with no script run.
unpack() {
	local dir=$1 debs deb top
	shift
	mkdir -p "$dir/usr"
	debs=$(mktemp -d "$dir.debs.XXXXXX")
	if ! (cd "$debs" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$@"); then
		rm -rf "$debs"
		return 1
	fi
	for deb in "$debs"/*.deb; do
		dpkg-deb -x "$deb" "$debs/root" || die "cannot unpack ${deb##*/}"
	done
	# In an overlay a real /lib would hide the host's link to /usr/lib.
	for top in bin sbin lib; do
		[ -d "$debs/root/$top" ] || continue
		cp -alf "$debs/root/$top" "$dir/usr/"
		rm -r "${debs:?}/root/$top"
	done
	cp -alf "$debs/root/." "$dir/"
	rm -rf "$debs"
}
