# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What monitoring.sh does in the booted root, under systemd.

# shellcheck source=selftests/lib/ktap.sh
. /ktap.sh
scratch=/run
card=0000:00:10.0
units=(mcgtool-metrics.timer mcgtool-monitor.service)

# serves NAME PATTERN: node_exporter has such a line. The page is kept as /NAME.scrape.
serves() {
	local page
	exec {page}<>/dev/tcp/127.0.0.1/9100 || return
	printf 'GET /metrics?collect[]=textfile HTTP/1.0\r\n\r\n' >&"$page"
	cat <&"$page" >"/$1.scrape"
	exec {page}<&-
	grep -qx "$2" "/$1.scrape"
}

# As serves, without waiting for the timer.
soon_serves() {
	systemctl start mcgtool-metrics.service && serves "$@"
}

journal_has() {
	[[ $(journalctl -o cat -u mcgtool-monitor) == *"$1"* ]]
}

has_active_port() {
	grep -qs ACTIVE /sys/class/infiniband/*/ports/1/state
}

watch_a_card_fail() {
	local netdev qps
	expect_eq "process 1" "$(</proc/1/comm)" systemd
	expect_eq "the units, as shipped" "$(systemctl is-enabled "${units[@]}" | xargs)" "disabled disabled"
	expect_eq "the units, after a boot" "$(systemctl is-active "${units[@]}" | xargs)" "inactive inactive"
	systemctl enable --now "${units[@]}"
	PATIENCE=180 wait_for serves healthy "mlx4_mcg_up{pci=\"$card\"} 1"
	wait_for journal_has listening

	modprobe -a mlx4_en mlx4_ib
	udevadm settle
	netdev=$(grep -lx 0 /sys/bus/pci/devices/$card/net/*/dev_port | cut -d/ -f8)
	ip link set dev "$netdev" up
	wait_for has_active_port
	mcgtool attach "$netdev"
	soon_serves self-test 'mlx4_mcg_refusals_total{cause="group_full".* 1'

	# The unit's sandbox must not hide that a new kernel lacks our module.
	mkdir -p /lib/modules/99/kernel
	soon_serves new-kernel 'mlx4_mcg_finding{.*id="next-boot-stock".* 1' || fail "the metrics lack next-boot-stock"
	rm -r /lib/modules/99

	# One group is given a QP too many. Other QPs fill that of 01:00:5e:01:00:00, which the interface then joins.
	qps=$(</sys/bus/pci/devices/$card/mcg/num_qp_per_mcg)
	insmod /module/mlx4_mcg_test.ko
	echo "$card attach ib qpn=8000 qps=$((qps + 1))" >/sys/kernel/debug/mlx4_mcg_test
	echo "$card attach eth group=$((0x5e010000)) qpn=9000 qps=$qps" >/sys/kernel/debug/mlx4_mcg_test
	soon_serves full 'mlx4_mcg_deaf_joins.* 0'
	ip maddress add 01:00:5e:01:00:00 dev "$netdev"
	wait_for journal_has "now deaf"
	soon_serves deaf 'mlx4_mcg_deaf_joins.* 1'

	# A fatal error, after which the card does not start again. This is left to the timer.
	printf '0 %s\n' 'set fail_every=INIT_HCA:1' fatal | { cat >&5 && head -n2 <&5; } 5<>/run/port.cx3emu
	PATIENCE=180 wait_for serves dead "mlx4_mcg_up{pci=\"$card\"} 0"
	journal_has "card-reset pci/$card"
	journal_has "card-down pci/$card"
	expect_eq "restarts of the monitor" "$(systemctl show -P NRestarts mcgtool-monitor)" 0
	expect_eq "the exporter's files" "$(cd /var/lib/prometheus/node-exporter && echo mlx4*)" mlx4-mcg.prom
}
