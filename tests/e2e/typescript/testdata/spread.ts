import * as nodenetwork from "@nodenetwork/pulumi";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();
const spread = config.get("spread");

if (config.getBoolean("transform")) {
    pulumi.runtime.registerResourceTransform(({ props, opts }) => ({ props, opts }));
}

const instances: Record<string, nodenetwork.types.input.InstanceArgs> = {
    a: { image: pulumi.output("node:2") },
    b: { replicas: 2, storage: { data: { size: "2Gi" } } },
};

export const peers = nodenetwork.getNodesOutput({ network: "net", namespace: "default", instances }).nodes;

export const { nodes, placement } = new nodenetwork.NodeNetwork("net", {
    spreadHosts: spread === "preferred",
    spreadHostsRequired: spread === "required",
    template: {
        spec: {
            containers: [
                {
                    name: "node",
                    image: "node:1",
                    readinessProbe: { tcpSocket: { port: 3001 } },
                    volumeMounts: [{ name: "data", mountPath: "/data" }],
                },
            ],
        },
    },
    storage: { data: { size: "1Gi" } },
    instances,
});
