# SPDX-License-Identifier: GPL-2.0-only
# Prometheus's alert rules for the metrics of mcgtool-metrics.timer.
#
# mcgtool judges the host, and these rules only name its findings and wait out the short ones. An
# error, which means that traffic is being lost, is critical.
groups:
  - name: mlx4-mcg
    rules:
      # A reload, or the recovery from a reset, is over well within the wait.
      - alert: Mlx4CardDown
        expr: mlx4_mcg_finding{id=~"card-down|driver-not-loaded"}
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
        expr: mlx4_mcg_finding{id="deaf-group"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Card {{ $labels.pci }} of {{ $labels.instance }} does not receive a joined group."
          description: Run 'mcgtool groups' and 'mcgtool doctor' there.

      - alert: Mlx4JoinRefused
        expr: mlx4_mcg_finding{severity="error", id=~"group-full|table-full|not-capacity"}
        labels:
          severity: critical
        annotations:
          summary: "Card {{ $labels.pci }} of {{ $labels.instance }} refused a join: {{ $labels.id }}."
          description: Run 'mcgtool doctor' there, which names the process.

      # mcgtool's self-tests fill a group or the table on purpose, but not for so long.
      - alert: Mlx4GroupFull
        expr: >
          max without (id, severity, subject) (
            mlx4_mcg_finding{subject="group"} or mlx4_mcg_finding{id="group-full", severity="error"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A group on card {{ $labels.pci }} of {{ $labels.instance }} is full, or nearly."
          description: Run 'mcgtool groups --top 3' and 'mcgtool doctor' there.

      - alert: Mlx4TableFull
        expr: >
          max without (id, severity, subject) (
            mlx4_mcg_finding{subject="table"} or mlx4_mcg_finding{id="table-full", severity="error"}
            or mlx4_mcg_finding{id="spilled-group"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The table of card {{ $labels.pci }} of {{ $labels.instance }} is full, or nearly."
          description: Run 'mcgtool doctor' there.

      - alert: Mlx4Error
        expr: >
          mlx4_mcg_finding{severity="error",
            id!~"card-down|driver-not-loaded|deaf-group|group-full|table-full|not-capacity"}
          unless on (instance, pci) mlx4_mcg_finding{id="card-down"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has the error {{ $labels.id }} {{ $labels.pci }} {{ $labels.subject }}"
          description: Run 'mcgtool doctor' there, which gives the cause and the fix.

      - alert: Mlx4Warning
        expr: mlx4_mcg_finding{severity="warning", id!~"nearly-full|spilled-group"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has the warning {{ $labels.id }} {{ $labels.pci }} {{ $labels.subject }}"
          description: Run 'mcgtool doctor' there, which gives the cause and the fix.

      - alert: Mlx4MetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*mlx4-mcg.prom"} > 600
        labels:
          severity: warning
        annotations:
          summary: "The mlx4 metrics of {{ $labels.instance }} are over ten minutes old."
          description: Run 'systemctl status mcgtool-metrics.service' there.
