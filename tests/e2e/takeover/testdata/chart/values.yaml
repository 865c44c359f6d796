replicas: 2
image: "node:1"
