name: redis
description: Redis with Sentinel
runtime: nodejs
