network: net
image: "node:2"
template:
  metadata: {labels: {app: chain, role: node}, annotations: {scrape: "true"}}
  spec:
    hostNetwork: true
    terminationGracePeriodSeconds: 600
    newerField: {enabled: false, weights: [0, 0.5]}
    volumes: [{name: ipc, emptyDir: {}}, {name: logs, emptyDir: {}}]
    initContainers: [{name: restore, image: "tools:1", args: [a, b]}]
    containers:
      - name: node
        args: [run, --relay]
        env: [{name: A, value: "1"}, {name: B, value: !secret b}, {name: C, value: ""}]
        ports: [{name: p2p, containerPort: 3001}]
        resources: {requests: {cpu: "0.5", memory: 1024Mi}}
        readinessProbe: {tcpSocket: {port: p2p}, periodSeconds: 5}
        volumeMounts: [{name: ipc, mountPath: /ipc, readOnly: false}]
      - {name: exporter, image: "exporter:1"}
instances:
  inherits: {}
  overrides:
    image: "node:3"
    template:
      metadata: {labels: {tier: producer}}
      spec:
        hostNetwork: false
        terminationGracePeriodSeconds: 0
        volumes: [{name: ipc, hostPath: {path: /run/node}}]
        initContainers: [{name: check, image: "tools:1"}, {name: restore, args: []}]
        containers:
          - {name: signer, image: "signer:1"}
          - name: node
            args: [run]
            env: [{name: D, value: d}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
            resources: {requests: {memory: 2Gi}}
            readinessProbe: {exec: {command: [ping]}}
            volumeMounts: [{name: logs, mountPath: /ipc}]
