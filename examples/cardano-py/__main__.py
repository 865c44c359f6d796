"""Relays of two Cardano networks behind one Service."""

import pulumi
from pulumi_kubernetes.core.v1 import PodSpecPatchArgsDict, Service

from network import Chain, cardano_network

config = pulumi.Config()
namespace = config.get("namespace") or "cardano"
image = config.get("image") or "ghcr.io/blinklabs-io/cardano-node:11.0.1-1"

# The slots are the image's own. A node refuses to start if its slot is later than the image's peer snapshot.
preview = Chain("preview", magic=2, use_ledger_after_slot=107222465, slot_offset=1_666_656_000)
preprod = Chain("preprod", magic=1, use_ledger_after_slot=118022427, slot_offset=1_655_683_200)

preview_nodes = cardano_network(
    preview,
    namespace=namespace,
    image=image,
    size="50Gi",
    order=["canary"],
    instances={"a": {}, "canary": {"image": config.get("canaryImage") or image}},
)

# The pool's hosts are labelled and tainted pool=cardano.
prefers_the_pool: PodSpecPatchArgsDict = {
    "tolerations": [{"key": "pool", "value": "cardano", "effect": "NoSchedule"}],
    "affinity": {
        "node_affinity": {
            "preferred_during_scheduling_ignored_during_execution": [
                {"weight": 100, "preference": {"match_expressions": [{"key": "pool", "operator": "In", "values": ["cardano"]}]}}
            ]
        }
    },
}

preprod_nodes = cardano_network(
    preprod,
    namespace=namespace,
    image=image,
    size="80Gi",
    spread_hosts_required=True,
    instances={"a": {}, "b": {"storage": {"data": {"size": "120Gi"}}, "template": {"spec": prefers_the_pool}}},
)

# A network's own `services` select only its nodes, so the one that spans both is a plain Service.
Service(
    "relay",
    # Pulumi would otherwise wait for a node to finish syncing.
    metadata={"name": "relay", "namespace": namespace, "annotations": {"pulumi.com/skipAwait": "true"}},
    spec={
        "type": "LoadBalancer",
        "selector": {"role": "node"},
        "ports": [
            {"name": preprod.name, "port": 3001, "target_port": preprod.port_name},
            {"name": preview.name, "port": 3002, "target_port": preview.port_name},
        ],
    },
)

pulumi.export("placement", {"preview": preview_nodes.placement, "preprod": preprod_nodes.placement})
