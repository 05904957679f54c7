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

have_apt() {
	command -v apt-get >/dev/null
}

need_apt() {
	have_apt || die "the guests are made of Debian's packages, so this needs Debian 12 or 13; a container will do"
}

# Package lists may be absent or name files that the archive has dropped.
with_fresh_lists() {
	"$@" 2>/dev/null && return
	as_root apt-get update -qq
	"$@"
}

# debian_archive LABEL: where this machine gets that archive from.
debian_archive() {
	# shellcheck disable=SC2016 # apt's own variable
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" | grep -m1 .
}

# suite_sources SUITE: apt's source lines for a Debian suite, from this machine's mirror.
suite_sources() {
	local base=${1%-backports} main security
	local deb='deb [arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
	main=$(with_fresh_lists debian_archive Debian) || die "apt's sources name no Debian mirror"
	# debootstrap configures none, and mirrors keep it beside the main archive.
	security=$(debian_archive Debian-Security) || security=${main%/}-security
	echo "$deb $main $base main"
	echo "$deb $security $base-security main"
	[ "$1" = "$base" ] || echo "$deb $main $1 main"
}

# use_suite SUITE DIR: from here on apt sees only that suite, and nothing as installed.
# Its lists are in DIR, so the machine's own stay as they are.
use_suite() {
	mkdir -p "$2/lists/partial"
	suite_sources "$1" >"$2/sources.list"
	touch "$2/status"
	cat >"$2/apt.conf" <<-EOF
		Dir::Etc { SourceList "$2/sources.list"; SourceParts "$2/none"; };
		Dir::Etc { Preferences "$2/none"; PreferencesParts "$2/lists/partial"; };
		Dir::State { Lists "$2/lists"; status "$2/status"; };
		Dir::Cache "$2";
		Acquire::Languages "none";
		APT::Sandbox::User "$(id -un)";
	EOF
	APT_CONFIG=$2/apt.conf apt-get update -qq --error-on=any || die "cannot read the lists of Debian's $1"
	export APT_CONFIG=$2/apt.conf
}

# would_install PACKAGE...: the packages and what they need, less what apt sees as installed.
would_install() {
	local plan
	plan=$(apt-get install --simulate --no-install-recommends "$@") || return
	awk '$1 == "Inst" { print $2 }' <<<"$plan"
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
	for top in bin sbin lib lib64; do
		[[ -d $debs/root/$top && ! -L $debs/root/$top ]] || continue
		cp -alf "$debs/root/$top" "$dir/usr/"
		rm -r "${debs:?}/root/$top"
	done
	cp -alf "$debs/root/." "$dir/"
	rm -rf "$debs"
}

# use_libraries_of DIR FILE...: makes the programs among them run on the libraries unpacked in DIR.
use_libraries_of() {
	local libraries=$1/usr/lib/x86_64-linux-gnu program
	for program in "${@:2}"; do
		patchelf --print-interpreter "$program" &>/dev/null || continue
		patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" "$program"
		patchelf --force-rpath --set-rpath "$libraries" "$program"
	done
}
