import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as nodenetwork from "@nodenetwork/pulumi";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();
const namespace = config.get("namespace") ?? "etcd";
const heartbeat = config.getNumber("heartbeatMilliseconds") ?? 100;

const network = "etcd";
const instances = { server: { replicas: config.getNumber("replicas") ?? 3 } };
const { nodes } = nodenetwork.getNodesOutput({ network, namespace, instances });
const ownAddress = `$(POD_NAME).${network}-nodes.${namespace}.svc`;

const onMember = (...args: string[]) => ({ exec: { command: ["/tools/sh", "/scripts/member.sh", ...args] } });
const tools = { name: "tools", mountPath: "/tools" };

const etcd = new nodenetwork.NodeNetwork(network, {
    namespace,
    instances,
    spreadHostsRequired: config.getBoolean("spreadHostsRequired") ?? true,
    spreadZones: true,
    rollout: { onFailure: config.get<nodenetwork.OnFailure>("onFailure") },
    lifecycle: {
        isLeader: { httpGet: { port: "client", path: "/metrics" }, match: "(?m)^etcd_server_is_leader 1$" },
        handOver: onMember("$(peer.name)", "move-leader"),
        canStop: { exec: { command: ["etcdctl", "endpoint", "health", "--cluster"] } },
        afterRemove: onMember("$(node.name)", "member", "remove"),
    },
    storage: { data: { size: "8Gi" } },
    files: { scripts: { data: { "member.sh": readFileSync(join(__dirname, "member.sh"), "utf8") } } },
    services: { client: { spec: { ports: [{ name: "client", port: 2379 }] } } },
    template: {
        spec: {
            securityContext: { runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000 },
            volumes: [{ name: tools.name, emptyDir: {} }],
            // etcd's image has no shell, and this BusyBox needs no library.
            initContainers: [
                {
                    name: "copy-shell",
                    image: config.get("shellImage") ?? "busybox:1.37.0-musl",
                    command: ["cp", "/bin/busybox", "/tools/sh"],
                    volumeMounts: [tools],
                },
            ],
            containers: [
                {
                    name: "etcd",
                    image: config.get("image") ?? "gcr.io/etcd-development/etcd:v3.6.17",
                    command: ["etcd"],
                    args: [
                        "--name=$(POD_NAME)",
                        "--data-dir=/data/etcd",
                        "--listen-client-urls=http://0.0.0.0:2379",
                        "--listen-peer-urls=http://0.0.0.0:2380",
                        `--advertise-client-urls=http://${ownAddress}:2379`,
                        `--initial-advertise-peer-urls=http://${ownAddress}:2380`,
                        nodes.apply((all) => `--initial-cluster=${all.map((node) => `${node.name}=http://${node.address}:2380`).join(",")}`),
                        // Without it, a node that has restarted can force an election.
                        "--pre-vote",
                        `--heartbeat-interval=${String(heartbeat)}`,
                        `--election-timeout=${String(10 * heartbeat)}`,
                    ],
                    env: [{ name: "POD_NAME", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }],
                    ports: [
                        { name: "client", containerPort: 2379 },
                        { name: "peer", containerPort: 2380 },
                    ],
                    resources: { requests: { cpu: "250m", memory: "512Mi" } },
                    // Unlike /livez, this needs a quorum.
                    readinessProbe: { httpGet: { port: "client", path: "/health" }, periodSeconds: 5, timeoutSeconds: 5 },
                    volumeMounts: [{ name: "data", mountPath: "/data" }, { name: "scripts", mountPath: "/scripts" }, tools],
                },
            ],
        },
    },
});

export const endpoints = etcd.endpoints;
export const placement = etcd.placement;
