# For "promtool test rules". In each case something changes after two hours.
rule_files: [../../../systemd/monitoring/alerts.yml]
tests:
  - name: a busy route that takes three times as long, beside a steady and a rare one
    interval: 1m
    input_series:
      - {series: 'hotframe_route_requests_total{service="shop",route="/cart"}', values: '0+60x160'}
      - {series: 'hotframe_route_duration_seconds_sum{service="shop",route="/cart"}', values: '0+6x120 738+18x39'}
      - {series: 'hotframe_route_requests_total{service="shop",route="/steady"}', values: '0+60x160'}
      - {series: 'hotframe_route_duration_seconds_sum{service="shop",route="/steady"}', values: '0+60x160'}
      - {series: 'hotframe_route_requests_total{service="shop",route="/rare"}', values: '0+1x160'}
      - {series: 'hotframe_route_duration_seconds_sum{service="shop",route="/rare"}', values: '0+1x120 129+9x39'}
    alert_rule_test:
      - eval_time: 2h
        alertname: HotframeRouteSlower
      - eval_time: 150m
        alertname: HotframeRouteSlower
        exp_alerts:
          - exp_labels: {severity: warning, service: shop, route: /cart}
            exp_annotations:
              summary: /cart in shop has become slower
              description: 'A request takes 300ms. "hotframe diff --at 1h" shows why.'

  - name: a route that begins to fail and a new one that does, beside one that always has
    interval: 1m
    input_series:
      - {series: 'hotframe_route_requests_total{service="shop",route="/cart"}', values: '0+60x160'}
      - {series: 'hotframe_route_failures_total{service="shop",route="/cart"}', values: '0x120 6+6x39'}
      - {series: 'hotframe_route_requests_total{service="shop",route="/new"}', values: '_x120 0+60x40'}
      - {series: 'hotframe_route_failures_total{service="shop",route="/new"}', values: '_x120 0+30x40'}
      - {series: 'hotframe_route_requests_total{service="shop",route="/flaky"}', values: '0+60x160'}
      - {series: 'hotframe_route_failures_total{service="shop",route="/flaky"}', values: '0+6x160'}
    alert_rule_test:
      - eval_time: 119m
        alertname: HotframeFailuresUp
      - eval_time: 150m
        alertname: HotframeFailuresUp
        exp_alerts:
          - exp_labels: {severity: warning, service: shop, route: /cart}
            exp_annotations:
              summary: More requests fail on /cart in shop
              description: '10% fail. "hotframe errors --since 15m" shows why.'
          - exp_labels: {severity: warning, service: shop, route: /new}
            exp_annotations:
              summary: More requests fail on /new in shop
              description: '50% fail. "hotframe errors --since 15m" shows why.'

  - name: a host that begins to lose samples, beside one that loses few
    interval: 1m
    input_series:
      - {series: 'hotframe_route_sampled_seconds_total{instance="a",state="cpu",service="shop",route="/"}', values: '0+60x160'}
      - {series: 'hotframe_route_lost_seconds_total{instance="a",service="shop",route="/"}', values: '0x120 3+3x39'}
      - {series: 'hotframe_route_sampled_seconds_total{instance="b",state="cpu",service="shop",route="/"}', values: '0+600x160'}
      - {series: 'hotframe_route_lost_seconds_total{instance="b",service="shop",route="/"}', values: '0+1x160'}
      - {series: 'hotframe_store_failing{instance="c"}', values: '0x120 1x39'}
    alert_rule_test:
      - eval_time: 2h
        alertname: HotframeSamplesLost
      - eval_time: 150m
        alertname: HotframeSamplesLost
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: hotframe on a is losing samples
              description: '"hotframe status" names the cause.'
          - exp_labels: {severity: warning, instance: c}
            exp_annotations:
              summary: hotframe on c is losing samples
              description: '"hotframe status" names the cause.'

  - name: a second host that falls silent, and a daemon that stops
    interval: 1m
    input_series:
      - {series: 'hotframe_silent_hosts{instance="central"}', values: '1x120 2x119'}
      - {series: 'hotframe_uptime_seconds{instance="central"}', values: '0+60x240'}
      - {series: 'hotframe_uptime_seconds{instance="web1"}', values: '0+60x120 stale'}
    alert_rule_test:
      - eval_time: 2h
        alertname: HotframeHostSilent
      - eval_time: 2h
        alertname: HotframeDaemonSilent
      - eval_time: 130m
        alertname: HotframeHostSilent
        exp_alerts:
          - exp_labels: {severity: warning, instance: central}
            exp_annotations:
              summary: A host has stopped forwarding to central
              description: '"hotframe hosts" names it.'
      - eval_time: 130m
        alertname: HotframeDaemonSilent
        exp_alerts:
          - exp_labels: {severity: warning, instance: web1}
            exp_annotations:
              summary: hotframed on web1 does not answer
              description: '"systemctl status hotframed" there says why.'
      - eval_time: 200m
        alertname: HotframeHostSilent
      - eval_time: 200m
        alertname: HotframeDaemonSilent
