name: proxy
replicas: 3
spreadHostsRequired: true
spreadZones: true
template:
  metadata: {labels: {app-ver: v1}}
  spec:
    nodeSelector: {kubernetes.io/os: linux}
    containers: [{name: proxy, image: "proxy:1"}]
