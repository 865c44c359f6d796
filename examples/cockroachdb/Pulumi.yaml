name: cockroachdb
description: A CockroachDB cluster with TLS
runtime: go
