# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # shared with the other files of all.sh
# IP multicast under the stock mlx4_en. Card 1 sends and card 0 receives.

ip_groups=$lib_dir/ip_groups.py
# The test module's number for the MAC of ip_groups.py's group 0.
mac_base=$((0x5e010000))

# start_ethernet [CHAINS OPTION...]: with so few chains, hashes collide.
# shellcheck disable=SC2120 # the options are optional
start_ethernet() {
	card_set hash="${1:-512}"
	CARDS=2 load_ethernet "$(size_option 8)" "${@:2}"
	connect 0 1
	raise_socket_limits
}

# [ON=CARD] listen join|watch|count FIRST COUNT
listen() {
	start_server "${ON:-0}" "$ip_groups" "$1" "${netdev[${ON:-0}]}" "$2" "$3"
	await_server server_has_said listening
}

# change_macs add|delete CARD FIRST COUNT: the interface's list has the MACs of ip_groups.py's groups.
change_macs() {
	local group
	for ((group = $3; group < $3 + $4; group++)); do
		printf 'fdb %s 01:00:5e:01:%02x:%02x dev %s self\n' "$1" $((group >> 8)) $((group & 255)) "${netdev[$2]}"
	done | on "$2" bridge -force -batch -
}

# join_macs CARD FIRST COUNT: until the case ends.
join_macs() {
	change_macs add "$@"
	defer await_mlx4_en
	defer eval "change_macs delete $* 2>/dev/null"
	await_mlx4_en
}

# It changes the table in a worker, some time after it was asked to.
await_mlx4_en() {
	PATIENCE=300 wait_for workers_are_idle
}

workers_are_idle() {
	! grep -qs '(kworker/u.*) [RD] ' /proc/[0-9]*/stat
}

# card_holds MAC: card 0 has an entry or a rule for it.
card_holds() {
	local listing=table
	[ "$(</sys/module/mlx4_core/parameters/log_num_mgm_entry_size)" != -1 ] || listing=rules
	[[ $(cx3ctl 0 $listing) == *"${1//:/}"* ]]
}

# mac_of CARD
mac_of() {
	[[ $(on "$1" ip link show dev "${netdev[$1]}") =~ link/ether\ ([^ ]*) ]] || fail "card $1 has no address"
	echo "${BASH_REMATCH[1]}"
}

# set_link CARD ARG...
set_link() {
	on "$1" ip link set dev "${netdev[$1]}" "${@:2}"
	await_mlx4_en
}

# await_groups COUNT: so many of ip_groups.py's are in the table.
await_groups() {
	PATIENCE=300 wait_for card_has "$1"
}

# mlx4_en attaches in the background, and asking often would take its CPU.
card_has() {
	[ "$(card_groups | grep -c 01005e01)" != "$1" ] || return 0
	sleep 1
	return 1
}

# send FIRST COUNT: and waits until the listener has the last group's datagram.
send() {
	on 1 "$ip_groups" send "${netdev[1]}" "$1" "$2"
	wait_for server_has_said "received $(($1 + $2 - 1))"
}

expect_received() {
	expect_eq "datagrams, and different groups among them" \
		"$(grep -c received "$scratch/server") $(sort -u "$scratch/server" | grep -c received)" "$1 $1"
}

# hold_macs FIRST GROUPS QPS: other QPs than mlx4_en's are in these groups, until the case ends.
hold_macs() {
	expect_drive attach eth group=$((mac_base + $1)) groups="$2" qpn=9000 qps="$3"
	defer drive detach eth group=$((mac_base + $1)) groups="$2" qpn=9000 qps="$3"
}

# switch_on promisc|allmulticast, once the table has a group that mlx4_en has not joined.
switch_on() {
	ip link set dev "${netdev[0]}" "$1" on
	defer ip link set dev "${netdev[0]}" "$1" off
	wait_for listens_in_a_held_group
	# This takes the lock under which mlx4_en changes the table.
	ip link set dev "${netdev[0]}" address "$(<"/sys/class/net/${netdev[0]}/address")"
}

listens_in_a_held_group() {
	[[ $(card_groups) == *9000,* ]]
}

# after_removals promisc|allmulticast
# Of 150 groups, 60 have left the table, some from the heads of chains, and 30 were never in it.
# The stock driver loses track of the entries that moved up.
after_removals() {
	local before
	hold_macs 0 120 1
	before=$(card_groups)
	expect_drive detach eth group=$mac_base groups=60 qpn=9000
	expect_between "entries that moved" "$(card_groups | grep -cvxF "$before")" 3 60
	listen watch 0 150
	switch_on "$1"
	send 0 150
	if on_stock_driver; then
		expect_between "groups that the stock driver delivers" "$(grep -c received "$scratch/server")" 90 149
	else
		expect_received 150
	fi
}

# port_has NAME PATTERN: on card 0's first port.
port_has() {
	cx3ctl 0 port 1 | grep -qxE "$1 $2"
}

# add_link CARD NAME ARG...: until the case ends.
add_link() {
	on "$1" ip link add name "$2" up "${@:3}"
	defer on "$1" ip link delete "$2"
}

answers() {
	on 1 ping -q -c 1 -W 2 "$@" >/dev/null
}

# expect_reachable NETDEV [PEER]: from card 1's interface, or from PEER on top of it.
expect_reachable() {
	local peer=${2:-${netdev[1]}}
	ip address add 198.51.100.1/24 dev "$1"
	on 1 ip address add 198.51.100.2/24 dev "$peer"
	defer on 1 ip address delete 198.51.100.2/24 dev "$peer"
	on 1 ip neighbour flush all
	wait_for answers 198.51.100.1
}
