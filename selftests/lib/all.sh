# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The one file that a test sources. The files below source nothing, and each uses only those
# before it. A test that needs no driver may source ktap.sh alone.

lib_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=selftests/lib/ktap.sh
. "$lib_dir/ktap.sh"
# shellcheck source=selftests/lib/driver.sh
. "$lib_dir/driver.sh"
# shellcheck source=selftests/lib/table.sh
. "$lib_dir/table.sh"
# shellcheck source=selftests/lib/subnet.sh
. "$lib_dir/subnet.sh"
# shellcheck source=selftests/lib/programs.sh
. "$lib_dir/programs.sh"
# shellcheck source=selftests/lib/traffic.sh
. "$lib_dir/traffic.sh"
# shellcheck source=selftests/lib/operator.sh
. "$lib_dir/operator.sh"
# shellcheck source=selftests/lib/ethernet.sh
. "$lib_dir/ethernet.sh"
# shellcheck source=selftests/lib/functions.sh
. "$lib_dir/functions.sh"
# shellcheck source=selftests/lib/flows.sh
. "$lib_dir/flows.sh"
# shellcheck source=selftests/lib/sockets.sh
. "$lib_dir/sockets.sh"
