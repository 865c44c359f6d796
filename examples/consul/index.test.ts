import assert from "node:assert/strict";
import { test } from "node:test";
import { run } from "../nodenetworktest";

const deployed = run(() => import("./index"), { gossipKey: "a-gossip-key" });

test("the servers expect and join exactly the nodes that will exist", async () => {
    const file = (await deployed).files("consul-server", "config")["server.json"];
    const config = JSON.parse(String(file)) as { bootstrap_expect: number; retry_join: string[] };

    assert.equal(config.bootstrap_expect, 3);
    assert.deepEqual(config.retry_join, [0, 1, 2].map((ordinal) => `consul-server-${ordinal}.consul-nodes.consul.svc`));
});

test("the servers can find each other before any is Ready", async () => {
    const cluster = await deployed;

    assert.equal(cluster.statefulSet("consul-server").spec.podManagementPolicy, "Parallel");
    assert.equal(cluster.service("consul-nodes").spec.publishNotReadyAddresses, true);
});

test("the servers must spread over the zones, and gossip on TCP and UDP", async () => {
    const pod = (await deployed).statefulSet("consul-server").spec.template.spec;
    const gossip = pod.containers.flatMap(({ ports }) => ports).filter(({ containerPort }) => containerPort === 8301);

    assert.deepEqual(
        pod.topologySpreadConstraints.map(({ topologyKey, whenUnsatisfiable }) => [topologyKey, whenUnsatisfiable]),
        [["topology.kubernetes.io/zone", "DoNotSchedule"]],
    );
    assert.deepEqual(gossip.map(({ protocol }) => protocol), ["TCP", "UDP"]);
});
