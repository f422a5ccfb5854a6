# A daemon on each node. docs/running/containers.md says how to make its secret.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: hotframed
spec:
  selector:
    matchLabels: {app: hotframed}
  template:
    metadata:
      labels: {app: hotframed}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsUser: 7070
        runAsGroup: 7070
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # The kubelet creates a hostPath for root.
        - name: own-folders
          image: registry.example.com/hotframed:0.1.0
          command: [chown, "7070:7070", /run/hotframe, /var/lib/hotframe]
          securityContext:
            runAsUser: 0
            capabilities: {drop: [ALL], add: [CHOWN]}
          volumeMounts:
            - {name: agent-socket, mountPath: /run/hotframe}
            - {name: store, mountPath: /var/lib/hotframe}
      containers:
        - name: hotframed
          image: registry.example.com/hotframed:0.1.0
          args: [--host, $(NODE_NAME)]
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          livenessProbe:
            exec: {command: [hotframe, status]}
            initialDelaySeconds: 30
            periodSeconds: 30
            timeoutSeconds: 10
          volumeMounts:
            - {name: agent-socket, mountPath: /run/hotframe}
            - {name: store, mountPath: /var/lib/hotframe}
            - {name: query-socket, mountPath: /run/hotframe-query}
            - {name: temporary, mountPath: /tmp}
            - {name: config, mountPath: /etc/hotframe, readOnly: true}
      volumes:
        - name: agent-socket
          hostPath: {path: /run/hotframe, type: DirectoryOrCreate}
        # The store is also the forwarding queue, so it must outlive the pod.
        - name: store
          hostPath: {path: /var/lib/hotframe, type: DirectoryOrCreate}
        - {name: query-socket, emptyDir: {}}
        - {name: temporary, emptyDir: {}}
        - {name: config, secret: {secretName: hotframed}}
