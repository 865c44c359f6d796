network: net
labels: {team: chain}
annotations: {note: kept off claims}
template:
  spec:
    containers: [{name: node, image: "node:1", volumeMounts: [{name: data, mountPath: /data}]}]
storage: {data: {size: 1024Mi}}
instances:
  plain: {replicas: 3}
  successor: {statefulSetName: old-node, storage: {data: {size: 1.5Ti, storageClassName: ""}}}
  restored:
    storage:
      data:
        storageClassName: fast
        accessModes: [ReadWriteOncePod]
        dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
      cache: {size: 10G}
