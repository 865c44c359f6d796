import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { cardanoNetwork, portName } from "./network";

const config = new pulumi.Config();
const namespace = config.get("namespace") ?? "cardano";
const image = config.get("image") ?? "ghcr.io/blinklabs-io/cardano-node:11.0.1-1";

// The slots are the image's own. A node refuses to start if its slot is later than the image's peer snapshot.
const preview = { name: "preview", magic: 2, useLedgerAfterSlot: 107222465, slotOffset: 1_666_656_000 };
const preprod = { name: "preprod", magic: 1, useLedgerAfterSlot: 118022427, slotOffset: 1_655_683_200 };

const previewNodes = cardanoNetwork(preview, {
    namespace,
    image,
    spreadHosts: true,
    storage: { data: { size: "50Gi" } },
    rollout: { order: ["canary"] },
    instances: {
        a: {},
        canary: { image: config.get("canaryImage") ?? image },
    },
});

const preprodNodes = cardanoNetwork(preprod, {
    namespace,
    image,
    spreadHostsRequired: true,
    storage: { data: { size: "80Gi" } },
    instances: {
        a: {},
        // This one prefers a pool of hosts that are labelled and tainted pool=cardano.
        b: {
            storage: { data: { size: "120Gi" } },
            template: {
                spec: {
                    tolerations: [{ key: "pool", value: "cardano", effect: "NoSchedule" }],
                    affinity: {
                        nodeAffinity: {
                            preferredDuringSchedulingIgnoredDuringExecution: [
                                { weight: 100, preference: { matchExpressions: [{ key: "pool", operator: "In", values: ["cardano"] }] } },
                            ],
                        },
                    },
                },
            },
        },
    },
});

// A network's own `services` select only its nodes, so the one that spans both is a plain Service.
new k8s.core.v1.Service("relay", {
    // Pulumi would otherwise wait for a node to finish syncing.
    metadata: { name: "relay", namespace, annotations: { "pulumi.com/skipAwait": "true" } },
    spec: {
        type: "LoadBalancer",
        selector: { role: "node" },
        ports: [
            { name: preprod.name, port: 3001, targetPort: portName(preprod) },
            { name: preview.name, port: 3002, targetPort: portName(preview) },
        ],
    },
});

export const placement = { preview: previewNodes.placement, preprod: preprodNodes.placement };
