# Alert rules for Prometheus. List this file under rule_files, and adjust the limits to your site.
groups:
  - name: hotframe
    rules:
      - record: route:hotframe_route_requests:rate10m
        expr: sum by (service, route) (rate(hotframe_route_requests_total[10m]))
      - record: route:hotframe_route_failures:ratio10m
        expr: >
          sum by (service, route) (rate(hotframe_route_failures_total[10m]))
          / route:hotframe_route_requests:rate10m
      - record: route:hotframe_route_duration_seconds:mean10m
        expr: >
          sum by (service, route) (rate(hotframe_route_duration_seconds_sum[10m]))
          / route:hotframe_route_requests:rate10m

      # Both compare with the six hours that ended an hour ago, on routes with a request every 10 s.
      - alert: HotframeRouteSlower
        expr: >
          route:hotframe_route_duration_seconds:mean10m > 0.02 + 1.5 *
            sum by (service, route) (rate(hotframe_route_duration_seconds_sum[6h] offset 1h))
            / sum by (service, route) (rate(hotframe_route_requests_total[6h] offset 1h))
          and route:hotframe_route_requests:rate10m >= 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.route }} in {{ $labels.service }} has become slower"
          description: 'A request takes {{ $value | humanizeDuration }}. "hotframe diff --at 1h" shows why.'

      - alert: HotframeFailuresUp
        expr: >
          route:hotframe_route_failures:ratio10m > 0.02
          and route:hotframe_route_requests:rate10m >= 0.1
          unless route:hotframe_route_failures:ratio10m <= 2 *
            sum by (service, route) (rate(hotframe_route_failures_total[6h] offset 1h))
            / sum by (service, route) (rate(hotframe_route_requests_total[6h] offset 1h))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "More requests fail on {{ $labels.route }} in {{ $labels.service }}"
          description: '{{ $value | humanizePercentage }} fail. "hotframe errors --since 15m" shows why.'

      - alert: HotframeSamplesLost
        expr: >
          sum without (service, route) (rate(hotframe_route_lost_seconds_total[10m]))
          > 0.01 * sum without (service, route, state) (rate(hotframe_route_sampled_seconds_total[10m]))
          or hotframe_store_failing == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "hotframe on {{ $labels.instance }} is losing samples"
          description: '"hotframe status" names the cause.'

      # A host that was retired stays silent for good, so these two end after an hour.
      - alert: HotframeHostSilent
        expr: hotframe_silent_hosts > min_over_time(hotframe_silent_hosts[1h])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A host has stopped forwarding to {{ $labels.instance }}"
          description: '"hotframe hosts" names it.'

      - alert: HotframeDaemonSilent
        expr: max_over_time(hotframe_uptime_seconds[1h]) unless hotframe_uptime_seconds
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "hotframed on {{ $labels.instance }} does not answer"
          description: '"systemctl status hotframed" there says why.'
