network: db
headlessService: {name: peers, ports: [{name: raft, port: 7000}], annotations: {team: data}}
services:
  client: {name: sql, spec: {ports: [{port: 5432}]}}
template:
  spec:
    containers:
      - name: db
        image: db:1
        volumeDevices: [{name: raw, devicePath: /dev/raw}]
storage:
  raw: {size: 1Gi, volumeMode: Block, labels: {tier: slow, backup: daily}, annotations: {owner: data}, selector: {matchLabels: {disk: hdd}}}
instances:
  a: {statefulSetName: db}
  b: {storage: {raw: {labels: {tier: fast}, selector: {matchLabels: {rack: one}}}}}
