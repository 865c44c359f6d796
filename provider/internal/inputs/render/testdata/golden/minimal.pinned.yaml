net-a:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: a
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      labels:
        instance: a
        network: net
        role: node
    spec:
      containers:
        - image: node:1
          name: node
