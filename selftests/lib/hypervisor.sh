# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # shared with the files of all.sh, which comes first
# A host as Proxmox lays it out, in a guest with "--card vfs=2 --card ''": both ports of card 0 are
# in bond0, under the VLAN-aware bridge vmbr0. Card 1 is the wire, with 10.0.V.1 on VLANs 10 and 20.
# The first VF is 10.0.10.3, on a VLAN that the host forces. Container N is on VLAN 10 or 20.

assigned_mac=02:00:00:00:00:f0
journal=/run/mcgtool/apply/journal.json

# inside NAMESPACE COMMAND...
inside() {
	nsenter --net="/run/netns/$1" "${@:2}"
}

add_namespace() {
	ip netns add "$1"
	defer ip netns delete "$1"
}

find_ports() {
	local path
	for path in "/sys/bus/pci/devices/${pci[0]}"/net/*; do
		ports[$(<"$path/dev_port")]=${path##*/}
	done
	netdev[0]=${ports[0]}
}

load_hypervisor() {
	may_configure
	defer rm -rf /run/mcgtool
	CARDS=2 load_with_vfs eth 2,0,0 2,0,0
	connect 1
	find_ports
	on 1 ip -batch - <<-EOF
		link add link ${netdev[1]} name vlan10 up type vlan id 10
		link add link ${netdev[1]} name vlan20 up type vlan id 20
		address add 10.0.10.1/24 dev vlan10
		address add 10.0.20.1/24 dev vlan20
		address add fd00:10::1/64 dev vlan10 nodad
		address add fd00:20::1/64 dev vlan20 nodad
	EOF
}

bond_and_bridge_by_hand() {
	defer ip link delete bond0
	defer ip link delete vmbr0
	ip -batch - <<-EOF
		link add bond0 mtu 4000 type bond mode active-backup miimon 100
		link set ${ports[0]} master bond0
		link set ${ports[1]} master bond0
		link add vmbr0 up type bridge vlan_filtering 1
		link set bond0 up master vmbr0
		address add ${address[0]}/24 dev vmbr0
		route add default via ${address[1]} dev vmbr0 proto kernel onlink
	EOF
	bridge vlan add dev bond0 vid 10-20
}

# An address and its check take effect when the VF's driver starts.
start_restricted_vf() {
	ip link set dev "${ports[0]}" vf 0 mac $assigned_mac vlan 10 qos 3 spoofchk on
	echo "${pci[2]}" >/sys/bus/pci/drivers/mlx4_core/unbind
	echo "${pci[2]}" >/sys/bus/pci/drivers/mlx4_core/bind
	PATIENCE=300 wait_for find_netdev 2
	[ ! -e /run/udev/control ] || { udevadm settle && find_netdev 2; }
	add_namespace card2
	ip link set dev "${netdev[2]}" netns card2 name tenant
	netdev[2]=tenant
	on 2 ip -batch - <<-EOF
		link set tenant up
		address add 10.0.10.3/24 dev tenant
		address add fd00:10::3/64 dev tenant nodad
		route add default via 10.0.10.1
	EOF
}

container_mac() {
	printf '02:00:00:0c:%02x:%02x\n' $(($1 >> 8)) $(($1 & 255))
}

# add_container N VLAN: the namespace ctN, with 10.0.VLAN.(100 + N) on its eth0.
add_container() {
	add_namespace "ct$1"
	ip link add "veth$1" up master vmbr0 type veth peer eth0 netns "ct$1" address "$(container_mac "$1")"
	defer eval "ip link delete veth$1 2>/dev/null"
	bridge -batch - <<-EOF
		vlan delete dev veth$1 vid 1
		vlan add dev veth$1 vid $2 pvid untagged
	EOF
	inside "ct$1" ip -batch - <<-EOF
		link set eth0 up
		address add 10.0.$2.$((100 + $1))/24 dev eth0
		address add fd00:$2::$((100 + $1))/64 dev eth0 nodad
	EOF
}

# The second VF is disabled, and its interface has one of everything that a reload destroys.
furnish_disabled_vf() {
	find_netdev 3
	ip link set dev "${ports[0]}" vf 1 state disable
	defer ip link delete vmbr1
	ip -batch - <<-EOF
		link set ${netdev[3]} down
		link set ${netdev[3]} name spare address 02:00:00:00:00:f1 mtu 2000 txqueuelen 77 alias kept
		link property add dev spare altname the-second-function
		link set spare up allmulticast on
		address add 198.51.100.1/24 dev spare label spare:1
		address add 198.51.100.9/24 dev spare
		address add fd00:99::1/64 dev spare nodad
		route add 203.0.113.0/25 table 7 via 198.51.100.2 mtu 1400
		route add 203.0.113.128/25 nexthop via 198.51.100.2 nexthop via ${address[1]} weight 3
		route add fd00:98::/64 via fd00:99::2 metric 5
		neighbour add 198.51.100.2 lladdr 02:00:00:00:00:02 dev spare
		neighbour add proxy 198.51.100.7 dev spare
		neighbour add 192.0.2.77 lladdr 02:00:00:00:00:77 dev vmbr0
		link add vmbr1 type bridge vlan_filtering 1
		link set vmbr1 addrgenmode none
		link set vmbr1 up
		link add link spare name spare.30 up master vmbr1 type vlan id 30 egress-qos-map 1:2
		link set spare.30 type bridge_slave cost 7 learning off
		link add link spare name spare.31 up type vlan id 31
		link add link spare.31 name shared up type ipvlan mode l3
		link add link spare name lent netns ct1 address 02:00:00:00:00:f2 type macvlan mode bridge
	EOF
	# The host has an interface of that name too.
	inside ct1 ip -batch - <<-EOF
		link set lent name bond0 up
		address add 198.51.100.5/24 dev bond0
	EOF
	bridge -batch - <<-EOF
		vlan delete dev spare.30 vid 1
		vlan add dev spare.30 vid 5 pvid untagged
		vlan add dev spare.30 vid 40-50
		fdb add 02:00:00:00:00:33 dev spare.30 master static vlan 5
		fdb add 02:00:00:00:00:34 dev spare self
	EOF
	sysctl -q net.ipv4.conf.spare.arp_ignore=2
	ethtool -K "${ports[0]}" gro off
	ethtool -G "${ports[0]}" rx 512
}

add_guests() {
	start_restricted_vf
	add_container 1 10
	add_container 2 20
	bridge fdb add "$(container_mac 1)" dev bond0 self
	bridge fdb add "$(container_mac 2)" dev bond0 self
	furnish_disabled_vf
}

# describe_namespace [NAME]: without what is numbered or timed anew.
describe_namespace() {
	{
		ip ${1:+-n "$1"} -details -oneline link
		ip ${1:+-n "$1"} -oneline -batch - <<-EOF
			address
			route show table all
			neighbour show nud permanent
			neighbour show proxy
		EOF
		bridge ${1:+-n "$1"} -oneline -batch - <<-EOF | grep -E 'PVID|02:00:00:.*(static|self)' || true
			vlan
			fdb
		EOF
	} | sed -E "s/^[0-9]+: //; s/@if[0-9]+//; s/[a-z_]+timer +[0-9.]+|link_failure_count [0-9]+//g
		s/(00:..:..:..|[0-9a-f]{2}(:[0-9a-f]{2}){3})(:fe:80:00:00)/QPN\3/g; s/^/$1: /" | sort
}

describe_hypervisor() {
	local name
	for name in "" card2 ct1; do
		describe_namespace "$name"
	done
	sysctl net.ipv4.conf.spare.arp_ignore
	ethtool -k "${ports[0]}"
	ethtool -g "${ports[0]}"
}

# settled DESCRIBE...: IPv6 has checked its addresses. Keeps the description in $before.
settled() {
	before=$("$@")
	! grep -v ' \(spare\|shared\|bond0\)[. ]' <<<"$before" | grep -q tentative
}

is_as_before() {
	"$@" 2>&1 | diff <(echo "$before") - >"$scratch/difference"
}

# expect_as_before DESCRIBE...: links take a moment to come up.
expect_as_before() {
	(wait_for is_as_before "$@") || fail "$(<"$scratch/difference")"
}

# pings_from NAMESPACE ADDRESS
pings_from() {
	inside "$1" ping -q -c 1 -W 2 "$2" >/dev/null
}

expect_every_ping() {
	wait_for pings_from card1 "${address[0]}"
	wait_for pings_from card2 10.0.10.1
	wait_for pings_from ct1 10.0.10.3
	wait_for pings_from ct1 fd00:10::1
	wait_for pings_from ct2 10.0.20.1
}

remember_hypervisor() {
	expect_every_ping
	wait_for settled describe_hypervisor
	expect_contains "$before" "link-state disable"
}

expect_hypervisor_as_before() {
	expect_every_ping
	expect_as_before describe_hypervisor
	[ ! -e $journal ] || fail "the journal is still there"
}

# Sets $qps to what a group will then hold.
configure_another_size() {
	local size=9
	[ "$(mcg_file num_qp_per_mcg)" != 120 ] || size=10
	qps=$(((1 << size) / 4 - 8))
	mcgtool config set "pci/${pci[0]}" log_mcg_size=$size >/dev/null
}

expect_new_size() {
	expect_eq "QPs in a group" "$(mcg_file num_qp_per_mcg)" "$qps"
}
