#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# apply puts the network back: when the size fails, when it is killed, and under network managers.
# guest: --cpus 1 --card vfs=2 --card ''
# driver: ours
# seconds: 600

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"
# shellcheck source=selftests/lib/hypervisor.sh
. "$lib_dir/hypervisor.sh"
# shellcheck source=selftests/lib/virtual_machine.sh
. "$lib_dir/virtual_machine.sh"

a_hypervisor() {
	load_hypervisor
	bond_and_bridge_by_hand
	add_guests
	remember_hypervisor
}

what_cannot_be_restored_is_listed() {
	configure_another_size
	add_link 0 tunnel type vxlan id 7 dstport 4789 dev spare
	tc qdisc add dev spare clsact
	defer tc qdisc delete dev spare clsact
	ip nexthop add id 9 via 192.0.2.9 dev vmbr0
	defer ip nexthop delete id 9
	ip route add 198.18.0.0/24 nhid 9
	expect_tool 2 apply "pci/${pci[0]}"
	expect_json '.devices[0].cannot_restore | join("; ")' \
		"the nexthop objects, and their routes, on vmbr0; the tc rules of spare; the vxlan interface tunnel"
}

# The driver falls back to its safe shape, which is not the old size either.
the_card_refuses_the_new_size() {
	local old
	old=$(mcg_file num_qp_per_mcg)
	mcgtool config set "pci/${pci[0]}" log_mcg_size=11 log_num_mcg=14 >/dev/null
	defer mcgtool config unset
	cx3ctl 0 set fail_cmd=INIT_HCA:1
	expect_tool 1 apply "pci/${pci[0]}" --force
	expect_json '.devices[0] | [.went_back, .not_restored]' '[true,[]]'
	expect_contains "$out" firmware-refusal
	expect_eq "QPs in a group" "$(mcg_file num_qp_per_mcg)" "$old"
	expect_hypervisor_as_before
}

the_card_stays_down_for_a_while() {
	local old
	old=$(mcg_file num_qp_per_mcg)
	configure_another_size
	cx3ctl 0 set fail_every=INIT_HCA:1
	run mcgtool apply --force
	cx3ctl 0 set fail_every=INIT_HCA:0
	expect_status 1
	expect_said "is down"
	run mcgtool apply
	expect_status 1
	expect_said "It has gone back to"
	expect_eq "QPs in a group" "$(mcg_file num_qp_per_mcg)" "$old"
	expect_hypervisor_as_before
}

# [FORCE=1] kill_apply CALL N [STRACE-OPTION...]: as it makes that call for the Nth time.
kill_apply() {
	run strace -qq -o "$scratch/calls" -e "inject=$1:signal=KILL:when=$2" "${@:3}" \
		mcgtool apply "pci/${pci[0]}" ${FORCE:+--force}
	expect_status 137
	[ ! -e "/sys/bus/pci/devices/${pci[2]}/driver" ] ||
		expect_contains "$(ip link)" "$assigned_mac brd ff:ff:ff:ff:ff:ff, vlan 10, qos 3, spoof checking on"
}

# Each run takes over from the last, and gets further.
killed_at_each_step() {
	local unbind=/sys/bus/pci/drivers/mlx4_core/unbind call
	configure_another_size
	FORCE=1 kill_apply rename 1 -e trace=rename
	FORCE=1 kill_apply write 1 -e trace=write -P $unbind
	kill_apply write 2 -e trace=write -P $unbind
	# Its first act after the reload.
	kill_apply openat 1 -e trace=openat -P "/sys/bus/pci/devices/${pci[0]}/mlx4_port1"
	expect_new_size
	expect_tool 1 apply --check
	# The rest are netlink's messages, and at last the removal of the journal.
	for ((call = 40; ; call += call / 5)); do
		kill_apply sendmsg $call -e trace=sendmsg,unlink -e verbose=none -e inject=unlink:signal=KILL:when=2
		! grep -qF "unlink(\"$journal\"" "$scratch/calls" || break
	done
	expect_tool 0 apply
	expect_hypervisor_as_before
}

under_ifupdown2() {
	load_hypervisor
	ln -s /usr/share/ifupdown2/ifupdown2 "$scratch/ifup"
	ln -s /usr/share/ifupdown2/ifupdown2 "$scratch/ifquery"
	mkdir -p /run/network
	cat >"$scratch/interfaces" <<-EOF
		auto bond0
		iface bond0
		    bond-slaves ${ports[*]}
		    bond-mode active-backup
		    bond-miimon 100
		auto vmbr0
		iface vmbr0
		    address ${address[0]}/24
		    gateway ${address[1]}
		    bridge-ports bond0
		    bridge-stp off
		    bridge-vlan-aware yes
		    bridge-vids 10-20
	EOF
	defer ip link delete bond0
	defer ip link delete vmbr0
	modprobe -a bonding bridge
	python3 "$scratch/ifup" -a -i "$scratch/interfaces"
	add_guests
	remember_hypervisor
	configure_another_size
	expect_tool 0 apply --force
	expect_hypervisor_as_before
	python3 "$scratch/ifquery" --check bond0 -i "$scratch/interfaces"
}

networkd_has_configured() {
	grep -qs ADMIN_STATE=configured "/run/systemd/netif/links/$(<"/sys/class/net/$1/ifindex")"
}

# udev gives the new interfaces other names, and networkd puts the ports into their bond itself.
under_systemd_networkd() {
	local units=/run/systemd/network
	load_hypervisor
	defer rm -rf /run/systemd /run/udev
	mkdir -p $units /run/udev/rules.d
	ln -s /dev/null /run/udev/rules.d/60-rdma-persistent-naming.rules
	printf '[Match]\nPath=*pci-%s\n[Link]\nNamePolicy=path\n' "${pci[0]}" >$units/10-ports.link
	printf '[Match]\nOriginalName=*\n[Link]\nMACAddressPolicy=none\n' >$units/20-others.link
	# Under SR-IOV the bridge hears only its port's address.
	printf '[NetDev]\nName=%s\nKind=%s\nMACAddress=06:00:00:00:00:01\n%b\n' \
		bond0 bond '[Bond]\nMode=active-backup\nMIIMonitorSec=0.1' >$units/bond0.netdev
	printf '[NetDev]\nName=%s\nKind=%s\nMACAddress=06:00:00:00:00:01\n%b\n' \
		vmbr0 bridge '[Bridge]\nVLANFiltering=yes' >$units/vmbr0.netdev
	printf '[Match]\nPath=*pci-%s\n[Network]\nBond=bond0\n' "${pci[0]}" >$units/ports.network
	# Without a cost the kernel derives one from the speed, and networkd adds the bond before it has any.
	printf '[Match]\nName=bond0\n[Network]\nBridge=vmbr0\n[Bridge]\nCost=4\n%b\n' \
		'[BridgeVLAN]\nVLAN=10-20\n[BridgeVLAN]\nPVID=1\nEgressUntagged=1' >$units/bond0.network
	printf '[Match]\nName=vmbr0\n[Network]\nAddress=%s/24\nGateway=%s\nIPv6AcceptRA=no\n' "${address[@]:0:2}" >$units/vmbr0.network
	# networkd gives up on a device that takes too long to make, so its modules are loaded first.
	modprobe -a bonding bridge
	spawn /usr/lib/systemd/systemd-udevd
	wait_for test -e /run/udev/control
	udevadm trigger --subsystem-match net --action add
	udevadm settle
	find_ports
	expect_lacks "${ports[*]}" eth
	printf '[Match]\nName=%s\n[Network]\nBond=bond0\nPrimarySlave=yes\n' "${ports[0]}" >$units/first-port.network
	defer ip link delete bond0
	defer ip link delete vmbr0
	SYSTEMD_LOG_TARGET=console spawn /usr/lib/systemd/systemd-networkd
	wait_for test -e /sys/class/net/vmbr0
	(PATIENCE=300 wait_for networkd_has_configured vmbr0) || fail "$(ip -brief link; grep STATE /run/systemd/netif/links/*)"
	add_guests
	remember_hypervisor
	configure_another_size
	expect_tool 0 apply --force
	expect_hypervisor_as_before
	wait_for networkd_has_configured "${ports[0]}"
	wait_for networkd_has_configured "${ports[1]}"
}

describe_infiniband() {
	local iov=("/sys/bus/pci/devices/${pci[1]}"/infiniband/*/ports/1)
	describe_namespace card1
	cat "/sys/bus/pci/devices/${pci[1]}"/mlx4_port{1,2,1_mtu} "${iov[0]}/gids/0"
}

# The subnet manager is on card 0, and so outlives the reload of card 1.
ipoib_with_a_partition() {
	may_configure
	CARDS=2 load_driver
	printf 'Default=0x7fff,ipoib: ALL=full;\ntenant=0x0001,ipoib: ALL=full;\n' >"$scratch/partitions"
	start_sm --Pconfig "$scratch/partitions" --sweep 2
	connect 0 1
	add_link 0 near link "${netdev[0]}" type ipoib pkey 0x8001
	ip address add 10.0.1.1/24 dev near
	on 1 ip -batch - <<-EOF
		link add link ${netdev[1]} name far up type ipoib pkey 0x8001
		link set far mtu 1500
		address add 10.0.1.2/24 dev far
		route add 203.0.113.0/24 via 10.0.1.1
	EOF
	wait_for pings_from card1 10.0.1.1
	wait_for settled describe_infiniband
	mcgtool config set "pci/${pci[1]}" log_mcg_size=9 >/dev/null
	expect_tool 0 apply "pci/${pci[1]}" --force
	expect_eq "QPs in a group" "$(mcg_file num_qp_per_mcg 1)" 120
	wait_for pings_from card1 10.0.1.1
	wait_for pings_from card1 "${address[0]}"
	expect_as_before describe_infiniband
}

# The kernel deletes a bond of IPoIB with its last port.
a_bond_of_ipoib() {
	may_configure
	CARDS=2 load_driver
	start_sm --sweep 2
	connect 0 1
	on 1 ip -batch - <<-EOF
		address flush dev ${netdev[1]}
		link set ${netdev[1]} down
		link add bond1 type bond mode active-backup miimon 100
		link set ${netdev[1]} master bond1
		link set bond1 up
		address add ${address[1]}/24 dev bond1
	EOF
	wait_for pings_from card1 "${address[0]}"
	wait_for settled describe_infiniband
	mcgtool config set "pci/${pci[1]}" log_mcg_size=9 >/dev/null
	expect_tool 0 apply "pci/${pci[1]}" --force
	wait_for pings_from card1 "${address[0]}"
	expect_as_before describe_infiniband
}

partitions_of_vf() {
	cat "/sys/bus/pci/devices/${pci[0]}"/infiniband/*/iov/{*.1/ports/1/pkey_idx/{0,1,2},ports/1/admin_guids/1} | xargs
}

a_vf_keeps_its_partitions() {
	local iov before
	may_configure
	load_with_vfs ib 1 1
	iov=$(echo "/sys/bus/pci/devices/${pci[0]}"/infiniband/*/iov/*.1)
	echo 3 >"$iov/ports/1/pkey_idx/0"
	echo 5 >"$iov/ports/1/pkey_idx/1"
	before=$(partitions_of_vf)
	expect_contains "$before" "3 5 none"
	configure_another_size
	expect_tool 0 apply --force
	expect_eq "its partitions and GUID" "$(partitions_of_vf)" "$before"
}

a_virtual_machine_is_asked_for_separately() {
	may_configure
	load_host b0
	ip link set dev "${netdev[0]}" vf 0 mac $assigned_mac
	start_vm
	expect_vm_pings
	configure_another_size
	run mcgtool apply --force
	expect_status 2
	expect_said "held by a virtual machine"
	expect_said "Add --reset-vms"
	expect_tool 0 apply --force --reset-vms
	expect_new_size
	expect_contains "$(ip link show dev "${netdev[0]}")" $assigned_mac
	wait_for reaches 0 1
}

run_cases under_ifupdown2 under_systemd_networkd ipoib_with_a_partition a_bond_of_ipoib \
	a_vf_keeps_its_partitions a_virtual_machine_is_asked_for_separately "given a_hypervisor" \
	what_cannot_be_restored_is_listed the_card_refuses_the_new_size the_card_stays_down_for_a_while \
	killed_at_each_step
