import assert from "node:assert/strict";
import { test } from "node:test";
import { run } from "../nodenetworktest";

const deployed = run(() => import("./index"), { image: "node:stable", canaryImage: "node:next" });

const podOf = async (statefulSet: string) => (await deployed).statefulSet(statefulSet).spec.template.spec;
const hostTerm = (network: string) => ({
    topologyKey: "kubernetes.io/hostname",
    labelSelector: { matchLabels: { role: "node", network } },
});

test("separate hosts are required of preprod, and only preferred for preview", async () => {
    assert.deepEqual((await podOf("preprod-a")).affinity.podAntiAffinity, {
        requiredDuringSchedulingIgnoredDuringExecution: [hostTerm("preprod")],
    });
    assert.deepEqual((await podOf("preview-a")).affinity.podAntiAffinity, {
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: hostTerm("preview") }],
    });
});

test("only the canary runs the canary image", async () => {
    assert.equal((await podOf("preview-canary")).containers[0]?.image, "node:next");
    assert.equal((await podOf("preview-a")).containers[0]?.image, "node:stable");
});

test("preprod-b has its own size and pool, and keeps the host term", async () => {
    const { volumeClaimTemplates, template } = (await deployed).statefulSet("preprod-b").spec;
    const { affinity, tolerations } = template.spec;

    assert.equal(volumeClaimTemplates[0]?.spec.resources.requests.storage, "120Gi");
    assert.deepEqual(tolerations, [{ key: "pool", value: "cardano", effect: "NoSchedule" }]);
    assert.equal(affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution.length, 1);
    assert.deepEqual(affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution, [hostTerm("preprod")]);
});

test("a node's local roots are the other nodes of its own network", async () => {
    const file = (await deployed).files("preprod-a", "topology")["topology.json"];
    const { localRoots } = JSON.parse(String(file)) as { localRoots: { accessPoints: unknown }[] };

    assert.deepEqual(localRoots[0]?.accessPoints, [{ address: "preprod-b-0.preprod-nodes.cardano.svc", port: 3001 }]);
});

test("no node turns to the ledger later than the image's peer snapshot", async () => {
    for (const [network, slotInImage] of Object.entries({ preview: 107222465, preprod: 118022427 })) {
        const file = (await deployed).files(`${network}-a`, "topology")["topology.json"];
        const { useLedgerAfterSlot } = JSON.parse(String(file)) as { useLedgerAfterSlot: number };

        assert.equal(useLedgerAfterSlot, slotInImage, network);
    }
});
