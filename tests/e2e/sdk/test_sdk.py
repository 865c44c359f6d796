"""What a Python program gives the generated SDK reaches the real validation and rendering."""

import json
from pathlib import Path

import pulumi
import pulumi_nodenetwork as nodenetwork
import pytest
from pulumi_kubernetes.core import v1 as core
from pulumi_nodenetwork import _utilities

from nodenetworktest import RefusedError, run

NODES = [
    ("net-a-0", "a", 0, "net-a-0.net-nodes.chain.svc"),
    ("net-a-1", "a", 1, "net-a-1.net-nodes.chain.svc"),
    ("legacy-0", "b", 0, "legacy-0.net-nodes.chain.svc"),
]


def template(*mounts):
    volume_mounts = [{"name": name, "mount_path": f"/{name}"} for name in mounts]
    node = {"name": "node", "image": "node:1", "readiness_probe": {"tcp_socket": {"port": 3001}}, "volume_mounts": volume_mounts}
    return {"spec": {"containers": [node]}}


def render(**inputs):
    return run(lambda: nodenetwork.NodeNetwork("net", **inputs))


def resolved(declare):
    values = []
    run(lambda: pulumi.Output.from_input(declare()).apply(values.append))
    [value] = values
    return value


def described(nodes):
    return [(node.name, node.instance, node.ordinal, node.address) for node in nodes]


def test_the_sdk_asks_for_the_plugin_of_the_schemas_version():
    schema = json.loads((Path(__file__).parents[3] / "schema.json").read_text(encoding="utf-8"))

    assert _utilities.get_resource_opts_defaults().version == schema["version"]


def test_classes_and_dicts_give_the_same_objects():
    node = core.ContainerArgs(
        name="node",
        image="node:1",
        readiness_probe=core.ProbeArgs(tcp_socket=core.TCPSocketActionArgs(port=3001)),
        volume_mounts=[core.VolumeMountArgs(name="data", mount_path="/data")],
    )
    patch = core.PodTemplateSpecPatchArgs(spec=core.PodSpecPatchArgs(priority_class_name="high"))
    source = core.TypedLocalObjectReferenceArgs(api_group="snapshot.storage.k8s.io", kind="VolumeSnapshot", name="last")
    classes = nodenetwork.NodeNetworkArgs(
        template=core.PodTemplateSpecArgs(spec=core.PodSpecArgs(containers=[node])),
        storage={"data": nodenetwork.VolumeArgs(size="1Gi", storage_class_name="fast", data_source=source)},
        lifecycle=nodenetwork.LifecycleArgs(can_stop=nodenetwork.StepArgs(exec_=core.ExecActionArgs(command=["true"]))),
        services={
            "rpc": nodenetwork.ServiceArgs(spec=core.ServiceSpecArgs(ports=[core.ServicePortArgs(port=80, target_port=81)]))
        },
        instances={"a": nodenetwork.InstanceArgs(stateful_set_name="legacy", template=patch)},
    )
    snapshot = {"api_group": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": "last"}
    cluster = render(
        template=template("data"),
        storage={"data": {"size": "1Gi", "storage_class_name": "fast", "data_source": snapshot}},
        lifecycle={"can_stop": {"exec_": {"command": ["true"]}}},
        services={"rpc": {"spec": {"ports": [{"port": 80, "target_port": 81}]}}},
        instances={"a": {"stateful_set_name": "legacy", "template": {"spec": {"priority_class_name": "high"}}}},
    )

    assert run(lambda: nodenetwork.NodeNetwork("net", classes)) == cluster
    spec = cluster.stateful_set("legacy")["spec"]
    assert spec["template"]["spec"]["priorityClassName"] == "high"
    assert spec["volumeClaimTemplates"][0]["spec"]["dataSource"]["apiGroup"] == "snapshot.storage.k8s.io"
    assert cluster.service("net-rpc")["spec"]["ports"] == [{"port": 80, "targetPort": 81}]
    assert cluster.warnings == []


def test_an_instance_overrides_with_false_and_zero():
    cluster = render(template=template(), replicas=3, spread_hosts=True, instances={"a": {"replicas": 0, "spread_hosts": False}})

    assert cluster.stateful_set("net-a")["spec"]["replicas"] == 0
    assert "affinity" not in cluster.stateful_set("net-a")["spec"]["template"]["spec"]


def test_outputs_and_secrets_pass_through_maps_whose_keys_stay_as_they_are():
    later = pulumi.Output.from_input
    cluster = run(
        lambda: nodenetwork.NodeNetwork(
            "net",
            template=later(template("config", "keys")),
            files={
                "config": {"data": {"default_mode": "on", "greeting": "grüß 🙂"}},
                "keys": {"secret": True, "data": {"signing_key": pulumi.Output.secret("opaque")}},
            },
            instances={"a": {"image": later("node:2"), "files": {"config": {"data": {"pin": later("0123")}}}}},
        )
    )

    assert cluster.stateful_set("net-a")["spec"]["template"]["spec"]["containers"][0]["image"] == "node:2"
    assert cluster.files("net-a", "config") == {"default_mode": "on", "greeting": "grüß 🙂", "pin": "0123"}
    assert cluster.files("net-a", "keys") == {"signing_key": "opaque"}
    with pytest.raises(LookupError, match="net-a has no files named other"):
        cluster.files("net-a", "other")
    with pytest.raises(LookupError, match="no StatefulSet is named net-b; there are: net-a"):
        cluster.stateful_set("net-b")


def test_enums_have_natural_names_and_reach_the_plugin():
    assert {each.name: each.value for each in nodenetwork.PlacementCheck} == {
        "REFUSE": "refuse",
        "PROVISION": "provision",
        "WARN": "warn",
        "OFF": "off",
    }
    assert {each.name: each.value for each in nodenetwork.RolloutStrategy} == {"GUARDED": "guarded", "KUBERNETES": "kubernetes"}

    cluster = render(
        template=template(),
        instances={"a": {}},
        placement_check=nodenetwork.PlacementCheck.OFF,
        rollout={"strategy": nodenetwork.RolloutStrategy.KUBERNETES},
    )
    assert cluster.stateful_set("net-a")["spec"]["updateStrategy"]["type"] == "RollingUpdate"


@pytest.mark.parametrize(
    "instances",
    [
        {"b": {"replicas": 1, "stateful_set_name": "legacy"}, "a": {}},
        {"b": nodenetwork.InstanceLayout(replicas=1, stateful_set_name="legacy"), "a": nodenetwork.InstanceLayout()},
        {"b": {"replicas": 1, "stateful_set_name": "legacy"}, "a": {"spread_hosts": True}},
        {"b": nodenetwork.InstanceArgs(replicas=1, stateful_set_name="legacy"), "a": nodenetwork.InstanceArgs(image="node:2")},
    ],
    ids=["dicts", "classes", "the network's own dicts", "the network's own classes"],
)
def test_both_forms_of_get_nodes_take(instances):
    layout = {"network": "net", "namespace": "chain", "replicas": 2}
    later = pulumi.Output.from_input

    assert resolved(lambda: described(nodenetwork.get_nodes(**layout, instances=instances).nodes)) == NODES
    assert resolved(lambda: nodenetwork.get_nodes_output(**layout, instances=instances).nodes.apply(described)) == NODES
    assert resolved(lambda: nodenetwork.get_nodes_output(**layout, instances=later(instances)).nodes.apply(described)) == NODES


def test_services_with_names_of_their_own_give_the_addresses():
    headless = {"name": "peers", "ports": [{"port": 3001, "target_port": 3002}]}
    layout = {"network": "net", "namespace": "chain", "instances": {"a": {}}, "headless_service": headless}

    def declare():
        services = {"client": {"name": "rpc", "spec": {"ports": [{"port": 3001}]}}}
        network = nodenetwork.NodeNetwork("net", **layout, services=services, template=template())
        return [nodenetwork.get_nodes(**layout).nodes[0].address, network.nodes[0].address, network.endpoints.apply(list)]

    assert resolved(declare) == ["net-a-0.peers.chain.svc", "net-a-0.peers.chain.svc", ["rpc"]]


def test_a_claim_takes_a_selector_of_kubernetes_own_type():
    storage = {"data": {"size": "1Gi", "selector": {"match_labels": {"disk_pool": "fast"}}}}
    cluster = render(template=template("data"), storage=storage, instances={"a": {}})

    assert cluster.stateful_set("net-a")["spec"]["volumeClaimTemplates"][0]["spec"]["selector"] == {
        "matchLabels": {"disk_pool": "fast"}
    }


def test_get_nodes_refuses_a_misspelt_key():
    with pytest.raises(TypeError, match="'replica'"):
        run(lambda: nodenetwork.get_nodes(network="net", namespace="chain", instances={"a": {"replica": 2}}))


def test_every_output_of_a_network_has_its_declared_type():
    def declare():
        network = nodenetwork.NodeNetwork(
            "net",
            namespace="chain",
            template=template(),
            services={"client": {"spec": {"ports": [{"port": 3001}]}}},
            instances={"a": {"replicas": 2}, "b": {"stateful_set_name": "legacy"}},
        )
        return {
            "names": [network.network, network.namespace],
            "selector": network.selector,
            "stateful_sets": network.stateful_sets,
            "nodes": network.nodes.apply(described),
            "ordinal": network.nodes.apply(lambda nodes: repr(nodes[1].ordinal)),
            "endpoints": network.endpoints.apply(lambda all: {name: [each.cluster, each.external] for name, each in all.items()}),
            "placement": network.placement,
        }

    assert resolved(declare) == {
        "names": ["net", "chain"],
        "selector": {"role": "node", "network": "net"},
        "stateful_sets": {"a": "net-a", "b": "legacy"},
        "nodes": NODES,
        "ordinal": "1",
        "endpoints": {"net-client": ["net-client.chain.svc", None]},
        "placement": {},
    }


def test_a_spread_deployment_takes_its_own_name():
    def declare():
        deployment = nodenetwork.SpreadDeployment("front", name="proxy", template=template(), spread_hosts=True)
        return [deployment.name, deployment.namespace, deployment.selector]

    assert resolved(declare) == ["proxy", "default", {"deployment": "proxy"}]


def test_a_refusal_lists_every_fault_and_leaves_the_next_run_alone():
    with pytest.raises(RefusedError, match="maxUnavailable") as refusal:
        render(template=template("data"), max_unavailable=0, storage={"data": {"size": "10GB"}}, instances={"a": {}})

    assert refusal.match(r"storage\.data\.size.*10Gi")
    assert len(render(template=template(), instances={"a": {}}).all("StatefulSet")) == 1


def test_a_warning_reaches_the_test():
    cluster = render(template={"spec": {"containers": [{"name": "node", "image": "node:1"}]}}, instances={"a": {}})

    assert "readiness" in "\n".join(cluster.warnings).lower()
