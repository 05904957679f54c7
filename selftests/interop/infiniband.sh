#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Debian's diagnostics, verbs examples, benchmarks and uDAPL tests, on a subnet under opensm.
# seconds: 100

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

start_subnet() {
	CARDS=2 load_driver
	start_sm
	connect 0 1
}

ibstat_shows_the_port() {
	run ibstat "${dev[1]}" 1
	expect_status 0
	expect_contains "${out//$'\n'/ }" "State: Active Physical state: LinkUp Rate: 40 Base lid: 4 LMC: 0 SM lid: 2"
}

ibnetdiscover_finds_every_node() {
	run ibnetdiscover
	expect_status 0
	expect_eq complaints "$err" ""
	expect_eq "switches, cards and link ends" \
		"$(grep -c ^Switch <<<"$out") $(grep -c ^Ca <<<"$out") $(grep -c 4xQDR <<<"$out")" "1 2 8"
}

saquery_lists_nodes_paths_and_members() {
	run saquery NodeRecord
	expect_eq "node records" "$(grep -c 'NodeRecord dump' <<<"$out")" 5
	run saquery --src-to-dst 2:4
	expect_contains "$out" "PathRecord dump"
	run saquery --smkey 1 -m 0xc000
	expect_eq "members of IPoIB's broadcast group" "$(grep -c PortGid <<<"$out")" 2
}

# The switch sends a group to the ports that have joined it, and to no others.
ibroute_shows_the_joined_ports() {
	run ibroute -M 1 0xc000 0xc000
	expect_status 0
	expect_contains "$out" $'\n0xc000        x   x   \n'
}

# exchange PROGRAM ARG...: one that meets its peer over TCP.
exchange() {
	start_server 1 "$@" -d "${dev[1]}"
	await_server listens_on_tcp
	expect_client "$@" -d "${dev[0]}" "${address[1]}"
	expect_server_success
}

pingpong() {
	exchange "$@" -n 100 -e -c
	expect_contains "$out" "100 iters in"
	expect_lacks "$(<"$scratch/server")" "invalid data"
}

# perftest PROGRAM BYTES ITERATIONS ARG...
perftest() {
	local size=(-s "$2")
	[[ $1 != ib_atomic* ]] || size=()
	exchange "$1" "${size[@]}" -n "$3" -F "${@:4}"
	grep -qE "^ *$2 +$3 +[0-9]" <<<"$out" || fail "no result in:"$'\n'"$out"
}

qperf_runs() {
	start_server 1 qperf
	await_server listens_on_tcp
	expect_client qperf "${address[1]}" --time 2 --timeout 60 --loc_id "${dev[0]}:1" --rem_id "${dev[1]}:1" "$1"
	# A verifying test prints only its name.
	[[ $1 == ver_* ]] || grep -qE '(bw|latency|msg_rate) += +[0-9.]*[1-9]' <<<"$out" ||
		fail "no result in:"$'\n'"$out"
}

# dapltest_runs TEST ARG...: both ends are on the provider's one port.
# It knows its peer only by an IP address, which the -1u provider cannot use.
dapltest_runs() {
	start_server 0 dapltest -T S -D ofa-v2-mlx4_0-1
	await_server server_has_said "Service Point Ready"
	expect_client dapltest -T "$1" -D ofa-v2-mlx4_0-1 -s "${address[0]}" -i 100 "${@:2}"
	expect_contains "${out^^}" MB/SEC
	expect_lacks "${out^^}${err^^}" ERROR
}

# dtestx_exchanges PROVIDER: in UD mode, where each end gets four datagrams.
dtestx_exchanges() {
	start_server 0 dtestx -u -P "$1"
	await_server listens_on_tcp
	run timeout 300 stdbuf -oL dtestx -c -u -P "$1" -h "${address[0]}"
	wait_for server_has_said UD_AH_FREE
	expect_eq "datagrams at the client and the server" \
		"$(grep -c "^Recv RMR message" <<<"$out") $(grep -c "^Recv RMR message" "$scratch/server")" "4 4"
}

dtestx_passes() {
	dtestx_exchanges "$1"
	expect_status 0
	expect_contains "$out" "UD test PASSED"
	expect_server_success
}

cases=(ibstat_shows_the_port ibnetdiscover_finds_every_node saquery_lists_nodes_paths_and_members
	ibroute_shows_the_joined_ports
	"pingpong ibv_"{rc,uc,ud,srq}_pingpong
	"perftest ib_"{send,write,read}"_bw 65536 500"
	"perftest ib_send_bw 2048 500 -c UD"{," -g"}
	"perftest ib_atomic_lat 8 100"
	"qperf_runs "rc_{bw,bi_bw,lat,rdma_read_bw,rdma_read_lat,rdma_write_bw,rdma_write_lat,rdma_write_poll_lat}
	"qperf_runs "rc_{compare_swap,fetch_add}_mr "qperf_runs "ver_rc_{compare_swap,fetch_add}
	"qperf_runs "ud_{bw,bi_bw,lat}
	"dapltest_runs P "{RR,RW}" 4096 2"
	"dapltest_runs T -V client SR 256 server RW 4096 client RR 4096 server SR 256"
	"dtestx_passes ofa-v2-mlx4_0-1u"
	# This provider then destroys an address handle that it has freed, and usually crashes.
	"dtestx_exchanges ofa-v2-mlx4_0-1")
for_all_cases start_subnet
run_cases "${cases[@]}"
