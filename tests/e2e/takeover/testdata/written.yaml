# Every kind of field for which the API server has a default stands here unset.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      serviceAccountName: db
      initContainers:
        - {name: untagged, image: "host:5000/init"}
        - {name: latest, image: "init:latest"}
        - {name: digest, image: "init@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
        - {name: both, image: "init:latest@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
      containers:
        - name: db
          image: db:1
          ports: [{containerPort: 5432}]
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
          resources: {limits: {cpu: 0.5, memory: 1024Mi}}
          readinessProbe: {httpGet: {port: 80}}
          livenessProbe: {grpc: {port: 81}}
          lifecycle: {preStop: {httpGet: {port: 80}}}
      volumes:
        - {name: bare}
        - {name: data, persistentVolumeClaim: {claimName: ""}}
        - {name: config, configMap: {name: db}}
        - {name: keys, secret: {secretName: db}}
        - {name: host, hostPath: {path: /mnt}}
        - {name: self, downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}}
        - {name: token, projected: {sources: [{serviceAccountToken: {path: token}}]}}
        - name: scratch
          ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1073741824}}}
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec: {clusterIP: None, selector: {app: db}, ports: [{port: 7000}]}
---
apiVersion: v1
kind: Service
metadata: {name: db-public}
spec: {type: LoadBalancer, sessionAffinity: ClientIP, selector: {app: db}, ports: [{port: 5432, nodePort: 30432}]}
