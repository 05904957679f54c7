#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The netlink family, the tracepoints and the log lines.

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

counters_events_and_traces() {
	local tracing=/sys/kernel/tracing group=ff0e0000000000000000000000000001 events
	card_set hash=1
	core_only log_mcg_size=8 log_num_mcg=8
	spawn "$client" events >"$scratch/events"
	echo 1 >$tracing/events/mlx4_mcg/enable
	wait_for grep -q listening "$scratch/events"

	expect_drive attach ib port=2 group=1 qps=57 succeeded=56 error=ENOMEM
	expect_drive detach ib port=2 group=1 qpn=150 qps=6
	expect_drive attach ib port=2 group=1 qpn=150
	cx3ctl 0 set fail_cmd=MGID_HASH:1
	drive attach ib port=2 group=2
	expect_drive attach ib port=2 group=2 groups=130 succeeded=128 error=ENOMEM

	expect_words "$(table_summary)" device="${pci[0]}" asked_log_size=8 asked_log_num=8 steering=1 \
		entry_size=256 qps_per_group=56 entries=256 icm_bytes=65536 limited_by=0 heads=128 \
		heads_used=1 overflow=128 overflow_used=128 fullest=51 fullest_peak=56 attaches=185 \
		detaches=6 refused_group_full=1 refused_table_full=2 refused_firmware=1 \
		refused_corrupt=0 cache_state=0 groups_peak=129

	wait_for grep -q "table_full.*0083 " "$scratch/events"
	events=$(sed "1d; s/ device=${pci[0]} / /; s/ protocol=0 port=2 / /" "$scratch/events")
	expect_eq events "$events" "high_water gid=$group qpn=150 scope=0 used=51 capacity=56
group_full gid=$group qpn=156 cause=0 scope=0 used=56 capacity=56
high_water gid=${group%01}75 qpn=100 scope=1 used=116 capacity=128
table_full gid=${group%01}82 qpn=100 cause=1 scope=1 used=128 capacity=128
table_full gid=${group%01}83 qpn=100 cause=1 scope=1 used=128 capacity=128"

	run cat $tracing/trace
	expect_contains "$out" "mlx4_mcg_attach: device=${pci[0]} gid=ff0e::1 qpn=155 protocol=0 port=2 index="
	expect_contains "$out" "mlx4_mcg_detach: device=${pci[0]} gid=ff0e::1 qpn=150 "
	expect_contains "$out" "qpn=156 protocol=0 port=2 cause=group-full err=-12"

	run kernel_log
	expect_contains "$out" "is full: group ff0e::1 has 56 QPs, QP 00009c refused; raise log_mcg_size"
	expect_contains "$out" "No AMGM entries left: the table of 256 entries is full, group ff0e::82 refused; raise log_num_mcg"
	expect_contains "$out" "group ff0e::2 failed: firmware error"
}

dumps() {
	local details
	core_only log_num_mgm_entry_size=12
	expect_drive attach ib port=2 group=1 qps=1016
	expect_drive attach ib group=2
	expect_drive attach ib port=2 group=2 qpn=101
	expect_drive attach unicast group=3
	details=$(ask_driver group-details)
	expect_contains "$details" "00000001 protocol=0 port=2 member_count=1016 members=100,101,"
	expect_contains "$details" "00000002 protocol=0 member_count=2 members=100,101"
	expect_contains "$details" "00000003 protocol=1 port=1 unicast=yes member_count=1 members=100"

	details=$(client_as_nobody group-details "${pci[0]}")
	expect_contains "$details" "member_count=1016"
	expect_lacks "$details" "members="
	run client_as_nobody events
	expect_eq "listening without CAP_NET_ADMIN" "$err" EPERM

	# A join goes through while a dump waits for its reader, and marks the pass.
	expect_drive attach ib group=10 groups=1500
	run "$client" paused-dump "${pci[0]}" $test_module "${pci[0]} attach ib group=10"
	expect_eq "an undisturbed pass" "$out" "groups=1503 paged=True interrupted=False"
	run "$client" paused-dump "${pci[0]}" $test_module "${pci[0]} attach ib group=10 qpn=101"
	expect_eq "a disturbed pass" "$out" "groups=1503 paged=True interrupted=True"

	run "$client" paused-dump "${pci[0]}" /sys/bus/pci/drivers/mlx4_core/unbind "${pci[0]}"
	expect_eq "a pass whose card goes away" "$err" EAGAIN
}

malformed_requests() {
	have_driver
	run "$client" malformed "${pci[0]}"
	expect_eq replies "$out$err" "nameless EINVAL EINVAL
unknown ENODEV ENODEV
unterminated EINVAL EINVAL
empty EINVAL EINVAL
long EINVAL EINVAL
foreign EINVAL EINVAL
truncated EINVAL EINVAL
undumped ENOTSUP
event ENOTSUP
after OK"
}

a_dump_sends_no_command() {
	local before
	core_only
	expect_drive attach ib groups=100
	before=$(table_commands)
	expect_eq "groups that nobody is told of" "$(client_as_nobody group-details "${pci[0]}" | wc -l)" 100
	expect_eq "groups that root is told of" "$(ask_driver groups | wc -l)" 100
	expect_eq commands $(($(table_commands) - before)) 0
}

an_unread_dump_does_not_keep_the_module() {
	local reader
	core_only
	expect_drive attach ib groups=1500
	setpriv --reuid=65534 --regid=65534 --clear-groups /usr/bin/python3 -IS - stalled-dump "${pci[0]}" \
		<"$client" >"$scratch/reader" 2>&1 &
	reader=$!
	defer stop $reader
	wait_for holds_text "$scratch/reader" stalled
	unload_driver
	# The rest of the dump must not call into the module that has gone.
	kill -USR1 $reader
	run wait $reader
	expect_status 1
}

run_cases malformed_requests a_dump_sends_no_command an_unread_dump_does_not_keep_the_module \
	counters_events_and_traces dumps
