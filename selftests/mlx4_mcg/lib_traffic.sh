# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the tests read what is set here
# For the tests and benchmarks of attach, stress, scale and bench.

# shellcheck source=selftests/mlx4_mcg/lib_table.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib_table.sh"

fault_counts='[.lost, .duplicated, .invalid, .corrupt, .errors]'

have_small_table() {
	have_driver log_mcg_size=8 log_num_mcg=8
}

# [NETNS=NAME] serve ADDRESS [ARG...]: starts $server, which is reached as --peer $peer.
serve() {
	: >"$scratch/served"
	spawn ${NETNS:+ip netns exec "$NETNS"} mcgtool bench serve --listen "$1:0" "${@:2}" \
		>>"$scratch/served" 2>&1
	server=$spawned
	wait_for server_said 'listening on ([^,]*),'
	peer=${BASH_REMATCH[1]}
}

server_said() {
	[[ $(<"$scratch/served") =~ $1 ]]
}

# expect_clean ARG...: mcgtool's scale or bench finds no fault.
expect_clean() {
	run mcgtool -j "$@"
	expect_status 0
	expect_json "$fault_counts" "[0,0,0,0,0]"
}

# expect_moves MESSAGES BYTES ARG...: a bench, in which each end that can count sees them all.
expect_moves() {
	run mcgtool -j bench "${@:3}" --iterations "$1" --size "$2"
	expect_status 0
	expect_json "[$fault_counts, .client.bytes, .server.messages // $1, .bytes_per_sec > 0]" \
		"[[0,0,0,0,0],$(($1 * $2)),$1,true]"
}

# expect_rally ARG...: a ping-pong of 50, with percentiles in order.
expect_rally() {
	run mcgtool -j bench "$@" --latency --iterations 50
	expect_status 0
	expect_json '.latency | [.samples, 0 < .p50_ns, .p50_ns <= .p99_ns, .p99_9_ns <= .max_ns]' \
		"[50,true,true,true]"
}

# Until the case ends, rxe0 is a Soft-RoCE device at 192.0.2.1, on an interface that leads nowhere.
add_soft_roce() {
	need_guest
	modprobe -a crc32_generic dummy rdma_rxe rdma_ucm
	ip link add soft0 mtu 4200 multicast on type dummy
	defer ip link del soft0
	ip address add 192.0.2.1/24 dev soft0
	ip link set soft0 up
	rdma link add rxe0 type rxe netdev soft0
	defer rdma link delete rxe0
}

# Until the case ends, the network namespace "far" has 198.51.100.2, and this one .1.
add_far_namespace() {
	need_guest
	ip netns add far
	defer ip netns del far
	ip link add near0 type veth peer name far0 netns far
	defer ip link del near0
	ip address add 198.51.100.1/24 dev near0
	ip link set near0 up
	ip -n far address add 198.51.100.2/24 dev far0
	ip -n far link set far0 up
}
