network: net
template: {spec: {containers: [{name: node, image: "node:1"}]}}
instances: {a: {}}
