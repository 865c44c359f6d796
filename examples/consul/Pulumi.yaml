name: consul
description: Consul servers in three zones
runtime: nodejs
