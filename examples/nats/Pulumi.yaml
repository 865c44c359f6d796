name: nats
description: A NATS JetStream cluster
runtime: go
