#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The quick part of "make test-model": the states near the start, and a few seeds under ASan.

# shellcheck source=selftests/lib/ktap.sh
. "$(dirname "$0")/../lib/ktap.sh"
cd "$(dirname "$0")/../.." || exit

every_state_within_eight_steps() {
	build/model/search search 8
}

random_sequences() {
	build/model/search wander 1 200 500
	build/model/wander wander 1 12 500
}

damaged_rules_from_a_vf() {
	build/model/wander rules 1 5000
}

run_cases every_state_within_eight_steps random_sequences damaged_rules_from_a_vf
