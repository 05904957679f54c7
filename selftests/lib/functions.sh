# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # shared with the other files of all.sh
# SR-IOV, in a guest with "--card vfs=N --card ''". The VFs of card 0 follow the two cards in $pci,
# $dev, $netdev and $address, so the helpers that take a CARD take 2 for the first VF, and so on.

first_vf=2

# find_vfs: adds the VFs that have a driver to $pci, and all to $address.
find_vfs() {
	local vf path
	find_cards
	for ((vf = 0; ; vf++)); do
		path=/sys/bus/pci/devices/${pci[0]}/virtfn$vf
		[ -e "$path" ] || break
		address[first_vf + vf]=192.0.2.$((first_vf + vf + 1))
		[ ! -e "$path/driver" ] || { path=$(readlink "$path") && pci[first_vf + vf]=${path##*/}; }
	done
}

# have_vfs COUNT: so many have a verbs device.
have_vfs() {
	local vf devices=("/sys/bus/pci/devices/${pci[0]}"/virtfn*/infiniband/*)
	[ -e "${devices[0]}" ] && [ ${#devices[@]} -ge "$1" ] || return
	find_vfs
	for vf in "${!pci[@]}"; do
		[ "$vf" -lt $first_vf ] || dev[vf]=$(verbs_name "$vf") || return
	done
}

# [CARDS=2] load_with_vfs ib|eth VFS PROBED [OPTION...]: VFS and PROBED as num_vfs and probe_vf take
# them, such as 8 for VFs with both ports, or 8,0,0 for the first port alone.
load_with_vfs() {
	need_emulator
	find_cards
	[ -e "/sys/bus/pci/devices/${pci[0]}/sriov_totalvfs" ] || skip "needs a card with VFs"
	if [ "$1" = eth ]; then
		load_ethernet num_vfs="$2" probe_vf="$3" "${@:4}"
	else
		load_driver num_vfs="$2" probe_vf="$3" "${@:4}"
	fi
	taints_driver
	PATIENCE=600 wait_for have_vfs $((${3//,/+}))
}

# start_vf_network B0|DMFS [OPTION...]: the host, a second card and two VFs, on one Ethernet.
# Without IPv6 addresses an interface has four joins: its own, broadcast, 224.0.0.1 and ff02::1.
start_vf_network() {
	local card steering=()
	[ "$1" = B0 ] || { card_set dmfs=1 && steering=("$dmfs_option"); }
	CARDS=2 load_with_vfs eth 2,0,0 2,0,0 "${steering[@]}" "${@:2}"
	set_sysctl net.ipv6.conf.all.disable_ipv6 1
	raise_socket_limits
	for card in 1 2 3; do
		ip netns add "card$card"
		on "$card" sysctl -qe net.ipv6.conf.all.disable_ipv6=1 net.ipv4.igmp_max_memberships=2000
	done
	connect 0 1 2 3
	await_mlx4_en
}

# share_address CARD MAC: as a bridge or a virtual router asks for one, until the case ends.
share_address() {
	on "$1" bridge fdb add "$2" dev "${netdev[$1]}" self
	defer await_mlx4_en
	defer on "$1" bridge fdb delete "$2" dev "${netdev[$1]}" self
	await_mlx4_en
}

# expect_answers CARD...: to card 1, which first has to find each by broadcast.
expect_answers() {
	local card
	on 1 ip neighbour flush all
	for card; do
		on "$card" ip neighbour flush all
		on 1 ping -q -c 1 -w 10 "${address[card]}" >/dev/null || fail "card $card does not answer"
	done
}

vfs_are_up() {
	local steering=("/sys/bus/pci/devices/${pci[0]}"/virtfn*/mcg/steering_mode)
	[ "$(cat "${steering[@]}" 2>/dev/null | grep -cv unknown)" = "$1" ]
}

# load_functions VFS [OPTION...]: mlx4_core alone, for the test module to drive.
load_functions() {
	core_only num_vfs="$1" probe_vf="$1" "${@:2}"
	PATIENCE=600 wait_for vfs_are_up "$1"
	find_vfs
	load_test_module
}

# reserve_qps CARD COUNT: they begin at ${qpn[CARD]}.
reserve_qps() {
	ON=$1 expect_drive reserve qps qps="$2"
	qpn[$1]=$succeeded
}

# function_row CARD: what the host knows of it, as NAME=VALUE words.
function_row() {
	ask_driver functions | grep "^function=$(($1 ? $1 - first_vf + 1 : 0)) "
}

# expect_holdings "GROUPS/MEMBERSHIPS ...": of the host and of each VF.
expect_holdings() {
	expect_eq "groups and memberships" "$(ask_driver functions |
		sed -E 's/.* groups=([0-9]+) memberships=([0-9]+) .*/\1\/\2/' | xargs)" "$1"
}

holds_nothing() {
	[[ $(function_row "$1") == *" groups=0 memberships=0 "* ]]
}

# await_restart VF: after a reset. Its driver finds out with its next command. If one was under way, it
# may first wait 70 seconds for the host to acknowledge that one, and as long for the next to time out.
await_restart() {
	PATIENCE=600 wait_for logged "${pci[$1]}: mlx4_restart_one was ended, ret=0"
}

# kill_function VF: resets it, and waits until its driver has started again.
kill_function() {
	mark_log
	reset_function "$1"
	wait_for holds_nothing "$1"
	await_restart "$1"
}

has_joined_since() {
	[ "$(word attaches "$(table_summary)")" -gt "$1" ]
}

# kill_function_under_load VF SEED: it dies in the middle of a stream of commands.
kill_function_under_load() {
	local before
	before=$(word attaches "$(table_summary)")
	spawn eval "echo '${pci[$1]} garbage commands seed=$2 count=1000000 qpn=${qpn[$1]} qps=64' >$test_module"
	wait_for has_joined_since "$before"
	kill_function "$1"
}

# reset_function VF: a function-level reset, as when a virtual machine dies.
reset_function() {
	echo 1 >"/sys/bus/pci/devices/${pci[$1]}/reset"
}

# reaches FROM TO
reaches() {
	on "$1" ping -q -c 1 -W 2 "${address[$2]}" >/dev/null
}

# all_answer FROM CARD...: each card but the sender answers a ping to the group of all hosts.
all_answer() {
	local card replies
	replies=$(on "$1" ping -L -n -c 2 -i 0.5 -W 2 -I "${netdev[$1]}" 224.0.0.1 2>&1)
	for card in "${@:2}"; do
		[ "$card" = "$1" ] || [[ $replies == *"from ${address[card]}:"* ]] || return
	done
}

# expect_full_mesh CARD...: unicast and multicast pass from each to every other.
expect_full_mesh() {
	local from to
	for from; do
		on "$from" sysctl -q net.ipv4.icmp_echo_ignore_broadcasts=0
		[ "$from" != 0 ] || defer sysctl -q net.ipv4.icmp_echo_ignore_broadcasts=1
	done
	for from; do
		for to; do
			[ "$to" -le "$from" ] || wait_for reaches "$from" "$to"
		done
		wait_for all_answer "$from" "$@"
	done
}
