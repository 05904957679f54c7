# SPDX-License-Identifier: GPL-2.0-only
# Prometheus's alert rules for the metrics of mcgtool-metrics.timer.
#
# "critical" means that traffic is being lost. mcgtool's self-tests fill a group or the table on
# purpose, so a fill is only a warning, and only once it has lasted longer than they do.
groups:
  - name: mlx4-mcg
    rules:
      # A reload, or the recovery from a reset, is over well within the wait.
      - alert: Mlx4CardDown
        expr: mlx4_mcg_up == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Card {{ $labels.pci }} of {{ $labels.instance }} is down or has no driver."
          description: Run 'mcgtool doctor' there.

      - alert: Mlx4CardMissing
        expr: >
          (max_over_time(mlx4_mcg_up[1h]) unless mlx4_mcg_up)
          and on (instance) node_textfile_mtime_seconds{file=~".*mlx4-mcg.prom"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Card {{ $labels.pci }} of {{ $labels.instance }} is no longer listed."
          description: It has left the PCI bus, or was given to another driver.

      - alert: Mlx4GroupDeaf
        expr: mlx4_mcg_deaf_joins > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.instance }} does not receive a joined group."
          description: Run 'mcgtool groups' and 'mcgtool doctor' there.

      # A VF that meets its own quota is not the host's emergency.
      - alert: Mlx4JoinRefused
        expr: time() - max_over_time(mlx4_mcg_last_refusal_timestamp_seconds{cause!~"vf_.*"}[10m]) < 600
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.instance }} refused a join: {{ $labels.cause }}."
          description: Run 'mcgtool doctor' there, which names the process.

      - alert: Mlx4GroupFull
        expr: mlx4_mcg_fullest_group_qps / mlx4_mcg_qps_per_group >= 0.9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A group on {{ $labels.device }} of {{ $labels.instance }} is full, or nearly."
          description: Run 'mcgtool groups --top 3' and 'mcgtool doctor' there.

      - alert: Mlx4TableFull
        # VFs run out where the host's reserve begins. DMFS has no overflow entries.
        expr: >
          mlx4_mcg_overflow_entries_used / mlx4_mcg_overflow_entries >= 0.9
          or mlx4_mcg_overflow_entries_used / (mlx4_mcg_overflow_entries - mlx4_mcg_host_reserve_entries) >= 0.9
          or mlx4_mcg_groups / mlx4_mcg_flow_entries >= 0.9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The table of {{ $labels.device }} of {{ $labels.instance }} is full, or nearly."
          description: Run 'mcgtool doctor' there.

      - alert: Mlx4MetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*mlx4-mcg.prom"} > 600
        labels:
          severity: warning
        annotations:
          summary: "The mlx4 metrics of {{ $labels.instance }} are over ten minutes old."
          description: Run 'systemctl status mcgtool-metrics.service' there.
