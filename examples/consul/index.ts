import * as nodenetwork from "@nodenetwork/pulumi";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();
const namespace = config.get("namespace") ?? "consul";

const network = "consul";
const instances = { server: { replicas: 3 } };
const { nodes } = nodenetwork.getNodesOutput({ network, namespace, instances });

const serverConfig = nodes.apply((servers) => ({
    server: true,
    data_dir: "/consul/data",
    log_level: config.get("logLevel") ?? "info",
    client_addr: "0.0.0.0",
    bootstrap_expect: servers.length,
    retry_join: servers.map((server) => server.address),
    // A restarted pod has a new IP address, and is turned away while its old one is still a member.
    leave_on_terminate: true,
    autopilot: { min_quorum: servers.length },
}));

// Listing the peers takes a leader, so no server is Ready without a quorum. A server that has just
// rejoined gets its vote back only after it has caught up, and the rollout must wait for that.
const isVoter = `consul operator raft list-peers | grep -E "^$POD_NAME .* (leader|follower) +true "`;

const consul = new nodenetwork.NodeNetwork(network, {
    namespace,
    instances,
    spreadHostsRequired: config.getBoolean("spreadHostsRequired") ?? true,
    spreadZonesRequired: true,
    // A server leaves when it is told to stop, and a leader steps down as it does, so neither takes a step.
    lifecycle: {
        isLeader: { httpGet: { port: "http", path: "/v1/agent/self" }, match: '"leader": ?"true"' },
        canStop: { httpGet: { port: "http", path: "/v1/operator/autopilot/health" }, match: '"FailureTolerance": ?[1-9]' },
    },
    storage: { data: { size: "10Gi" } },
    files: {
        config: { data: { "server.json": pulumi.jsonStringify(serverConfig) } },
        gossip: { secret: true, data: { "gossip.json": pulumi.jsonStringify({ encrypt: config.requireSecret("gossipKey") }) } },
    },
    services: {
        api: { spec: { ports: [{ name: "http", port: 8500 }] } },
        dns: {
            spec: {
                ports: [
                    { name: "dns-tcp", port: 53, targetPort: 8600, protocol: "TCP" },
                    { name: "dns-udp", port: 53, targetPort: 8600, protocol: "UDP" },
                ],
            },
        },
    },
    template: {
        spec: {
            securityContext: { runAsNonRoot: true, runAsUser: 100, runAsGroup: 1000, fsGroup: 1000 },
            containers: [
                {
                    name: "consul",
                    image: config.get("image") ?? "hashicorp/consul:2.0.3",
                    // The image's entrypoint would try to chown the read-only configuration.
                    command: ["consul", "agent"],
                    args: ["-node=$(POD_NAME)", "-advertise=$(POD_IP)", "-config-dir=/consul/config", "-config-dir=/consul/gossip"],
                    env: [
                        { name: "POD_NAME", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
                        { name: "POD_IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
                    ],
                    ports: [
                        { name: "raft", containerPort: 8300 },
                        { name: "gossip-tcp", containerPort: 8301, protocol: "TCP" },
                        { name: "gossip-udp", containerPort: 8301, protocol: "UDP" },
                        { name: "http", containerPort: 8500 },
                        { name: "dns-tcp", containerPort: 8600, protocol: "TCP" },
                        { name: "dns-udp", containerPort: 8600, protocol: "UDP" },
                    ],
                    resources: { requests: { cpu: "500m", memory: "1Gi" } },
                    readinessProbe: { exec: { command: ["sh", "-c", isVoter] }, periodSeconds: 5, timeoutSeconds: 5 },
                    volumeMounts: [
                        { name: "data", mountPath: "/consul/data" },
                        { name: "config", mountPath: "/consul/config" },
                        { name: "gossip", mountPath: "/consul/gossip" },
                    ],
                },
            ],
        },
    },
});

export const endpoints = consul.endpoints;
export const placement = consul.placement;
