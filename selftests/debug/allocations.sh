#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Fails each allocation made beneath one of our functions, in turn.
# seconds: 400

# shellcheck source=selftests/lib/all.sh
. "$(dirname "$0")/../lib/all.sh"

injectors=(/sys/kernel/debug/{failslab,fail_page_alloc})
kernel_symbols=$MCG_BUILD/cache/linux-debug/source/System.map
pci_driver=/sys/bus/pci/drivers/mlx4_core

# set_injectors ATTRIBUTE VALUE
set_injectors() {
	local injector
	for injector in "${injectors[@]}"; do
		echo "$2" >"$injector/$1"
	done
}

# set_range require|reject FUNCTION: from the files, since /proc/kallsyms takes minutes to read here.
set_range() {
	local base=0 start size end
	read -r start _ _ end _ < <(grep -m1 -A1 " $2\$" "$kernel_symbols" | xargs)
	if [ -n "$start" ]; then
		size=$((0x$end - 0x$start))
	else
		read -r start size _ < <(nm -S "$MCG_BUILD/$(uname -r)/mlx4_core.ko" | grep " $2\$") ||
			fail "neither the kernel nor the module has a function $2"
		base=$(</sys/module/mlx4_core/sections/.text) size=0x$size
	fi
	set_injectors "$1-start" "$(printf %#x $((base + 0x$start)))"
	set_injectors "$1-end" "$(printf %#x $((base + 0x$start + size)))"
}

# Arms the calling shell, or what it then executes.
arm() {
	echo "$nth" >/proc/self/fail-nth
}

# write_armed FILE LINE: sets $status.
write_armed() {
	status=0
	arm
	echo "$2" 2>/dev/null >"$1" || status=1
	echo 0 >/proc/self/fail-nth
}

run_armed() {
	run bash -c 'echo "$0" >/proc/self/fail-nth && exec "$@"' "$nth" "$@"
}

injected() {
	[ "$(<"${injectors[0]}/times")$(<"${injectors[1]}/times")" != 11 ]
}

# each_allocation FUNCTION STEP [ARG...]: repeats the step until no allocation is left to fail.
# Only a leave may need none.
each_allocation() {
	local nth
	set_injectors verbose 0
	set_injectors ignore-gfp-wait N
	echo 0 >"${injectors[1]}/min-order"
	echo N >"${injectors[1]}/ignore-gfp-highmem"
	set_range require "$1"
	# kmemleak allocates a record for every object.
	set_range reject __alloc_object
	for ((nth = 1; ; nth++)); do
		set_injectors times 1
		echo "allocation $nth"
		"${@:2}"
		injected || break
	done
	[ $nth -gt 1 ] || [ "$2" = leave ] || fail "$1 allocated nothing"
	echo "# failed $((nth - 1)) allocations beneath $1" >&3
}

probe() {
	local device=/sys/bus/pci/devices/${pci[0]}
	[ ! -e "$device/driver" ] || echo "${pci[0]}" >$pci_driver/unbind
	write_armed $pci_driver/bind "${pci[0]}"
	if [ "$status" = 0 ]; then
		expect_drive attach ib group=1 groups=2 qps=2
		expect_eq members "$(card_members)" "1:100,101 2:100,101"
	else
		injected || fail "the probe failed by itself"
		[ ! -e "$device/mcg" ] || fail "the failed probe left its files"
	fi
}

at_probe() {
	core_only log_num_mcg=8 mcg_cache=1
	each_allocation "$1" probe
}

load() {
	unload_driver
	run_armed modprobe --ignore-install mlx4_core
	injected || expect_status 0
	[ "$status" != 0 ] || expect_eq cards "$("$client" cards)" "${pci[0]}"
}

at_load() {
	core_only
	each_allocation genl_register_family load
}

# The join that finds no memory for its record is refused, as on the stock driver without a mailbox.
join_and_leave() {
	local first=$((nth * 10)) joined
	write_armed $test_module "${pci[0]} attach eth group=$first groups=3 qps=10"
	joined=$(<$test_module)
	[ "$joined" = "30 0" ] || expect_eq "the joins" "$joined" "29 -12"
	expect_eq "members on the card" "$(card_members | tr -cd ,: | wc -c)" "${joined% *}"
	drive detach eth group=$first groups=3 qps=10
	expect_eq "the leaves, and what is left" "$succeeded $(card_members)$(waiting_joins)" "${joined% *} "
}

leave() {
	expect_drive attach eth group=1 groups=3 qps=10
	write_armed $test_module "${pci[0]} detach eth group=1 groups=3 qps=10"
	expect_eq "the leaves" "$(<$test_module)" "30 0"
	expect_eq members "$(card_members)" ""
}

# at_change FUNCTION STEP
at_change() {
	card_set hash=collide
	core_only mcg_cache=1
	load_test_module
	each_allocation "$@"
	expect_consistent
	expect_words "$(table_summary)" cache_state=1 cache_mismatches=0
}

listen() {
	expect_drive attach eth group=1 groups=2
	write_armed $test_module "${pci[0]} promisc_add eth qpn=200"
	case $(<$test_module) in
	"1 0")
		expect_eq members "$(card_members)" "1:100,200 2:100,200"
		expect_drive promisc_remove eth qpn=200
		;;
	*) expect_eq "the refusal" "$(<$test_module) $(card_members)" "0 -12 1:100 2:100" ;;
	esac
	expect_drive detach eth group=1 groups=2
}

# Without memory for its record, a join is refused as on the stock driver.
spill() {
	write_armed "$test_module" "${pci[0]} attach eth group=1"
	case $(<"$test_module") in
	"1 0")
		expect_eq waiting "$(waiting_joins)" 1:100:spilled
		expect_drive detach eth group=1
		;;
	*)
		expect_eq "the refusal" "$(<"$test_module")" "0 -12"
		drive detach eth group=1
		;;
	esac
	expect_eq "what is left" "$(waiting_joins)$(port_state default_multicast)" none
}

at_a_spill() {
	card_set hash=1
	core_only log_num_mcg=8
	expect_drive attach ib group=1000 groups=129 qpn=900
	each_allocation mcg_b0_attach spill
}

# A listener gets the event, or learns that it lost one.
overfill() {
	spawn "$client" events >"$scratch/events" 2>&1
	wait_for grep -q listening "$scratch/events"
	write_armed $test_module "${pci[0]} attach ib group=1 qpn=200"
	expect_eq "the refusal" "$(<$test_module)" "0 -12"
	wait_for grep -q 'group_full\|ENOBUFS' "$scratch/events"
	stop "$spawned"
	rm "$scratch/events"
}

at_an_event() {
	core_only log_mcg_size=8
	expect_drive attach ib group=1 qps=56
	each_allocation mcg_netlink_event overfill
}

ask() {
	run_armed "$client" "$1" "${pci[0]}"
	[ "$status" = 0 ] || expect_eq "the error" "$err" ENOMEM
}

at_a_request() {
	core_only
	each_allocation get_table ask table
}

# A rule without a record is refused, so the record is always whole.
add_a_rule() {
	local before
	before=$(cx3ctl 0 rules)
	run_armed ethtool -N "${netdev[0]}" flow-type udp4 dst-port $((5000 + nth)) action 0 loc 1
	expect_recorded
	if card_has_rule udp; then
		ethtool -N "${netdev[0]}" delete 1
	else
		expect_contains "$err" "Cannot allocate memory"
		injected || fail "the rule was refused by itself"
	fi
	expect_eq "the card's rules" "$(cx3ctl 0 rules)" "$before"
}

at_a_rule() {
	card_set dmfs=1
	load_ethernet $dmfs_option
	taints_driver
	connect 0
	await_mlx4_en
	each_allocation mcg_dmfs_attach add_a_rule
}

probe_in_dmfs() {
	local device=/sys/bus/pci/devices/${pci[0]}
	[ ! -e "$device/driver" ] || echo "${pci[0]}" >$pci_driver/unbind
	write_armed $pci_driver/bind "${pci[0]}"
	if [ "$status" = 0 ]; then
		expect_words "$(table_summary)" steering=2 groups=0
	else
		injected || fail "the probe failed by itself"
		[ ! -e "$device/mcg" ] || fail "the failed probe left its files"
	fi
}

at_probe_in_dmfs() {
	card_set dmfs=1
	core_only $dmfs_option
	each_allocation mcg_lifecycle_start_table probe_in_dmfs
}

exec 3>&1
run_cases "at_probe mcg_lifecycle_bind" "at_probe mcg_lifecycle_start_table" \
	"at_probe mcg_sizing_map_table" at_load \
	"at_change mcg_b0_attach join_and_leave" "at_change mcg_b0_detach leave" \
	"at_change mcg_b0_listen listen" at_a_spill at_an_event at_a_request \
	at_a_rule at_probe_in_dmfs
