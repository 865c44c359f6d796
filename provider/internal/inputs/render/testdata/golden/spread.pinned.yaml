net-all-required:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: all-required
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      labels:
        instance: all-required
        network: net
        role: node
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels:
                  network: net
                  role: node
              topologyKey: kubernetes.io/hostname
      containers:
        - image: node:1
          name: node
      topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              network: net
              role: node
          maxSkew: 1
          nodeTaintsPolicy: Honor
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
net-hosts:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: hosts
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      labels:
        instance: hosts
        network: net
        role: node
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - podAffinityTerm:
                labelSelector:
                  matchLabels:
                    network: net
                    role: node
                topologyKey: kubernetes.io/hostname
              weight: 100
      containers:
        - image: node:1
          name: node
net-hosts-required:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: hosts-required
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      labels:
        instance: hosts-required
        network: net
        role: node
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels:
                  network: net
                  role: node
              topologyKey: kubernetes.io/hostname
      containers:
        - image: node:1
          name: node
net-own-terms:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: own-terms
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      labels:
        instance: own-terms
        network: net
        role: node
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: kubernetes.io/os
                    operator: In
                    values:
                      - linux
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - podAffinityTerm:
                labelSelector:
                  matchLabels:
                    app: db
                topologyKey: rack
              weight: 5
            - podAffinityTerm:
                labelSelector:
                  matchLabels:
                    network: net
                    role: node
                topologyKey: kubernetes.io/hostname
              weight: 100
      containers:
        - image: node:1
          name: node
      tolerations:
        - key: dedicated
          operator: Exists
      topologySpreadConstraints:
        - maxSkew: 2
          topologyKey: rack
          whenUnsatisfiable: ScheduleAnyway
        - labelSelector:
            matchLabels:
              network: net
              role: node
          maxSkew: 1
          nodeTaintsPolicy: Honor
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
net-zones:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: zones
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      labels:
        instance: zones
        network: net
        role: node
    spec:
      containers:
        - image: node:1
          name: node
      topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              network: net
              role: node
          maxSkew: 1
          nodeTaintsPolicy: Honor
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
