network: net
template: {spec: {containers: [{name: node, image: "node:1"}]}}
spreadHosts: true
instances:
  hosts: {}
  hosts-required: {spreadHosts: false, spreadHostsRequired: true}
  zones: {spreadHosts: false, spreadZones: true}
  all-required: {spreadHostsRequired: true, spreadZonesRequired: true}
  own-terms:
    spreadZones: true
    template:
      spec:
        tolerations: [{key: dedicated, operator: Exists}]
        topologySpreadConstraints: [{maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}]
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - {weight: 5, podAffinityTerm: {topologyKey: rack, labelSelector: {matchLabels: {app: db}}}}
