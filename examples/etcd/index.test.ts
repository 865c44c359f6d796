import assert from "node:assert/strict";
import { test } from "node:test";
import { run } from "../nodenetworktest";

const deployed = run(() => import("./index"), { replicas: "5" });

test("the first members are exactly the nodes that will exist", async () => {
    const { containers } = (await deployed).statefulSet("etcd-server").spec.template.spec;
    const members = [0, 1, 2, 3, 4].map(String).map((n) => `etcd-server-${n}=http://etcd-server-${n}.etcd-nodes.etcd.svc:2380`);

    assert.ok(containers[0]?.args.includes(`--initial-cluster=${members.join(",")}`));
});

test("the script that the steps name is mounted", async () => {
    assert.deepEqual(Object.keys((await deployed).files("etcd-server", "scripts")), ["member.sh"]);
});
