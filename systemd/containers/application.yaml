# An application whose pods send their samples to their node's daemon.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      securityContext: {runAsUser: 33, runAsGroup: 33}
      containers:
        - name: php
          image: registry.example.com/shop:1.4
          env:
            - {name: PERF_INTERVAL, value: 10ms}
            - {name: PERF_SERVICE, value: shop}
            - {name: PERF_LABELS, value: version=1.4}
          volumeMounts:
            - {name: hotframe, mountPath: /run/hotframe, readOnly: true}
      volumes:
        - name: hotframe
          hostPath: {path: /run/hotframe, type: DirectoryOrCreate}
