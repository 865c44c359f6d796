import * as nodenetwork from "@nodenetwork/pulumi";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();
const provider = new k8s.Provider("chosen", { kubeconfig: config.require("kubeconfig") });
const parent = new pulumi.ComponentResource("test:index:Parent", "parent", {}, { providers: [provider] });

const args: nodenetwork.NodeNetworkArgs = {
    spreadHosts: true,
    template: { spec: { containers: [{ name: "node", image: config.require("image"), readinessProbe: { tcpSocket: { port: 3001 } } }] } },
    instances: { a: {} },
};

new nodenetwork.NodeNetwork("by-provider", args, { provider });
new nodenetwork.NodeNetwork("by-providers", args, { providers: [provider] });
new nodenetwork.NodeNetwork("by-parent", args, { parent });
