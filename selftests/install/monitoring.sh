# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154 # a part of "run"
# The units under systemd, Debian's node_exporter, and the alert rules on what that serves.

# Makes $root a copy in which systemd is process 1, and starts the job once the host is up.
add_systemd() {
	local original=$root
	root=$scratch/root
	mkdir "$root"
	tar -c -C "$original" --exclude={./debs,./var/lib/dkms,./var/cache/ccache,'*.deb','./usr/src/linux-source-*'} . |
		tar -x -C "$root" --numeric-owner
	apt_get install systemd prometheus-node-exporter iproute2
	cat >"$root/etc/systemd/system/job.service" <<-EOF
		[Unit]
		Requires=multi-user.target
		After=multi-user.target
		[Service]
		ExecStart=/test-init
	EOF
	echo 'ARGS=--web.listen-address=127.0.0.1:9100' >"$root/etc/default/prometheus-node-exporter"
	cp "$here/monitored_guest.sh" "$root/in_guest.sh"
	cp -r "$here/../mlx4_mcg/module" "$root/"
	in_root make -s -C "/usr/src/linux-headers-$usual" M=/module modules
}

# [finding=REGEX] expect_alerts SCRAPE ALERT...: just these fire, for those findings, once the host has served that for twenty minutes.
expect_alerts() {
	local alert samples=() promtool=$here/../../build/cache/promtool
	for alert in "${@:2}"; do
		samples+=("{labels: '{alertname=\"$alert\"}', value: 1},")
	done
	grep ^mlx4_mcg_finding "$root/$1.scrape" || true
	"$promtool" check metrics < <(grep mlx4_mcg_ "$root/$1.scrape")
	cat >"$scratch/$1.yml" <<-EOF
		rule_files: [$root/usr/share/mcgtool/alerts.yml]
		tests: [{interval: 1m,
		  input_series: [$(sed -nE "s/^(mlx4_mcg_.*) (.*)/  {series: '\1', values: \2x20},/p" "$root/$1.scrape")],
		  promql_expr_test: [{expr: 'group by (alertname) (ALERTS{alertstate="firing", id=~"${finding:-.*}"})', eval_time: 20m,
		    exp_samples: [${samples[*]}]}]}]
	EOF
	"$promtool" test rules "$scratch/$1.yml"
}

monitoring_works_as_installed() {
	local root=$root
	local options=(--card port_type=eth --append init=/lib/systemd/systemd --append systemd.unit=job.service)
	add_systemd
	boot "$usual" watch_a_card_fail
	expect_alerts self-test
	expect_alerts full Mlx4GroupFull Mlx4JoinRefused
	expect_alerts deaf Mlx4GroupFull Mlx4JoinRefused Mlx4GroupDeaf
	# The refusals above are reported for ten minutes more. The failed reset must not be a second alert.
	finding='card-.*' expect_alerts dead Mlx4CardDown
}
