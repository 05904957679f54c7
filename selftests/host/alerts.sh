#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The alert rules, as Prometheus's own promtool reads and evaluates them.

# shellcheck source=selftests/lib/ktap.sh
. "$(dirname "$0")/../lib/ktap.sh"
cd "$(dirname "$0")/../.." || exit

rules=user/monitoring/alerts.yml

the_rules_are_well_formed() {
	build/cache/promtool check rules --lint-fatal $rules
}

each_fires_when_it_should() {
	local alert
	build/cache/promtool test rules selftests/host/alerts.yml
	while read -r alert; do
		grep -q "alertname=\"$alert\"" selftests/host/alerts.yml || fail "no test makes $alert fire"
	done < <(sed -n 's/.*- alert: //p' $rules)
}

each_id_is_one_of_the_catalogue() {
	local id
	for id in $(grep -oP '\bid[=!]~?"\K[^"]+' $rules | tr '|' ' '); do
		grep -qF "\"$id\"" user/diagnose/catalogue/*.inc || fail "there is no finding $id"
	done
	[ -n "$id" ]
}

run_cases the_rules_are_well_formed each_fires_when_it_should \
	each_id_is_one_of_the_catalogue
