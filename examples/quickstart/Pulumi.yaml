name: quickstart
description: Three Cardano nodes, each on a host of its own
runtime: yaml

resources:
  preview:
    type: nodenetwork:NodeNetwork
    properties:
      spreadHostsRequired: true
      template:
        spec:
          containers:
            - name: node
              image: ghcr.io/blinklabs-io/cardano-node:11.0.1-1
              args: [run]
              env: [{ name: CARDANO_NETWORK, value: preview }]
              readinessProbe: { tcpSocket: { port: 3001 } }
              volumeMounts: [{ name: data, mountPath: /data }]
      storage:
        data: { size: 50Gi }
      instances: { a: {}, b: {}, c: {} }

outputs:
  placement: ${preview.placement}
