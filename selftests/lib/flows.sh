# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # shared with the other files of all.sh
# Device-managed flow steering (DMFS).

dmfs_option=log_num_mgm_entry_size=-1

# add_rule LOCATION ARG...: on card 0, through ethtool, until the case ends.
add_rule() {
	# ethtool exits 0 after a refusal.
	expect_eq "what ethtool said" "$(ethtool -N "${netdev[0]}" flow-type "${@:2}" loc "$1" 2>&1)" ""
	defer ethtool -N "${netdev[0]}" delete "$1"
}

card_has_rule() {
	[[ $(cx3ctl 0 rules) == *"$1"* ]]
}

# qp_of MAC: the first QP that has a rule for it.
qp_of() {
	cx3ctl 0 rules | awk -v match_="dst_mac=${1//:/}" '$6 == match_ { print $4; found = 1; exit } END { exit !found }' ||
		fail "no rule for $1"
}

# comparable_rules: lines of PORT PRIORITY QPN WORD..., in one spelling and order.
comparable_rules() {
	perl -lane 'BEGIN { %types = (1, "default", 3, "multicast_default", 4, "mirror_received", 5, "mirror_sent",
		6, "unicast_sniffer", 7, "multicast_sniffer") }
		($port, $priority, $qpn, @words) = @F;
		@words = grep !/^(ethernet|infiniband|ipv4)$/, map s/^rule_type=(\d)/$types{$1}/r, @words;
		# Both ports share an InfiniBand group.
		$port = 0 if /gid=/;
		print join " ", $port, $priority, $qpn, sort @words' | sort
}

# The driver's record of card 0's rules is the card's own list, and its counts agree.
expect_recorded() {
	local card dump summary
	wait_for read_views rules cx3ctl 0 rules
	expect_eq "the record against the card" "$(comparable_rules <<<"$dump")" \
		"$(cut -d" " -f2- <<<"$card" | comparable_rules)"
	expect_words "$summary" missed=0 memberships="$(grep -c . <<<"$card" || true)"
}

# expect_rule TEXT OWNER: on our driver, mcgtool lists such a rule, and the record is right.
expect_rule() {
	! on_stock_driver || return 0
	expect_recorded
	run mcgtool groups "${dev[0]}"
	expect_listed "$1" "$2"
}

# expect_listed TEXT OWNER: in the last run's list of groups.
expect_listed() {
	expect_status 0
	grep -A1 -F "$1" <<<"$out" | grep -qF "$2" || fail "no rule '$1' of $2 in:"$'\n'"$out"
}
