import assert from "node:assert/strict";
import { test } from "node:test";
import { run } from "../nodenetworktest";

const deployed = run(() => import("./index"), { password: "open sesame" });

test("each node has a Sentinel beside it, and both know every node's address", async () => {
    const { containers } = (await deployed).statefulSet("redis-server").spec.template.spec;
    const addresses = [0, 1, 2].map((ordinal) => `redis-server-${ordinal}.redis-nodes.redis.svc`).join(" ");

    assert.deepEqual(
        containers.map(({ name, env }) => [name, env.find((variable) => variable.name === "NODES")?.value]),
        [["redis", addresses], ["sentinel", addresses]],
    );
});

test("the password is mounted from a Secret, and appears nowhere in plain text", async () => {
    const cluster = await deployed;

    assert.deepEqual(cluster.files("redis-server", "auth"), { password: "open sesame" });
    assert.doesNotMatch(JSON.stringify(cluster.objects), /open sesame/);
});

test("no two nodes may share a host", async () => {
    const { affinity } = (await deployed).statefulSet("redis-server").spec.template.spec;

    assert.deepEqual(affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution, [
        { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { role: "node", network: "redis" } } },
    ]);
});

test("the image is a release without the known code-execution holes", async () => {
    const { containers } = (await deployed).statefulSet("redis-server").spec.template.spec;

    assert.deepEqual(containers.map(({ image }) => image), ["redis:7.4.11-alpine", "redis:7.4.11-alpine"]);
});
