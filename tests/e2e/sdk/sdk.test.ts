// What a TypeScript program gives the generated SDK reaches the real validation and rendering.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as nodenetwork from "@nodenetwork/pulumi";
import { getVersion } from "@nodenetwork/pulumi/bin/utilities";
import * as pulumi from "@pulumi/pulumi";
import { run } from "../../../examples/nodenetworktest";

function template(...mounts: string[]) {
    const volumeMounts = mounts.map((name) => ({ name, mountPath: `/${name}` }));
    return { spec: { containers: [{ name: "node", image: "node:1", readinessProbe: { tcpSocket: { port: 3001 } }, volumeMounts }] } };
}

function render(args: nodenetwork.NodeNetworkArgs) {
    return run(() => new nodenetwork.NodeNetwork("net", args));
}

function resolved<T>(output: pulumi.Output<T>): Promise<T> {
    return new Promise((resolve) => output.apply(resolve));
}

test("the SDK asks for the plugin of the schema's version", () => {
    const schema = JSON.parse(readFileSync(join(__dirname, "../../../schema.json"), "utf8")) as { version: string };
    assert.equal(getVersion(), schema.version);
});

test("spreadHostsRequired gives every instance the network's host term", async () => {
    const cluster = await run(
        () =>
            new nodenetwork.NodeNetwork("preview", {
                namespace: "cardano",
                spreadHostsRequired: true,
                template: { spec: { containers: [{
                    name: "node",
                    image: "ghcr.io/blinklabs-io/cardano-node:11.0.1-1",
                    readinessProbe: { tcpSocket: { port: 3001 } },
                    volumeMounts: [{ name: "data", mountPath: "/data" }],
                }] } },
                storage: { data: { size: "50Gi" } },
                instances: { a: {}, b: {}, c: { replicas: 2 } },
            }),
    );

    const term = { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { role: "node", network: "preview" } } };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
    assert.deepEqual(
        cluster.all("StatefulSet").map(({ metadata, spec }) => [metadata.name, spec.replicas, spec.template.spec.affinity]),
        [["preview-a", 1, affinity], ["preview-b", 1, affinity], ["preview-c", 2, affinity]],
    );
    assert.deepEqual(cluster.warnings, []);
});

test("an instance overrides with false and zero", async () => {
    const cluster = await render({
        template: template(),
        replicas: 3,
        spreadHosts: true,
        instances: { a: { replicas: 0, spreadHosts: false } },
    });

    assert.equal(cluster.statefulSet("net-a").spec.replicas, 0);
    assert.equal(cluster.statefulSet("net-a").spec.template.spec.affinity, undefined);
});

test("outputs and secrets pass through plain maps", async () => {
    const cluster = await render({
        template: template("config", "keys"),
        files: {
            config: { data: { flag: "on", shared: "network" } },
            keys: { secret: true, data: { key: pulumi.secret("opaque") } },
        },
        instances: { a: { image: pulumi.output("node:2"), files: { config: { data: { shared: pulumi.output("0123") } } } } },
    });

    assert.equal(cluster.statefulSet("net-a").spec.template.spec.containers[0]?.image, "node:2");
    assert.deepEqual(cluster.files("net-a", "config"), { flag: "on", shared: "0123" });
    assert.deepEqual(cluster.files("net-a", "keys"), { key: "opaque" });
    assert.throws(() => cluster.files("net-a", "other"), /net-a has no files named other/);
    assert.throws(() => cluster.statefulSet("net-b"), /no StatefulSet is named net-b; there are: net-a/);
});

test("getNodes takes the network's own instances, and agrees with its outputs", async () => {
    const instances: Record<string, nodenetwork.types.input.InstanceArgs> = {
        b: { replicas: 1, statefulSetName: "legacy" },
        a: { image: pulumi.output("node:2") },
    };
    const layout = { network: "net", namespace: "chain", replicas: 2, instances };
    const nodes = [
        { name: "net-a-0", instance: "a", ordinal: 0, address: "net-a-0.net-nodes.chain.svc" },
        { name: "net-a-1", instance: "a", ordinal: 1, address: "net-a-1.net-nodes.chain.svc" },
        { name: "legacy-0", instance: "b", ordinal: 0, address: "legacy-0.net-nodes.chain.svc" },
    ];

    await run(async () => {
        const services = { client: { spec: { ports: [{ port: 3001 }] } } };
        const network = new nodenetwork.NodeNetwork("net", { ...layout, services, template: template() });

        assert.deepEqual(await nodenetwork.getNodes(layout), { nodes });
        assert.deepEqual(await resolved(nodenetwork.getNodesOutput(layout).nodes), nodes);
        assert.deepEqual(await resolved(network.nodes), nodes);
        assert.deepEqual(await resolved(network.statefulSets), { a: "net-a", b: "legacy" });
        assert.deepEqual(await resolved(network.endpoints), { "net-client": { cluster: "net-client.chain.svc" } });
    });
});

test("Services with names of their own give the addresses", async () => {
    const layout = { network: "net", namespace: "chain", instances: { a: {} }, headlessService: { name: "peers", ports: [{ port: 3001 }] } };

    await run(async () => {
        const services = { client: { name: "rpc", spec: { ports: [{ port: 3001 }] } } };
        const network = new nodenetwork.NodeNetwork("net", { ...layout, services, template: template() });

        assert.equal((await nodenetwork.getNodes(layout)).nodes[0]?.address, "net-a-0.peers.chain.svc");
        assert.deepEqual(await resolved(network.endpoints), { rpc: { cluster: "rpc.chain.svc" } });
    });
});

test("a refusal lists every fault", async () => {
    const refused = render({ template: template("data"), maxUnavailable: 0, storage: { data: { size: "10GB" } }, instances: { a: {} } });

    await assert.rejects(refused, /maxUnavailable/);
    await assert.rejects(refused, /storage\.data\.size.*10Gi/s);
});

test("a warning reaches the test", async () => {
    const cluster = await render({ template: { spec: { containers: [{ name: "node", image: "node:1" }] } }, instances: { a: {} } });

    assert.match(cluster.warnings.join("\n"), /readiness/i);
});

test("enum members have natural names", () => {
    assert.deepEqual(nodenetwork.PlacementCheck, { Refuse: "refuse", Provision: "provision", Warn: "warn", Off: "off" });
    assert.deepEqual(nodenetwork.RolloutStrategy, { Guarded: "guarded", Kubernetes: "kubernetes" });
});
