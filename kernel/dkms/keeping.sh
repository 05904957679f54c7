# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # a part of mlx4-mcg-dkms
# The driver sources that are kept, and fetching the one that a kernel lacks.

keep_source() (
	new=$(mktemp -d "$kept_sources/new.XXXXXX") || exit
	trap 'rm -rf "$new"' EXIT
	extract_driver "$1" "$new" || exit
	sums=$(srcversions "$new") || exit
	identity=${sums%%$'\n'*}
	names=("${sums##*$'\n'}")
	label=$(tree_version "$new")
	[[ ! $label =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || names+=("$label")
	chmod 755 "$new"
	rm -rf "${kept_sources:?}/$identity"
	mv "$new" "$kept_sources/$identity" || exit
	for name in "${names[@]}"; do
		rm -rf "${kept_sources:?}/$name"
		ln -s "$identity" "$kept_sources/$name"
	done
	say "kept the driver with srcversion $identity${names[1]:+, from kernel $label}"
)

# linux-source holds one version at a time, and older kernels still need theirs.
keep_packaged_sources() {
	local source seen stamp
	# Release 0.1.0 kept them under their versions.
	for source in "$kept_sources"/[0-9]*.*; do
		[ -L "$source" ] || keep_source "$source" || true
	done
	for source in /usr/src/linux-source-*.tar.*; do
		seen=$state/seen/${source##*/}
		stamp=$(stat -Lc '%s %Y' "$source") || continue
		[ "$stamp" != "$(cat "$seen" 2>/dev/null)" ] || continue
		! keep_source "$source" || echo "$stamp" >"$seen"
	done
}

source_of() {
	find_tree "/lib/modules/$1/build" "$(stock_srcversion "$1")"
}

lacks_source() {
	(check_replaceable "$1") 2>/dev/null && ! source_of "$1" >/dev/null
}

no_source() {
	local wanted
	wanted=$(stock_srcversion "$1")
	echo "no source for $(headers_version "/lib/modules/$1/build")${wanted:+ (srcversion $wanted)}"
}

# download_source KERNEL DIR
download_source() {
	local failures
	{ failures=$("$our_source/kernel/dkms/fetch-source" "$@" 2>&1 >&4 4>&- 9>&-) && return; } 4>&1
	failures=$'\n'${failures//mlx4-mcg: /}
	decline "$(no_source "$1"), and none could be fetched${failures//$'\n'/$'\n    '}" \
		"run 'mlx4-mcg-dkms fetch $1' once that is mended, or $(manual_source_step "$1")"
}

fetch_and_keep() (
	tree=$(mktemp -d) || exit
	trap 'rm -rf "$tree"' EXIT
	download_source "$1" "$tree" && keep_source "$tree"
)

fetch_if_allowed() {
	local failure=$state/not-fetched/$1
	[[ -n $fetch_now || -e $state/fetch-automatically ]] && lacks_source "$1" || return 0
	# One update calls us several times, and should wait for a dead server only once.
	if [[ -n $fetch_now || -z $(find "$failure" -size +0 -mmin -15 2>/dev/null) ]] && fetch_and_keep "$1" 2>"$failure"; then
		rm "$failure"
	elif [ ! -d "$dkms_tree/$1" ]; then
		cat "$failure" >&2
		exit 1
	else
		# The module is built already, and stays.
		say "$1: $(<"$failure")"
	fi
}
