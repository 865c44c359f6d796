db:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: a
      network: db
      role: node
  serviceName: peers
  template:
    metadata:
      labels:
        instance: a
        network: db
        role: node
    spec:
      containers:
        - image: db:1
          name: db
          volumeDevices:
            - devicePath: /dev/raw
              name: raw
  volumeClaimTemplates:
    - metadata:
        annotations:
          owner: data
        labels:
          backup: daily
          tier: slow
        name: raw
      spec:
        accessModes:
          - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        selector:
          matchLabels:
            disk: hdd
        volumeMode: Block
db-b:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: b
      network: db
      role: node
  serviceName: peers
  template:
    metadata:
      labels:
        instance: b
        network: db
        role: node
    spec:
      containers:
        - image: db:1
          name: db
          volumeDevices:
            - devicePath: /dev/raw
              name: raw
  volumeClaimTemplates:
    - metadata:
        annotations:
          owner: data
        labels:
          backup: daily
          tier: fast
        name: raw
      spec:
        accessModes:
          - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
        selector:
          matchLabels:
            rack: one
        volumeMode: Block
