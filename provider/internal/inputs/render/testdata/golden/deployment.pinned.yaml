proxy:
  selector:
    matchLabels:
      deployment: proxy
  template:
    metadata:
      labels:
        app-ver: v1
        deployment: proxy
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels:
                  deployment: proxy
              topologyKey: kubernetes.io/hostname
      containers:
        - image: proxy:1
          name: proxy
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              deployment: proxy
          maxSkew: 1
          nodeTaintsPolicy: Honor
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
