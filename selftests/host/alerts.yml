# SPDX-License-Identifier: GPL-2.0-only
# For "promtool test rules". A series has a sample a minute, and "5x3" is 5, four times.
rule_files: [../../user/monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - name: a card that stays down pages, and one that reloads does not
    interval: 1m
    input_series:
      - {series: 'mlx4_mcg_up{pci="dead"}', values: 1 0x9}
      - {series: 'mlx4_mcg_up{pci="reloaded"}', values: 1x8 0 0}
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
      - {series: 'mlx4_mcg_deaf_joins{pci="deaf"}', values: 0 1x4}
      - {series: 'mlx4_mcg_deaf_joins{pci="spilled"}', values: 0x5}
      - {series: 'mlx4_mcg_spilled_joins{pci="spilled"}', values: 155x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="Mlx4GroupDeaf",severity="critical",pci="deaf"}', value: 1}

  - name: a refusal pages for ten minutes, also if a self-test then pushes it out of the driver's list
    interval: 1m
    input_series:
      - {series: 'mlx4_mcg_last_refusal_timestamp_seconds{pci="new",cause="group_full"}', values: _x5 290 stale}
      - {series: 'mlx4_mcg_last_refusal_timestamp_seconds{pci="old",cause="group_full"}', values: 0x11}
      - {series: 'mlx4_mcg_last_refusal_timestamp_seconds{pci="quota",cause="vf_groups"}', values: 0+60x11}
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="Mlx4JoinRefused",severity="critical",pci="new"}', value: 1}

  - name: a fill that lasts is a warning from nine tenths on
    interval: 1m
    input_series:
      - {series: 'mlx4_mcg_fullest_group_qps{pci="full"}', values: 108x20}
      - {series: 'mlx4_mcg_qps_per_group{pci="full"}', values: 120x20}
      - {series: 'mlx4_mcg_overflow_entries_used{pci="full"}', values: 116x20}
      - {series: 'mlx4_mcg_overflow_entries{pci="full"}', values: 128x20}
      - {series: 'mlx4_mcg_fullest_group_qps{pci="roomy"}', values: 107x20}
      - {series: 'mlx4_mcg_qps_per_group{pci="roomy"}', values: 120x20}
      - {series: 'mlx4_mcg_overflow_entries_used{pci="roomy"}', values: 115x20}
      - {series: 'mlx4_mcg_overflow_entries{pci="roomy"}', values: 128x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="Mlx4GroupFull",severity="warning",pci="full"}', value: 1}
          - {labels: '{alertname="Mlx4TableFull",severity="warning",pci="full"}', value: 1}

  - name: ten minutes of self-test raise nothing
    interval: 1m
    input_series:
      - {series: 'mlx4_mcg_fullest_group_qps{pci="a"}', values: 1 56x9 1x9}
      - {series: 'mlx4_mcg_qps_per_group{pci="a"}', values: 56x20}
      - {series: 'mlx4_mcg_overflow_entries_used{pci="a"}', values: 0 128x9 0x9}
      - {series: 'mlx4_mcg_overflow_entries{pci="a"}', values: 128x20}
      - {series: 'mlx4_mcg_refusals_total{pci="a",cause="group_full"}', values: 0+500x10 5000x9}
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
