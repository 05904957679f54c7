#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A VF in a virtual machine of its own, which runs the stock driver of an older kernel.
# guest: --cpus 1 --card vfs=2 --card ''
# seconds: 360

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"
# shellcheck source=selftests/lib/virtual_machine.sh
. "$lib_dir/virtual_machine.sh"

vm_kernel=5.10

vm_has_said() {
	in_vm grep -q "$1" /run/said
}

# Each sends once to a group of its own, which the other two have joined.
expect_multicast() {
	in_vm sh -c '"$@" >/run/said &' - "$ip_groups" join eth0 0 3
	spawn_on 1 "$ip_groups" join "${netdev[1]}" 0 3 >"$scratch/second"
	listen join 0 3
	wait_for vm_has_said listening
	wait_for holds_text "$scratch/second" listening
	wait_for all_have_joined
	"$ip_groups" send "${netdev[0]}" 0 1
	on 1 "$ip_groups" send "${netdev[1]}" 1 1
	in_vm "$ip_groups" send eth0 2 1
	wait_for server_has_said "received 2"
	wait_for holds_text "$scratch/second" "received 2"
	wait_for vm_has_said "received 2"
	# A sender hears itself through its own kernel.
	local all="listening received 0 received 1 received 2"
	expect_eq "the host" "$(sort "$scratch/server" | xargs)" "$all"
	expect_eq "the second card" "$(sort "$scratch/second" | xargs)" "$all"
	expect_eq "the guest" "$(in_vm sort /run/said | xargs)" "$all"
}

all_have_joined() {
	[ "$(card_groups | grep -c '01005e01.*,')" = 3 ] && [ "$(cx3ctl 1 table | grep -c 01005e01)" = 3 ]
}

# pingpong rc|ud|srq: the card copies between the two machines' memories.
pingpong() {
	local program=("ibv_$1_pingpong" -g 0 -n 20 -s 500 -e -c)
	start_server 0 "${program[@]}" -d "${dev[0]}"
	await_server listens_on_tcp
	expect_client vf-guest run vm timeout 200 "${program[@]}" "${address[0]}"
	expect_server_success
}

# carries_traffic b0|dmfs QPS: so many fill a group.
carries_traffic() {
	local transport size=()
	[ "$1" = dmfs ] || size=("$(size_option 11)")
	load_host "$1" "${size[@]}"
	start_vm
	expect_contains "$(in_vm uname -r)" $vm_kernel.
	expect_eq "the guest's taint" "$(in_vm cat /proc/sys/kernel/tainted)" 0
	expect_vm_pings
	expect_multicast
	for transport in rc ud srq; do
		pingpong $transport
	done
	run in_vm mcgtool -j attach
	expect_status 0
	expect_json '[.advertised, .attached, .delivered, .stopped_by]' "[$2,$2,$2,\"group-full\"]"
	in_vm rmmod mlx4_en mlx4_ib mlx4_core
	vf-guest stop vm
}

# a_killed_guest_is_replaced b0|dmfs
a_killed_guest_is_replaced() {
	load_host "$1"
	kill_vm_in_a_stream_of_joins
	start_vm
	expect_vm_pings
	in_vm mcgtool attach --qps 10
	vf-guest stop vm
}

joins_on_infiniband() {
	CARDS=2 load_driver num_vfs=1,0,0
	start_sm
	connect 0 1
	start_vm ib_ipoib ib0
	expect_vm_pings
	in_vm modprobe rdma_ucm
	in_vm sh -c '"$@" >/run/said 2>&1 &' - stdbuf -oL mckey -m 239.1.2.3 -b $vm_address -c 3 -C 3
	wait_for vm_has_said receiving
	expect_client mckey -m 239.1.2.3 -b "${address[0]}" -s -C 3
	wait_for vm_has_said "data transfers complete"
	vf-guest stop vm
}

recovers_with_its_host() {
	load_host b0
	start_vm
	expect_vm_pings
	cx3ctl 0 fatal
	PATIENCE=300 wait_for logged "mlx4_restart_one was ended, ret=0"
	PATIENCE=300 wait_for in_vm sh -c 'dmesg | grep -q "mlx4_restart_one was ended, ret=0"'
	wait_for in_vm ip address add $vm_address/24 dev eth0
	in_vm ip link set dev eth0 up
	wait_for in_vm ping -q -c 1 -W 2 "${address[1]}"
	vf-guest stop vm
}

run_cases "carries_traffic "{"b0 504","dmfs 244"} "a_killed_guest_is_replaced "{b0,dmfs} \
	joins_on_infiniband recovers_with_its_host
