net-own-file:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: own-file
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      labels:
        instance: own-file
        network: net
        role: node
    spec:
      containers:
        - image: node:1
          name: node
          volumeMounts:
            - mountPath: /conf
              name: conf
      volumes:
        - emptyDir: {}
          name: scratch
        - configMap:
            defaultMode: 365
            name: net-conf-94f2eae56a4197ed
          name: conf
net-producer:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: producer
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      labels:
        instance: producer
        network: net
        role: node
    spec:
      containers:
        - image: node:1
          name: node
          volumeMounts:
            - mountPath: /conf
              name: conf
            - mountPath: /keys
              name: keys
      volumes:
        - emptyDir: {}
          name: scratch
        - configMap:
            name: net-conf-2f8cad3dba8581ab
          name: conf
        - name: keys
          secret:
            defaultMode: 256
            secretName: net-keys-72137d326c3f01c1
net-relay:
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      instance: relay
      network: net
      role: node
  serviceName: net-nodes
  template:
    metadata:
      labels:
        instance: relay
        network: net
        role: node
    spec:
      containers:
        - image: node:1
          name: node
          volumeMounts:
            - mountPath: /conf
              name: conf
      volumes:
        - emptyDir: {}
          name: scratch
        - configMap:
            name: net-conf-2f8cad3dba8581ab
          name: conf
