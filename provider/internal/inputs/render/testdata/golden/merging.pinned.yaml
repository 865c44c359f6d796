net-inherits:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: inherits
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      annotations:
        scrape: "true"
      labels:
        app: chain
        instance: inherits
        network: net
        role: node
    spec:
      containers:
        - args:
            - run
            - --relay
          env:
            - name: A
              value: "1"
            - name: B
              value: !secret b
            - name: C
              value: ""
          image: node:2
          name: node
          ports:
            - containerPort: 3001
              name: p2p
          readinessProbe:
            periodSeconds: 5
            tcpSocket:
              port: p2p
          resources:
            requests:
              cpu: "0.5"
              memory: 1024Mi
          volumeMounts:
            - mountPath: /ipc
              name: ipc
              readOnly: false
        - image: exporter:1
          name: exporter
      hostNetwork: true
      initContainers:
        - args:
            - a
            - b
          image: tools:1
          name: restore
      newerField:
        enabled: false
        weights:
          - 0
          - 0.5
      terminationGracePeriodSeconds: 600
      volumes:
        - emptyDir: {}
          name: ipc
        - emptyDir: {}
          name: logs
net-overrides:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: overrides
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      annotations:
        scrape: "true"
      labels:
        app: chain
        instance: overrides
        network: net
        role: node
        tier: producer
    spec:
      containers:
        - args:
            - run
          env:
            - name: A
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: B
              value: !secret b
            - name: C
              value: ""
            - name: D
              value: d
          image: node:3
          name: node
          ports:
            - containerPort: 3001
              name: p2p
          readinessProbe:
            exec:
              command:
                - ping
          resources:
            requests:
              cpu: "0.5"
              memory: 2Gi
          volumeMounts:
            - mountPath: /ipc
              name: logs
        - image: exporter:1
          name: exporter
        - image: signer:1
          name: signer
      hostNetwork: false
      initContainers:
        - args: []
          image: tools:1
          name: restore
        - image: tools:1
          name: check
      newerField:
        enabled: false
        weights:
          - 0
          - 0.5
      terminationGracePeriodSeconds: 0
      volumes:
        - hostPath:
            path: /run/node
          name: ipc
        - emptyDir: {}
          name: logs
