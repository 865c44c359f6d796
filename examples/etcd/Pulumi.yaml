name: etcd
description: An etcd cluster that hands over its lead and removes its members
runtime: nodejs
