network: net
template:
  spec:
    volumes: [{name: scratch, emptyDir: {}}]
    containers:
      - {name: node, image: "node:1", volumeMounts: [{name: conf, mountPath: /conf}]}
files:
  keys: {secret: true, defaultMode: 256, data: {node.key: !secret hunter2}}
  conf:
    data:
      node.conf: "port: 3001\n"
      escapes.txt: "<a href=\"x\">&</a> é \u2028 \t \U0001F600"
      empty: ""
instances:
  relay: {}
  own-file: {files: {conf: {defaultMode: 365, data: {start.sh: exec node}}}}
  producer:
    template: {spec: {containers: [{name: node, volumeMounts: [{name: keys, mountPath: /keys}]}]}}
