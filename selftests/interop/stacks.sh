#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mcgtool trace on a hundred random stacks of interfaces, and other ones on the stock driver.
# guest: --cpus 1
# seconds: 400

[ "$(</run/guest/driver)" = stock ] && first=201 || first=101
FIRST=$first STACKS=100 exec "$(dirname "$0")/../mlx4_mcg/trace_stacks.sh"
