net-plain:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: plain
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      labels:
        instance: plain
        network: net
        role: node
    spec:
      containers:
        - image: node:1
          name: node
          volumeMounts:
            - mountPath: /data
              name: data
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
          - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
net-restored:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: restored
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      labels:
        instance: restored
        network: net
        role: node
    spec:
      containers:
        - image: node:1
          name: node
          volumeMounts:
            - mountPath: /data
              name: data
  volumeClaimTemplates:
    - metadata:
        name: cache
      spec:
        accessModes:
          - ReadWriteOnce
        resources:
          requests:
            storage: 10G
    - metadata:
        name: data
      spec:
        accessModes:
          - ReadWriteOncePod
        dataSource:
          apiGroup: snapshot.storage.k8s.io
          kind: VolumeSnapshot
          name: nightly
        resources:
          requests:
            storage: 1Gi
        storageClassName: fast
old-node:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: successor
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      labels:
        instance: successor
        network: net
        role: node
    spec:
      containers:
        - image: node:1
          name: node
          volumeMounts:
            - mountPath: /data
              name: data
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
          - ReadWriteOnce
        resources:
          requests:
            storage: 1536Gi
        storageClassName: ""
