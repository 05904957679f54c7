#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The firmware's own joins, for a management controller that shares a port.

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

group_mac=01:00:5e:01:00:07
own_mac=02:00:00:00:00:bc

firmware_says() {
	cx3ctl 0 firmware | grep -qx "$*"
}

# ask join|leave MAC ANSWER
ask() {
	cx3ctl 0 "firmware-$1" 1 "$2" 8
	wait_for firmware_says pending 0
	expect_contains "$(cx3ctl 0 firmware)" "answer $3"
}

# expect_frames COUNT: after one more to the group and one more to the controller's own address.
expect_frames() {
	on 1 "$ip_groups" send "${netdev[1]}" 7 1
	on 1 bash -c 'echo >/dev/udp/192.0.2.200/9'
	wait_for reaches 1 0
	expect_contains "$(cx3ctl 0 firmware)" "frames.8 $1"
}

hears_while_it_is_joined() {
	CARDS=2 load_ethernet
	connect 0 1
	on 1 ip neighbour add 192.0.2.200 lladdr $own_mac dev "${netdev[1]}"
	ask join $group_mac 0
	expect_frames 1
	ask join $own_mac 0
	expect_frames 3
	ask leave $group_mac 0
	ask leave $own_mac 0
	expect_frames 3
}

is_refused_in_flow_steering() {
	card_set dmfs=1
	load_ethernet "$dmfs_option"
	ask join $group_mac 1
}

run_cases hears_while_it_is_joined is_refused_in_flow_steering
