# SPDX-License-Identifier: GPL-2.0-only
# For "promtool test rules". A series has a sample a minute, and "5x3" is 5, four times.
rule_files: [../../user/monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - name: a card that stays down pages, and one that reloads does not
    interval: 1m
    input_series:
      - {series: 'mlx4_mcg_finding{pci="dead",id="card-down",severity="error"}', values: _ 1x9}
      - {series: 'mlx4_mcg_finding{pci="dead",id="card-reset",severity="error"}', values: _ 1x9}
      - {series: 'mlx4_mcg_finding{pci="reloaded",id="card-down",severity="error"}', values: _x9 1 1}
    promql_expr_test:
      - expr: &firing count by (alertname, severity, pci) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="Mlx4CardDown",severity="critical",pci="dead"}', value: 1}

  - name: a card that vanishes is missed, unless its whole host has gone
    interval: 1m
    input_series:
      - {series: 'mlx4_mcg_up{instance="a",pci="gone"}', values: 1 stale}
      - {series: 'mlx4_mcg_up{instance="a",pci="there"}', values: 1x10}
      - {series: 'mlx4_mcg_up{instance="off",pci="unseen"}', values: 1 stale}
      - {series: 'node_textfile_mtime_seconds{instance="a",file="/x/mlx4-mcg.prom"}', values: 0+60x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="Mlx4CardMissing",severity="warning",pci="gone"}', value: 1}

  - name: a deaf group pages, and a spilled one does not
    interval: 1m
    input_series:
      - {series: 'mlx4_mcg_finding{pci="deaf",id="deaf-group",severity="error"}', values: _ 1x4}
      - {series: 'mlx4_mcg_finding{pci="spilled",id="spilled-group",severity="warning"}', values: 1x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="Mlx4GroupDeaf",severity="critical",pci="deaf"}', value: 1}

  - name: a refusal pages at once, and any other finding by its severity once it has lasted
    interval: 1m
    input_series:
      - {series: 'mlx4_mcg_finding{pci="new",id="group-full",severity="error"}', values: _x11 1}
      - {series: 'mlx4_mcg_finding{pci="old",id="group-full",severity="warning"}', values: 1x11}
      - {series: 'mlx4_mcg_finding{pci="down",id="no-link",severity="error"}', values: 1x11}
      - {series: 'mlx4_mcg_finding{pci="blip",id="no-link",severity="error"}', values: _x10 1 1}
      - {series: 'mlx4_mcg_finding{pci="fine",id="self-test",severity="info"}', values: 1x11}
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="Mlx4JoinRefused",severity="critical",pci="new"}', value: 1}
          - {labels: '{alertname="Mlx4Warning",severity="warning",pci="old"}', value: 1}
          - {labels: '{alertname="Mlx4Error",severity="critical",pci="down"}', value: 1}

  - name: a fill that lasts is a warning, and so is a spill
    interval: 1m
    input_series:
      - {series: 'mlx4_mcg_finding{pci="full",id="nearly-full",severity="warning",subject="group"}', values: 1x20}
      - {series: 'mlx4_mcg_finding{pci="full",id="spilled-group",severity="warning"}', values: 1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="Mlx4GroupFull",severity="warning",pci="full"}', value: 1}
          - {labels: '{alertname="Mlx4TableFull",severity="warning",pci="full"}', value: 1}

  - name: ten minutes of self-test raise nothing
    interval: 1m
    input_series:
      - {series: 'mlx4_mcg_finding{pci="a",id="nearly-full",severity="warning",subject="group"}', values: _ 1x9 stale}
      - {series: 'mlx4_mcg_finding{pci="a",id="nearly-full",severity="warning",subject="table"}', values: _ 1x9 stale}
      - {series: 'mlx4_mcg_finding{pci="a",id="self-test",severity="info"}', values: 1x20}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m, exp_samples: []}

  - name: a file that is no longer written is noticed
    interval: 1m
    input_series:
      - {series: 'node_textfile_mtime_seconds{instance="a",file="/x/mlx4-mcg.prom"}', values: 0x11}
      - {series: 'node_textfile_mtime_seconds{instance="b",file="/x/mlx4-mcg.prom"}', values: 0+60x11}
      - {series: 'node_textfile_mtime_seconds{instance="b",file="/x/other.prom"}', values: 0x11}
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="Mlx4MetricsStale",severity="warning"}', value: 1}
