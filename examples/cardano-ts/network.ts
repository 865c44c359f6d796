import * as nodenetwork from "@nodenetwork/pulumi";

const peerPort = 3001;

/** A public Cardano network, with the figures of the image's own configuration. */
export interface Chain {
    name: string;
    magic: number;
    useLedgerAfterSlot: number;
    /** What makes the Unix time of a recent slot from its number. */
    slotOffset: number;
}

/** Each chain names its port differently, so that one Service can tell their nodes apart. */
export const portName = (chain: Chain) => `n2n-${chain.name}`;

type Settings = Omit<nodenetwork.NodeNetworkArgs, "template" | "files"> & { namespace: string };

/** Declares the nodes of one chain, each with the others as its local roots. */
export function cardanoNetwork(chain: Chain, settings: Settings): nodenetwork.NodeNetwork {
    const { namespace, instances } = settings;
    const { nodes } = nodenetwork.getNodesOutput({ network: chain.name, namespace, instances });
    const withTopology = Object.entries(instances).map(([name, instance]) => {
        const file = nodes.apply((all) => topology(chain, all.filter((node) => node.instance !== name)));
        return [name, { ...instance, files: { topology: { data: { "topology.json": file } } } }] as const;
    });
    return new nodenetwork.NodeNetwork(chain.name, {
        ...settings,
        instances: Object.fromEntries(withTopology),
        // A new node syncs for hours, and an upgraded one may replay its ledger.
        rollout: { waitForNewNodes: false, timeoutSeconds: 4 * 3600, ...settings.rollout },
        // The probe's 99.99% is hours of a chain that is years old. A node that follows it has a block of the last ten minutes.
        lifecycle: {
            isHealthy: { exec: { command: ["bash", "-o", "pipefail", "-c", `cardano-cli query tip | jq -e 'now - .slot - ${chain.slotOffset} < 600'`] } },
        },
        template: {
            spec: {
                // A node that is killed before it closes its database validates all of it at the next start.
                terminationGracePeriodSeconds: 600,
                containers: [
                    {
                        name: "node",
                        args: ["run"],
                        env: [
                            // NETWORK would select another entrypoint, which ignores these settings.
                            { name: "CARDANO_NETWORK", value: chain.name },
                            { name: "CARDANO_TOPOLOGY", value: "/topology/topology.json" },
                            { name: "CARDANO_NODE_NETWORK_ID", value: String(chain.magic) },
                            { name: "CARDANO_NODE_SOCKET_PATH", value: "/ipc/node.socket" },
                        ],
                        ports: [
                            { name: portName(chain), containerPort: peerPort },
                            { name: "metrics", containerPort: 12798 },
                        ],
                        resources: { requests: { cpu: "1", memory: "4Gi" } },
                        readinessProbe: {
                            exec: { command: ["bash", "-o", "pipefail", "-c", "cardano-cli query tip | jq -e '.syncProgress | tonumber >= 99.99'"] },
                            periodSeconds: 20,
                            timeoutSeconds: 10,
                        },
                        volumeMounts: [
                            { name: "data", mountPath: "/data" },
                            { name: "ipc", mountPath: "/ipc" },
                            { name: "topology", mountPath: "/topology" },
                        ],
                    },
                ],
                volumes: [{ name: "ipc", emptyDir: {} }],
            },
        },
    });
}

function topology(chain: Chain, peers: nodenetwork.types.output.Node[]): string {
    const accessPoints = peers.map(({ address }) => ({ address, port: peerPort }));
    return JSON.stringify({
        bootstrapPeers: [{ address: `${chain.name}-node.play.dev.cardano.org`, port: peerPort }],
        localRoots: [{ accessPoints, advertise: false, trustable: false, valency: accessPoints.length }],
        peerSnapshotFile: `/opt/cardano/config/${chain.name}/peer-snapshot.json`,
        publicRoots: [],
        useLedgerAfterSlot: chain.useLedgerAfterSlot,
    });
}
