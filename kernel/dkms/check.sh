# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # a part of mlx4-mcg-dkms
# "check": what installing would come to on this host. It writes only to a temporary directory.

missing_programs() {
	local program missing=()
	for program in "$@"; do
		type -P "$program" >/dev/null || missing+=("$program")
	done
	[ ${#missing[@]} = 0 ] || decline "these programs are missing: ${missing[*]}" "install them; our package depends on them"
}

# trial_source KERNEL DIR: its driver, from where sync would take it.
trial_source() {
	local kdir=/lib/modules/$1/build wanted source
	wanted=$(stock_srcversion "$1")
	for source in $(find_tree "$kdir" "$wanted") /usr/src/linux-source-*.tar.*; do
		rm -rf "$2" && mkdir "$2"
		extract_driver "$source" "$2" && is_source_for "$2" "$wanted" "$(headers_version "$kdir")" && return
	done
	[ -n "$may_fetch" ] || decline "$(no_source "$1")" "'mlx4-mcg-dkms check --fetch' downloads it for this check alone"
	rm -rf "$2" && mkdir "$2"
	download_source "$1" "$2" >/dev/null
}

# trial_build KERNEL DIR
trial_build() (
	check_replaceable "$1"
	missing_programs make perl strip
	trial_source "$1" "$2/source" || exit
	check_reviewed "$1" "$2/source"
	"$scripts/build-module" "/lib/modules/$1/build" "$2/source" "$2" "MCG_VERSION=$version" "-j$(nproc)" &>"$2/log" ||
		decline "the build fails$(first_error "$2/log")" "'make module KDIR=/lib/modules/$1/build' shows all of its output"
)

# Says all that stands in the way, not just the first.
check_kernel() (
	work=$(mktemp -d "${TMPDIR:-/var/tmp}/mlx4-mcg.XXXXXX") || exit
	trap 'rm -rf "$work"' EXIT
	built=$work/mlx4_core.ko
	problems=$({
		trial_build "$1" "$work"
		(check_no_other_driver "$1")
		(check_options "$(compgen -G "$built")")
		(check_future_signature)
	} 2>&1) || true
	if [ -z "$problems" ]; then
		echo "$1: the module builds, and would load"
		return
	elif [ -e "$built" ]; then
		echo "$1: the module builds, but would not be loaded"
	else
		echo "$1: the module cannot be built yet"
	fi
	sed 's/^mlx4-mcg: //; /^  /!s/^/  why: /' <<<"$problems"
	return 1
)

# differs SUBJECT TEXT...
differs() {
	echo "$1: ${*:2}" | fold -s -w 96 | sed 's/ $//; 1s/^/  /; 2,$s/^/    /'
}

host_options() {
	modprobe --showconfig | sed -n 's/^options mlx4_core //p' | tr -s ' \t' '\n' | tr - _
}

card_differences() {
	local card=${1##*/} functions=("$1"/virtfn*)
	if [ -e "$1/physfn" ]; then
		return
	elif [ ${#functions[@]} -gt 0 ]; then
		differs "$card" "Its virtual functions cannot receive another function's traffic (mcg_vf_isolation=0 allows it)," \
			"and their verbs joins cannot take the table's last few entries."
	fi
	! grep -qsE 'eth|auto' /dev/null "$1"/mlx4_port[12] ||
		differs "$card" "An Ethernet group that finds the table full is still received, as the port then takes all" \
			"multicast (mcg_spill=0 turns that off). With more than 32 addresses the port's multicast filter" \
			"is off, and the table filters alone (mcg_full_filter=1 keeps it on)."
}

list_differences() {
	local card option
	echo "What differs from the stock driver on this host, with no option set:"
	differs kernel "It is tainted by an out-of-tree module, which its vendor may not support."
	differs modprobe "mlx4_core is loaded through a script that can fall back to stock. Your own lines still apply."
	differs "each card" "The table keeps its size. It can be watched, and a refused join is logged with its cause."
	for card in /sys/bus/pci/drivers/mlx4_core/*:*; do
		card_differences "$card"
	done
	[ -n "${card-}" ] || differs cards "None is bound to mlx4_core now, so what depends on its ports and functions is unknown."
	for option in $(host_options | grep -E '^(log_num_mcg|log_mcg_size|mcg_\w+)(=[[:alnum:]_:./,=]*)?$' || true); do
		differs "$option" "This host already has that option. Stock ignores it, and ours does not."
	done
	! { grep -qsE '^ID="?(rhel|centos)\b' /etc/os-release && grep -qE '^VERSION_ID="?[1-9][0-9]' /etc/os-release; } ||
		differs ConnectX-3 "This distribution's stock driver refuses it. Ours should drive it, and a fall-back leaves it without a driver."
}

# check_host [--fetch] [KERNEL...]
check_host() {
	local may_fetch='' kernels kernel problem status=0
	[ "${1-}" != --fetch ] || { may_fetch=1 && shift; }
	select_kernels "$@"
	[ ${#kernels[@]} -gt 0 ] || die "no kernel is installed in /lib/modules"
	for kernel in "${kernels[@]}"; do
		check_kernel "$kernel" || status=1
	done
	problem=$(missing_programs dkms curl openssl patch 2>&1) || echo "To install it, $problem"
	list_differences
	return $status
}
