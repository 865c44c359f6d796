apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
port: {{ .KubeletPort }}
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDomain: cluster.local
clusterDNS: [{{ .Address }}]
resolvConf: ""
volumePluginDir: /etc/kubernetes/volumes
# One test's stalled pull must not hold up another's.
serializeImagePulls: false
# The rest spares an emulated processor the measuring of disks and memory.
evictionHard: {}
enforceNodeAllocatable: []
localStorageCapacityIsolation: false
imageGCHighThresholdPercent: 100
volumeStatsAggPeriod: 1h
containerLogMonitorInterval: 1h
