#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# doctor's CPU time and memory on 100 MB and 1 GB of log, beside grep on the same stream.
set -eu

# stream_log BYTES EVERY: a syslog in which one line in EVERY is a refusal.
stream_log() {
	local block
	block=$(awk -v every="$2" 'BEGIN {
		split("usb 1-1: new high-speed USB device number %d using xhci_hcd|" \
			"audit: type=1400 apparmor=\"STATUS\" operation=\"profile_load\" pid=%d|" \
			"EXT4-fs (sda%d): mounted filesystem with ordered data mode. Quota mode: none.|" \
			"TCP: request_sock_TCP: Possible SYN flooding on port %d. Sending cookies.", other, "|")
		for (line = 1; line <= 1000; line++)
			printf "Mar  4 09:15:02 feed7 kernel: [%d.004417] " (line % every ? other[line % 4 + 1] : \
				"mlx4_core 0000:21:00.0: MGM at index %x is full") "\n", line, line
	}')
	yes "$block" | head -c "$1"
}

# measure BYTES EVERY COMMAND...: sets $seconds, $kib and $said.
measure() {
	local figures
	figures=$(mktemp)
	said=$(stream_log "$1" "$2" | /usr/bin/time -q -o "$figures" -f '%U %S %M' "${@:3}") || true
	read -r seconds kib < <(awk '{ print $1 + $2, $3 }' "$figures")
	rm "$figures"
}

row() {
	local by_grep refusals
	measure "$1" "$2" grep -cE 'MGM at index .* is full'
	by_grep=$seconds refusals=$said
	measure "$1" "$2" build/mcgtool -j doctor -
	[[ $said == *"\"count\":$refusals,"* ]] || { echo "doctor did not count $refusals: $said" >&2; exit 1; }
	awk -v bytes="$1" -v n="$refusals" -v s="$seconds" -v kib="$kib" -v grep="$by_grep" 'BEGIN {
		printf "%7d %9d %7.2f %8.2f %9.1f %11.2f\n", bytes / 1e6, n, s, s * 1e9 / bytes, kib / 1024, grep }'
}

echo "mcgtool doctor on a piped log"
printf '%7s %9s %7s %8s %9s %11s\n' MB refusals "CPU s" ns/byte "peak MiB" "grep CPU s"
row 100000000 1000
row 1000000000 1000
row 100000000 1
