import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as nodenetwork from "@nodenetwork/pulumi";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();
const namespace = config.get("namespace") ?? "redis";
// Every earlier 7.4 has known holes that let a client run code on the server.
const image = config.get("image") ?? "redis:7.4.11-alpine";

const network = "redis";
const instances = { server: { replicas: config.getNumber("replicas") ?? 3 } };
const { nodes } = nodenetwork.getNodesOutput({ network, namespace, instances });

const folder = join(__dirname, "scripts");
const scripts = Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));
const script = (name: string) => ({ command: ["sh", `/etc/redis-scripts/${name}.sh`] });

const bothContainers = {
    image,
    env: [
        { name: "POD_NAME", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
        { name: "ADDRESS", value: `$(POD_NAME).${network}-nodes.${namespace}.svc` },
        { name: "NODES", value: nodes.apply((all) => all.map((node) => node.address).join(" ")) },
    ],
    volumeMounts: [
        { name: "data", mountPath: "/data" },
        { name: "scripts", mountPath: "/etc/redis-scripts" },
        { name: "config", mountPath: "/etc/redis" },
        { name: "auth", mountPath: "/etc/redis-auth" },
    ],
};

const redis = new nodenetwork.NodeNetwork(network, {
    namespace,
    instances,
    // Two Sentinels on one host would be a majority that one failure takes away.
    spreadHostsRequired: config.getBoolean("spreadHostsRequired") ?? true,
    spreadZones: true,
    // The other Sentinels need a moment to find a restarted node at its new IP address.
    rollout: { minReadySeconds: 10 },
    lifecycle: {
        isLeader: { exec: script("role"), match: "^master" },
        handOver: { exec: script("hand-over") },
        afterRemove: { exec: script("reset-sentinels") },
    },
    storage: { data: { size: "8Gi" } },
    files: {
        scripts: { data: scripts },
        config: { data: { "redis.conf": `loglevel ${config.get("logLevel") ?? "notice"}\n` } },
        auth: { secret: true, data: { password: config.requireSecret("password") } },
    },
    services: { sentinel: { spec: { ports: [{ name: "sentinel", port: 26379 }] } } },
    template: {
        spec: {
            securityContext: { runAsNonRoot: true, runAsUser: 999, runAsGroup: 1000, fsGroup: 1000 },
            containers: [
                {
                    name: "redis",
                    ...bothContainers,
                    ...script("start-redis"),
                    ports: [{ name: "redis", containerPort: 6379 }],
                    resources: { requests: { cpu: "250m", memory: "1Gi" } },
                    readinessProbe: { exec: script("redis-ready"), periodSeconds: 10, timeoutSeconds: 10 },
                },
                {
                    name: "sentinel",
                    ...bothContainers,
                    ...script("start-sentinel"),
                    ports: [{ name: "sentinel", containerPort: 26379 }],
                    resources: { requests: { cpu: "50m", memory: "64Mi" } },
                    readinessProbe: { exec: script("sentinel-ready"), periodSeconds: 10, timeoutSeconds: 10 },
                },
            ],
        },
    },
});

export const endpoints = redis.endpoints;
export const placement = redis.placement;
