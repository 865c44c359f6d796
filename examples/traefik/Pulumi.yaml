name: traefik
description: Traefik as the ingress of a cluster with Linux and Windows hosts
runtime: yaml

config:
  namespace: { type: string, default: traefik }
  image: { type: string, default: "traefik:v3.7.1" }

resources:
  traefik:
    type: nodenetwork:SpreadDeployment
    properties:
      namespace: ${namespace}
      replicas: 3
      spreadHostsRequired: true
      spreadZones: true
      template:
        spec:
          serviceAccountName: ${account.metadata.name}
          securityContext: { runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532 }
          # The spread term is added beside this one. Without it, a free Windows host would draw a pod.
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions:
                      - { key: kubernetes.io/os, operator: In, values: [linux] }
          containers:
            - name: traefik
              image: ${image}
              args:
                - --global.checkNewVersion=false
                - --entryPoints.web.address=0.0.0.0:8000
                # Keeps serving while the load balancer takes a stopping pod out.
                - --entryPoints.web.transport.lifeCycle.requestAcceptGraceTimeout=5s
                - --entryPoints.traefik.address=0.0.0.0:8080
                - --ping=true
                - --providers.kubernetesIngress=true
                # 503 rather than 404 while no node behind a route is Ready.
                - --providers.kubernetesIngress.allowEmptyServices=true
              ports:
                - { name: web, containerPort: 8000 }
                - { name: ping, containerPort: 8080 }
              resources:
                requests: { cpu: 100m, memory: 128Mi }
              readinessProbe:
                httpGet: { path: /ping, port: ping }
                periodSeconds: 5
    options:
      dependsOn:
        - ${binding}

  service:
    type: kubernetes:core/v1:Service
    properties:
      metadata:
        name: traefik
        namespace: ${namespace}
        # A cluster with no load balancer would otherwise hold up the update.
        annotations: { pulumi.com/skipAwait: "true" }
      spec:
        type: LoadBalancer
        selector: ${traefik.selector}
        ports:
          - { name: web, port: 80, targetPort: web }

  ingressClass:
    type: kubernetes:networking.k8s.io/v1:IngressClass
    properties:
      metadata: { name: traefik }
      spec: { controller: traefik.io/ingress-controller }

  account:
    type: kubernetes:core/v1:ServiceAccount
    properties:
      metadata:
        name: traefik
        namespace: ${namespace}

  role:
    type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRole
    properties:
      metadata: { name: traefik }
      rules:
        - { apiGroups: [""], resources: [services, secrets, nodes], verbs: [get, list, watch] }
        - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch] }
        - { apiGroups: [networking.k8s.io], resources: [ingresses, ingressclasses], verbs: [get, list, watch] }

  binding:
    type: kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding
    properties:
      metadata: { name: traefik }
      roleRef:
        apiGroup: rbac.authorization.k8s.io
        kind: ClusterRole
        name: ${role.metadata.name}
      subjects:
        - kind: ServiceAccount
          name: ${account.metadata.name}
          namespace: ${namespace}
