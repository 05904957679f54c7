#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mcgtool bridge through silence, moves, lost events, a reload and 500 guests, and in a machine.
# guest: --cpus 1 --card vfs=2 --card ''
# seconds: 400

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"
# shellcheck source=selftests/lib/hypervisor.sh
. "$lib_dir/hypervisor.sh"
# shellcheck source=selftests/lib/bridge.sh
. "$lib_dir/bridge.sh"
# shellcheck source=selftests/lib/virtual_machine.sh
. "$lib_dir/virtual_machine.sh"

first=$(container_mac 1)
second=$(container_mac 2)

a_served_container() {
	start_service
	add_container 1 10
	wait_for pings_from ct1 10.0.10.1
	wait_for pings_from ct1 fd00:10::3
}

# The bridge announces an entry that has aged as it does one that is flushed.
silence_container() {
	inside ct1 sysctl -q net.ipv6.conf.eth0.disable_ipv6=1
	inside ct1 ip address flush dev eth0
	ip link set dev veth1 type bridge_slave fdb_flush
	! has_learned "$first" veth1 || fail "the bridge still knows the container"
}

a_silent_guest_stays_and_one_that_moves_goes() {
	a_served_container
	silence_container
	# The second container shows that the service has caught up, before and after its restart.
	add_container 2 20
	await_registered "$first $second"
	stop "$service"
	ip link delete veth2
	start_service
	await_registered "$first"

	add_link 1 moved link vlan10 address "$first" type macvlan
	on 1 ip address add 10.0.11.1/24 dev moved
	on 1 ip neighbour add 10.0.11.2 lladdr "$(</sys/class/net/bond0/address)" dev moved
	wait_for eval "! pings_from card1 10.0.11.2 && has_registered ''"
}

# systemd is the first process of a namespace of its own, and starts nothing but the unit.
the_unit_serves_a_new_container() {
	local unit=/run/systemd/system/mcgtool-bridge.service
	defer mcgtool bridge --once
	defer rm -rf /run/systemd /usr/local/sbin/mcgtool
	install -D "$lib_dir/../../user/mcgtool/bridge/${unit##*/}" $unit
	printf '[Unit]\nDefaultDependencies=no\n' | install -D /dev/stdin $unit.d/alone.conf
	cp "$(command -v mcgtool)" /usr/local/sbin/
	container=other spawn unshare --pid --fork --kill-child --mount-proc \
		/usr/lib/systemd/systemd --unit="${unit##*/}"
	defer kill -KILL "$spawned"
	wait_for pgrep -x mcgtool
	expect_contains "$(<"/proc/$(pgrep -x mcgtool)/status")" $'CapEff:\t0000000000001000'
	add_container 1 10
	expect_container_reaches_all
	ip link delete veth1
	await_registered ""
}

a_bond_fails_over() {
	a_served_container
	ip link set dev "$(</sys/class/net/bond0/bonding/active_slave)" down
	defer ip link set dev "${ports[1]}" up
	defer ip link set dev "${ports[1]}" down
	defer ip link set dev "${ports[0]}" up
	wait_for pings_from ct1 10.0.10.1
}

netlink_drops() {
	awk '$2 == 0 { sum += $9 } END { print sum }' /proc/net/netlink
}

events_are_lost() {
	a_served_container
	kill -STOP "$service"
	defer kill -CONT "$service"
	invent_addresses bond0 10 1500
	add_container 2 20
	ip link delete veth1
	wait_for has_learned "$second" veth2
	expect_between "events that were dropped" "$(netlink_drops)" 1 100000
	kill -CONT "$service"
	await_registered "$second"
	ip link set dev bond0 type bridge_slave fdb_flush
}

has_so_many() {
	[ "$(registered | wc -w)" = "$1" ]
}

# The far ends of their veths share a namespace, and speak first to check their IPv6 addresses.
fifty_come_and_go() {
	local number
	for ((number = $1; number < $1 + 50; number++)); do
		echo "link add near$number up group 9 master vmbr0 type veth peer far$number netns crowd address $(container_mac $number)"
	done | ip -batch -
	seq -f "link set far%g up" "$1" $(($1 + 49)) | ip -n crowd -batch -
	PATIENCE=300 wait_for has_so_many 50
	ip link delete group 9
	await_registered ""
}

held_by_card() {
	card_groups | cut -d" " -f2- | sort
	cx3ctl 0 port 1
}

service_memory() {
	awk '$1 == "RssAnon:" { print $2 }' "/proc/$service/status"
}

five_hundred_come_and_go() {
	local round before memory
	add_namespace crowd
	inside crowd sysctl -q net.ipv6.conf.default.router_solicitations=0
	sysctl -q net.ipv6.conf.default.disable_ipv6=1
	defer sysctl -q net.ipv6.conf.default.disable_ipv6=0
	start_service
	await_mlx4_en
	before=$(held_by_card)
	for ((round = 0; round < 10; round++)); do
		fifty_come_and_go $((1000 + round * 50))
		[ $round != 1 ] || memory=$(service_memory)
	done
	expect_as_before held_by_card
	expect_eq registrations "$(grep -c ' register ' "$scratch/service")" 500
	echo "# KiB after 100 and after 500: $memory $(service_memory)" >&3
	# The allocator may keep a few pages more or fewer.
	expect_between "KiB of memory" "$(service_memory)" 1 $((memory + 64))
}

# A bridge on a VLAN of a single port. Its addresses go with the port's interface.
the_card_is_reloaded() {
	may_configure
	defer rm -rf /run/mcgtool
	load_host b0
	add_link 1 vlan10 link "${netdev[1]}" type vlan id 10
	on 1 ip address add 10.0.10.1/24 dev vlan10
	add_link 0 vmbr0 address 06:00:00:00:00:01 type bridge vlan_filtering 1
	plug_in() {
		ip link set dev "${netdev[0]}" up
		ip link add link "${netdev[0]}" name tagged up master vmbr0 type vlan id 10
		bridge vlan add dev tagged vid 10 pvid untagged
	}
	plug_in
	start_service
	add_container 1 10
	wait_for pings_from ct1 10.0.10.1
	silence_container
	devlink dev reload "pci/${pci[0]}"
	wait_for find_netdev 0
	plug_in
	await_registered "$first" "${netdev[0]}"
	expect_contains "$(bridge fdb show dev "${netdev[0]}")" "06:00:00:00:00:01 self"
	if ! on_stock_driver; then
		configure_another_size
		expect_tool 0 apply --force
		await_registered "$first" "${netdev[0]}"
	fi
	ip link delete veth1
	await_registered "" "${netdev[0]}"
}

in_a_virtual_machine() {
	load_host b0
	start_vm
	in_vm sh -ec "ip address flush dev eth0
		ip link add br0 up type bridge
		ip link set eth0 master br0
		ip netns add inner
		ip link add veth up master br0 type veth peer eth0 netns inner
		ip -n inner link set eth0 up
		ip -n inner address add $vm_address/24 dev eth0"
	! in_vm ip netns exec inner ping -q -c 1 -W 3 "${address[1]}" || fail "it needs no help"
	in_vm sh -c 'mcgtool bridge >/run/said 2>&1 &'
	wait_for in_vm ip netns exec inner ping -q -c 1 -W 2 "${address[1]}"
	wait_for in_vm ip netns exec inner ping -q -c 1 -W 2 "${address[0]}"
}

exec 3>&1
run_cases the_card_is_reloaded in_a_virtual_machine "given a_bridged_host" \
	a_silent_guest_stays_and_one_that_moves_goes events_are_lost five_hundred_come_and_go \
	the_unit_serves_a_new_container a_bond_fails_over
