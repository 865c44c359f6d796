"""The nodes of one Cardano network."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pulumi
import pulumi_nodenetwork as nodenetwork
from pulumi_kubernetes.core.v1 import PodTemplateSpecArgsDict

PEER_PORT = 3001


@dataclass(frozen=True)
class Chain:
    """A public Cardano network, with the figures of the image's own configuration."""

    name: str
    magic: int
    use_ledger_after_slot: int
    slot_offset: int
    """What makes the Unix time of a recent slot from its number."""

    @property
    def port_name(self) -> str:
        """Each chain names its port differently, so that one Service can tell their nodes apart."""
        return f"n2n-{self.name}"


def cardano_network(
    chain: Chain,
    *,
    namespace: str,
    image: str,
    size: str,
    instances: Mapping[str, nodenetwork.InstanceArgsDict],
    spread_hosts_required: bool = False,
    order: Sequence[str] = (),
) -> nodenetwork.NodeNetwork:
    """Declares the nodes of one chain, each with the others as its local roots."""
    nodes = nodenetwork.get_nodes_output(network=chain.name, namespace=namespace, instances=instances).nodes

    def with_topology(name: str) -> nodenetwork.InstanceArgsDict:
        file: pulumi.Output[str] = nodes.apply(lambda known: topology(chain, [node for node in known if node.instance != name]))
        return {**instances[name], "files": {"topology": {"data": {"topology.json": file}}}}

    # The probe's 99.99% is hours of a chain that is years old. A node that follows it has a block of the last ten minutes.
    has_recent_tip = f"cardano-cli query tip | jq -e 'now - .slot - {chain.slot_offset} < 600'"
    return nodenetwork.NodeNetwork(
        chain.name,
        namespace=namespace,
        image=image,
        template=template(chain),
        storage={"data": {"size": size}},
        instances={name: with_topology(name) for name in instances},
        spread_hosts=True,
        spread_hosts_required=spread_hosts_required,
        # A new node syncs for hours, and an upgraded one may replay its ledger.
        rollout={"order": order, "wait_for_new_nodes": False, "timeout_seconds": 4 * 3600},
        lifecycle={"is_healthy": {"exec_": {"command": ["bash", "-o", "pipefail", "-c", has_recent_tip]}}},
    )


def template(chain: Chain) -> PodTemplateSpecArgsDict:
    is_synced = "cardano-cli query tip | jq -e '.syncProgress | tonumber >= 99.99'"
    return {
        "spec": {
            # A node that is killed before it closes its database validates all of it at the next start.
            "termination_grace_period_seconds": 600,
            "containers": [
                {
                    "name": "node",
                    "args": ["run"],
                    "env": [
                        # NETWORK would select another entrypoint, which ignores these settings.
                        {"name": "CARDANO_NETWORK", "value": chain.name},
                        {"name": "CARDANO_TOPOLOGY", "value": "/topology/topology.json"},
                        {"name": "CARDANO_NODE_NETWORK_ID", "value": str(chain.magic)},
                        {"name": "CARDANO_NODE_SOCKET_PATH", "value": "/ipc/node.socket"},
                    ],
                    "ports": [
                        {"name": chain.port_name, "container_port": PEER_PORT},
                        {"name": "metrics", "container_port": 12798},
                    ],
                    "resources": {"requests": {"cpu": "1", "memory": "4Gi"}},
                    "readiness_probe": {
                        "exec_": {"command": ["bash", "-o", "pipefail", "-c", is_synced]},
                        "period_seconds": 20,
                        "timeout_seconds": 10,
                    },
                    "volume_mounts": [{"name": name, "mount_path": f"/{name}"} for name in ("data", "ipc", "topology")],
                }
            ],
            "volumes": [{"name": "ipc", "empty_dir": {}}],
        }
    }


def topology(chain: Chain, peers: Sequence[nodenetwork.outputs.Node]) -> str:
    access_points = [{"address": peer.address, "port": PEER_PORT} for peer in peers]
    return json.dumps(
        {
            "bootstrapPeers": [{"address": f"{chain.name}-node.play.dev.cardano.org", "port": PEER_PORT}],
            "localRoots": [{"accessPoints": access_points, "advertise": False, "trustable": False, "valency": len(peers)}],
            "peerSnapshotFile": f"/opt/cardano/config/{chain.name}/peer-snapshot.json",
            "publicRoots": [],
            "useLedgerAfterSlot": chain.use_ledger_after_slot,
        }
    )
