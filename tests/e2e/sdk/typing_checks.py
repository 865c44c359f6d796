"""mypy checks this file, and nothing runs it. An ignore that silences no error fails, so each marks a mistake that is caught."""

from collections.abc import Mapping, Sequence

import pulumi
import pulumi_nodenetwork as nodenetwork
from pulumi_kubernetes.core import v1 as core
from pulumi_nodenetwork import NodeNetwork, SpreadDeployment, outputs
from typing_extensions import assert_type


def classes_and_dicts_are_accepted(image: pulumi.Output[str]) -> None:
    classes = {"a": nodenetwork.InstanceArgs(image=image, template=core.PodTemplateSpecPatchArgs())}
    NodeNetwork("net", nodenetwork.NodeNetworkArgs(template=core.PodTemplateSpecArgs(), instances=classes))
    NodeNetwork("net", template=core.PodTemplateSpecArgs(), instances=classes, placement_check=nodenetwork.PlacementCheck.WARN)
    NodeNetwork("net", template={"spec": {"containers": [{"name": "node", "image": image}]}}, instances={"a": {"replicas": 2}})
    NodeNetwork("net", template=image.apply(lambda _: core.PodTemplateSpecArgs()), instances={"a": {"template": {"spec": {}}}})
    nodenetwork.get_nodes(network="net", namespace="chain", instances=classes)
    nodenetwork.get_nodes(network="net", namespace="chain", instances={"a": {"stateful_set_name": "legacy"}})


def wrong_inputs_are_caught(count: pulumi.Output[int]) -> None:
    NodeNetwork("net", spread_hosts="yes")  # type: ignore[call-overload]
    NodeNetwork("net", replicas=count)  # type: ignore[call-overload]
    NodeNetwork("net", placement_check=nodenetwork.RolloutStrategy.GUARDED)  # type: ignore[call-overload]
    NodeNetwork("net", instances={"a": {"replicas": "2"}})  # type: ignore[dict-item]
    NodeNetwork("net", storage={"data": {"sise": "1Gi"}})  # type: ignore[dict-item]
    nodenetwork.get_nodes(network="net", namespace="chain", instances={"a": {"replicas": "2"}})  # type: ignore[dict-item]


def wrong_kubernetes_inputs_are_caught() -> None:
    NodeNetwork("net", template=core.PodSpecArgs(containers=[]))  # type: ignore[call-overload]
    NodeNetwork("net", template={"spec": {"containers": [{"name": 1}]}})  # type: ignore[call-overload]
    NodeNetwork("net", services={"rpc": {"spec": {"ports": [{"port": "80"}]}}})  # type: ignore[dict-item]
    SpreadDeployment("proxy", template={"spec": {"container": []}})  # type: ignore[call-overload]
    NodeNetwork("net", instances={"a": {"template": {"spec": {"priority": "high"}}}})  # type: ignore[dict-item]
    nodenetwork.StepArgs(exec_=core.HTTPGetActionArgs(port=80))  # type: ignore[arg-type]


def outputs_have_types(network: NodeNetwork) -> None:
    assert_type(network.nodes, pulumi.Output[Sequence[outputs.Node]])
    assert_type(network.endpoints, pulumi.Output[Mapping[str, outputs.Endpoint]])
    assert_type(network.placement, pulumi.Output[Mapping[str, str]])
    assert_type(nodenetwork.get_nodes(network="net", namespace="chain", instances={}).nodes[0].ordinal, int)
