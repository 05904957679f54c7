# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # shared with the other files of all.sh
# The driver and the cards, for the tests. A test ends with run_cases.
#
# On a real host nothing is disturbed unless the environment allows it:
#   MCG_ALLOW_RELOAD=1  unload and reload the driver, which takes its ports down
#   MCG_ALLOW_FILL=1    fill the table, so that other programs' joins fail meanwhile
# After a reload it waits $MCG_LINK_SECONDS, or a minute, for each card to have an active port.

# How the driver in a guest was loaded, so that the next case can reuse it.
loaded_with=/run/guest/loaded-with

in_guest() {
	[ -d /run/guest ]
}

need_root() {
	[ $EUID = 0 ] || skip "needs root"
}

need_guest() {
	in_guest || skip "runs only in a test guest"
}

need_emulator() {
	[ -e /run/guest/cx3emu ] || skip "needs the emulated card"
}

need_reload() {
	need_root
	[ "${MCG_ALLOW_RELOAD:-}" = 1 ] || skip "reloads the driver; allow it with MCG_ALLOW_RELOAD=1"
}

need_fill() {
	[ "${MCG_ALLOW_FILL:-}" = 1 ] || skip "fills the table; allow it with MCG_ALLOW_FILL=1"
}

# Sets the array $pci to the addresses of the ConnectX-2 and -3 physical functions.
find_cards() {
	local device vendor id
	pci=()
	for device in /sys/bus/pci/devices/*; do
		read -r vendor <"$device/vendor"
		read -r id <"$device/device"
		case $vendor:$id in
		0x15b3:0x1003 | 0x15b3:0x1007 | 0x15b3:0x6[37]??) pci+=("${device##*/}") ;;
		esac
	done
	# A card with VFs is in a PCI domain of its own. Its bridge's slot gives its place.
	if in_guest && [[ " ${pci[*]}" == *" 1000"* ]]; then
		mapfile -t pci < <(realpath "${pci[@]/#//sys/bus/pci/devices/}" | sort)
		pci=("${pci[@]##*/}")
	fi
}

# verbs_name CARD
verbs_name() {
	local devices=("/sys/bus/pci/devices/${pci[$1]}"/infiniband/*)
	[ -e "${devices[0]}" ] && echo "${devices[0]##*/}"
}

# mcg_file NAME [CARD]
mcg_file() {
	echo "$(<"/sys/bus/pci/devices/${pci[${2:-0}]}/mcg/$1")"
}

# card_set KEY=VALUE[,...] [CARD]: until the case ends. Limits need a load_driver after it.
card_set() {
	need_emulator
	cx3ctl "${2:-0}" set "$1"
	defer cx3ctl "${2:-0}" defaults
	defer rm -f $loaded_with
}

# card_counter NAME [CARD]
card_counter() {
	cx3ctl "${2:-0}" counters | awk -v name="$1" '$1 == name { print $2; found = 1 } END { exit !found }' ||
		fail "the card has no counter $1"
}

# set_sysctl NAME VALUE: until the case ends, since other tests follow in the same guest.
set_sysctl() {
	local file=/proc/sys/${1//.//}
	defer eval "echo '$(<"$file")' >$file"
	echo "$2" >"$file"
}

# Lets one socket join 2000 groups.
raise_socket_limits() {
	set_sysctl net.ipv4.igmp_max_memberships 2000
	set_sysctl net.core.optmem_max 1048576
}

# The kernel log from the mark that began the case, or that mark_log last made.
kernel_log() {
	[ -n "$log_mark" ] || fail "cannot mark the kernel log"
	# If the mark has been overwritten, all that is left came after it.
	dmesg -t | awk -v mark="$log_mark" '$0 == mark { count = 0 } { lines[count++] = $0 }
		END { for (i = 0; i < count; i++) print lines[i]; exit !count }' || fail "cannot read the kernel log"
}

mark_log() {
	log_mark=
	[ -w /dev/kmsg ] || return 0
	log_mark="mlx4_mcg selftest $BASHPID.$RANDOM"
	echo "<7>$log_mark" >/dev/kmsg
}

no_modprobe_runs() {
	! pgrep -x modprobe >/dev/null
}

unload_driver() {
	need_reload
	local module loaded=()
	rm -f $loaded_with
	# 6.1's mlx4_core asks for mlx4_ib in the background, which could load it again.
	wait_for no_modprobe_runs
	for module in mlx4_mcg_test mlx4_en mlx4_ib mlx4_core; do
		[ ! -d /sys/module/$module ] || loaded+=("$module")
	done
	[ ${#loaded[@]} = 0 ] || rmmod "${loaded[@]}"
}

# A probe takes over a second, so a guest binds only the first $CARDS cards.
offer_cards() {
	local card override
	[ ${#pci[@]} -ge "${CARDS:-1}" ] || skip "needs ${CARDS:-1} ConnectX-2 or -3 card(s)"
	in_guest || return 0
	for card in "${!pci[@]}"; do
		override=none
		[ "$card" -ge "${CARDS:-1}" ] || override=
		echo "$override" >"/sys/bus/pci/devices/${pci[card]}/driver_override"
	done
}

have_verbs_devices() {
	local card
	dev=()
	for ((card = 0; card < ${CARDS:-1}; card++)); do
		dev[card]=$(verbs_name $card) || return
	done
}

# has_active_port CARD
has_active_port() {
	grep -qs ACTIVE "/sys/bus/pci/devices/${pci[$1]}"/infiniband/*/ports/*/state
}

# A real link takes many seconds to train, and an Ethernet port is down until its interface is up.
await_links() {
	local card netdev deadline=$((SECONDS + ${MCG_LINK_SECONDS:-60}))
	for card in "${!dev[@]}"; do
		if grep -qs Ethernet "/sys/class/infiniband/${dev[card]}"/ports/*/link_layer; then
			modprobe mlx4_en
		fi
		until has_active_port "$card" || [ $SECONDS -ge $deadline ]; do
			for netdev in "/sys/bus/pci/devices/${pci[card]}"/net/*; do
				# udev may be renaming it.
				ip link set dev "${netdev##*/}" up 2>/dev/null || true
			done
			sleep 1
		done
	done
}

# [CARDS=2] load_driver [OPTION...]: a fresh load. Sets the array $dev to the verbs names.
load_driver() {
	offer_cards
	unload_driver
	modprobe mlx4_core "$@"
	modprobe mlx4_ib
	wait_for have_verbs_devices
	if in_guest; then
		echo "${CARDS:-1} $*" >$loaded_with
	else
		await_links
	fi
}

# [CARDS=2] have_driver [OPTION...]: load_driver, unless an earlier case left just that.
# With no option, a real host's driver is used as it is.
have_driver() {
	if in_guest; then
		[ -e $loaded_with ] && [ "$(<$loaded_with)" = "${CARDS:-1} $*" ] && have_verbs_devices && return
	elif [ $# = 0 ] && [ "${MCG_ALLOW_RELOAD:-}" != 1 ]; then
		offer_cards
		have_verbs_devices || skip "mlx4_ib is not loaded"
		return
	fi
	load_driver "$@"
}

# For a case that leaves the driver in a state that the next must not inherit.
taints_driver() {
	defer rm -f $loaded_with
}

# Until the case ends, modprobe finds the distribution's driver.
use_stock_driver() {
	need_guest
	unload_driver
	use-driver stock
	defer use-driver "$(</run/guest/driver)"
	defer unload_driver
}

# expect_tool STATUS ARG...: runs mcgtool for its JSON.
expect_tool() {
	run mcgtool -j "${@:2}"
	if [ "$status" = "$KSFT_SKIP" ] && [ "$1" != "$KSFT_SKIP" ] && ! in_guest; then
		skip "'$ran' cannot run here"
	fi
	expect_status "$1"
}

begin_case() {
	command -v mcgtool >/dev/null || skip "mcgtool is not on PATH"
	find_cards
	mark_log
}

# The guest is gone by the time that someone reads of a failure, and a rare one may not come again.
explain_failure() {
	echo "The kernel's last lines:"
	dmesg | tail -n 30
	[ ! -e "${sm_log:-}" ] || { echo "opensm's last lines:" && tail -n 20 "$sm_log"; }
}
