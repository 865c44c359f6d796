import json
from pathlib import Path

import pytest

from nodenetworktest import run


@pytest.fixture(scope="module")
def cluster():
    return run(Path(__file__).parent, {"image": "node:stable", "canaryImage": "node:next"})


def pod_of(cluster, stateful_set):
    return cluster.stateful_set(stateful_set)["spec"]["template"]["spec"]


def host_term(network):
    return {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"role": "node", "network": network}}}


def test_separate_hosts_are_required_of_preprod_and_only_preferred_for_preview(cluster):
    assert pod_of(cluster, "preprod-a")["affinity"]["podAntiAffinity"] == {
        "requiredDuringSchedulingIgnoredDuringExecution": [host_term("preprod")]
    }
    assert pod_of(cluster, "preview-a")["affinity"]["podAntiAffinity"] == {
        "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": host_term("preview")}]
    }


def test_only_the_canary_runs_the_canary_image(cluster):
    assert pod_of(cluster, "preview-canary")["containers"][0]["image"] == "node:next"
    assert pod_of(cluster, "preview-a")["containers"][0]["image"] == "node:stable"


def test_preprod_b_has_its_own_size_and_pool_and_keeps_the_host_term(cluster):
    [claim] = cluster.stateful_set("preprod-b")["spec"]["volumeClaimTemplates"]
    pod = pod_of(cluster, "preprod-b")

    assert claim["spec"]["resources"]["requests"] == {"storage": "120Gi"}
    assert pod["tolerations"] == [{"key": "pool", "value": "cardano", "effect": "NoSchedule"}]
    assert len(pod["affinity"]["nodeAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"]) == 1
    assert pod["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] == [host_term("preprod")]


def test_the_local_roots_of_a_node_are_the_other_nodes_of_its_own_network(cluster):
    [roots] = json.loads(cluster.files("preprod-a", "topology")["topology.json"])["localRoots"]

    assert roots["accessPoints"] == [{"address": "preprod-b-0.preprod-nodes.cardano.svc", "port": 3001}]


def test_each_port_of_the_relay_leads_to_the_nodes_of_one_network(cluster):
    targets = {port["name"]: port["targetPort"] for port in cluster.service("relay")["spec"]["ports"]}

    assert targets == {name: pod_of(cluster, f"{name}-a")["containers"][0]["ports"][0]["name"] for name in ("preview", "preprod")}
    assert targets["preview"] != targets["preprod"]
