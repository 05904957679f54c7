# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # shared with the other files of all.sh
# A feed from card 1, sockets that listen to it, and what mcgtool trace says of them.

feed=$lib_dir/feed.py
group=239.1.2.3
trace_seconds=1

# [RATE=N] start_feed GROUP/PORT[/NETDEV]...
start_feed() {
	local stream parts streams=()
	for stream; do
		IFS=/ read -ra parts <<<"$stream"
		streams+=("${parts[2]:-${netdev[1]}}/${parts[0]}/${parts[1]}")
	done
	spawn_on 1 "$feed" send "${RATE:-20}" "${streams[@]}"
}

# [NETNS=NAME] start_listener NETDEV GROUP PORT [WORD...]: as $listener. feed.py has the words.
start_listener() {
	listener_command=(${NETNS:+nsenter "--net=/run/netns/$NETNS"} "$feed" listen "$@")
	spawn_listener
}

spawn_listener() {
	: >"$scratch/heard"
	spawn "${listener_command[@]}" >>"$scratch/heard"
	listener=$spawned
	wait_for listener_has_said listening
}

restart_listener() {
	stop "$listener"
	spawn_listener
}

listener_has_said() {
	[[ $(<"$scratch/heard") == *"$1"* ]]
}

# The listener gets a datagram from now on.
await_datagram() {
	: >"$scratch/heard"
	wait_for listener_has_said .
}

# expect_trace VERDICT CAUSE [ARG...]: by default of $group.
expect_trace() {
	local arguments=("${@:3}")
	[ $# -gt 2 ] || arguments=("$group")
	run mcgtool -j trace "${arguments[@]}" --duration "$trace_seconds"
	expect_fields verdict="$1" cause="$2"
	case $1 in
	received) expect_status 0 ;;
	unknown) expect_status 4 ;;
	*) expect_status 1 ;;
	esac
}

# expect_layers LAYER...: of the last trace, with a ! after the one that loses the packets.
expect_layers() {
	local rest=$out layers=()
	while [[ $rest =~ \"layer\":\"([a-z]*)\"[^}]*\"loses\":(true|false)(.*) ]]; do
		layers+=("${BASH_REMATCH[1]}$([ "${BASH_REMATCH[2]}" = false ] || echo !)")
		rest=${BASH_REMATCH[3]}
	done
	expect_eq "the layers in $out" "${layers[*]}" "$*"
}

# expect_loss CAUSE LAYER [ARG...]: the listener, which has yet to get a datagram, gets none.
expect_loss() {
	expect_trace lost "$1" "${@:3}"
	[[ $out =~ \"layer\":\"([a-z]*)\"[^}]*\"loses\":true ]] || fail "no layer loses them in $out"
	expect_eq "the losing layer in $out" "${BASH_REMATCH[1]}" "$2"
	expect_eq "what the listener got" "$(<"$scratch/heard")" listening
}

# Those that the last trace gave.
run_the_commands() {
	[[ $out =~ \"commands\":\[\"([^]]*)\"\] ]] || fail "no command in $out"
	sh -ec "${BASH_REMATCH[1]//\",\"/$'\n'}" >/dev/null
}

# expect_received_after COMMAND [ARG...]: of trace
expect_received_after() {
	"$1"
	await_datagram
	expect_trace received null "${@:2}"
}

# expect_mended CAUSE LAYER [ARG...]
expect_mended() {
	expect_loss "$@"
	expect_received_after run_the_commands "${@:3}"
}

# add_veth_container NAME BRIDGE: its eth0 is a veth whose other end, NAME, is a port of the bridge.
add_veth_container() {
	ip netns add "$1"
	defer ip netns delete "$1"
	add_link 0 "$1" master "$2" type veth peer name eth0 netns "$1"
	ip -n "$1" link set eth0 up
}

# enslave MASTER: card 0's interface, until the master is deleted.
enslave() {
	ip link set dev "${netdev[0]}" master "$1"
}
