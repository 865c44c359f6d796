// Mocks for unit tests of a program that uses NodeNetwork. Copy this file into your project.
//
// Pulumi's mocks see a NodeNetwork as one registration with no children, so these pass its inputs to
// `pulumi-resource-nodenetwork render`, which must be on PATH and applies the real validation and rendering.
import { spawnSync } from "node:child_process";
import type * as k8s from "@pulumi/kubernetes";
import type * as nodenetwork from "@nodenetwork/pulumi";
import * as pulumi from "@pulumi/pulumi";
import { parseAllDocuments } from "yaml";

interface Kinds {
    ConfigMap: k8s.types.output.core.v1.ConfigMap;
    Job: k8s.types.output.batch.v1.Job;
    PodDisruptionBudget: k8s.types.output.policy.v1.PodDisruptionBudget;
    Secret: k8s.types.output.core.v1.Secret;
    Service: k8s.types.output.core.v1.Service;
    StatefulSet: k8s.types.output.apps.v1.StatefulSet;
}

interface KubernetesObject {
    kind: string;
    metadata?: { name?: string };
}

/** The objects that a program would create. A field that it leaves to Kubernetes' defaults is undefined. */
export class Cluster {
    /** What the plugin warned of, a line each. */
    readonly warnings: string[] = [];
    readonly objects: KubernetesObject[] = [];

    all<Kind extends keyof Kinds>(kind: Kind): Kinds[Kind][] {
        return this.objects.filter((object): object is Kinds[Kind] => object.kind === kind);
    }

    get<Kind extends keyof Kinds>(kind: Kind, name: string): Kinds[Kind] {
        const objects = this.all(kind);
        const found = objects.find((object: KubernetesObject) => object.metadata?.name === name);
        if (!found) {
            const names = objects.map((object: KubernetesObject) => object.metadata?.name);
            throw new Error(`no ${kind} is named ${name}; there are: ${names.join(", ")}`);
        }
        return found;
    }

    statefulSet(name: string): Kinds["StatefulSet"] {
        return this.get("StatefulSet", name);
    }

    service(name: string): Kinds["Service"] {
        return this.get("Service", name);
    }

    /** File name to content, for a `files` volume of one StatefulSet. */
    files(statefulSet: string, name: string): Record<string, string> {
        const pod: { volumes?: Partial<k8s.types.output.core.v1.Volume>[] } = this.statefulSet(statefulSet).spec.template.spec;
        const volume = pod.volumes?.find((each) => each.name === name);
        if (volume?.configMap) {
            return this.get("ConfigMap", volume.configMap.name).data;
        }
        if (volume?.secret) {
            const encoded = Object.entries(this.get("Secret", volume.secret.secretName).data);
            return Object.fromEntries(encoded.map(([file, content]) => [file, Buffer.from(content, "base64").toString()]));
        }
        throw new Error(`${statefulSet} has no files named ${name}`);
    }
}

/** Runs a program under mocks, with config keys that lack the project's prefix. It rejects if an input is refused. */
export async function run(program: () => unknown, config: Record<string, string> = {}): Promise<Cluster> {
    const cluster = new Cluster();
    const failures: unknown[] = [];
    // An error thrown from a mock would surface as an unhandled rejection, out of the test's reach.
    const collecting = (answer: () => object) => {
        try {
            return answer();
        } catch (error) {
            failures.push(error);
            return {};
        }
    };
    await pulumi.runtime.setMocks(
        {
            newResource: ({ type, name, inputs }) => ({
                id: name,
                state: collecting(() => register(cluster, type, name, reveal(inputs))),
            }),
            call: ({ token, inputs }) => collecting(() => call(token, reveal(inputs))),
        },
        "project",
    );
    pulumi.runtime.setAllConfig(Object.fromEntries(Object.entries(config).map(([key, value]) => [`project:${key}`, value])));
    try {
        // A program is a module that registers resources as it loads, or that exports a function which does.
        const loaded = (await program()) as { default?: unknown } | undefined;
        if (typeof loaded?.default === "function") {
            await (loaded.default as () => unknown)();
        }
    } catch (error) {
        failures.push(error);
    }
    await pulumi.runtime.disconnect();
    if (failures.length > 0) {
        throw failures[0];
    }
    return cluster;
}

function register(cluster: Cluster, type: string, name: string, inputs: object): object {
    if (type === "nodenetwork:index:NodeNetwork") {
        const settings = { network: name, namespace: "default", ...inputs };
        const rendered = render(settings);
        cluster.objects.push(...rendered.objects);
        cluster.warnings.push(...rendered.warnings);
        return outputs(settings.network, settings.namespace, rendered);
    }
    if (type === "nodenetwork:index:SpreadDeployment") {
        const settings = { name, namespace: "default", ...inputs };
        return { ...settings, selector: { deployment: settings.name } };
    }
    if (type.startsWith("kubernetes:")) {
        const given = inputs as KubernetesObject;
        const object = { ...given, metadata: { name, ...given.metadata } };
        cluster.objects.push(object);
        return object;
    }
    return inputs;
}

function call(token: string, inputs: object): nodenetwork.GetNodesResult {
    if (token !== "nodenetwork:index:getNodes") {
        throw new Error(`no mock answers ${token}`);
    }
    const args = inputs as nodenetwork.GetNodesArgs;
    const layouts = Object.entries(args.instances).map(([name, { replicas, statefulSetName }]) => [name, { replicas, statefulSetName }] as const);
    const template = { spec: { containers: [{ name: "node", image: "any" }] } };
    return { nodes: nodes(args.namespace, render({ ...args, instances: Object.fromEntries(layouts), template })) };
}

function render(inputs: object): Cluster {
    const result = spawnSync("pulumi-resource-nodenetwork", ["render"], { input: JSON.stringify(inputs), encoding: "utf8", maxBuffer: Infinity });
    if (result.error) {
        throw new Error(`pulumi-resource-nodenetwork must be on PATH: ${result.error.message}`);
    }
    if (result.status !== 0) {
        throw new Error(result.stderr);
    }
    const rendered = new Cluster();
    rendered.objects.push(...parseAllDocuments(result.stdout).map((document) => document.toJS() as KubernetesObject));
    // The warning about rollout.strategy is for those who apply the rendered objects without Pulumi.
    rendered.warnings.push(...result.stderr.split("\n").filter((line) => line && !line.startsWith("warning: rollout.strategy:")));
    return rendered;
}

function outputs(network: string, namespace: string, rendered: Cluster): object {
    const services = rendered.all("Service").map(({ metadata }) => metadata.name);
    const headless = rendered.all("StatefulSet").map(({ spec }) => spec.serviceName);
    const clients = services.filter((name) => !headless.includes(name));
    return {
        network,
        namespace,
        selector: { role: "node", network },
        statefulSets: Object.fromEntries(instances(rendered).map(({ instance, set }) => [instance, set.metadata.name])),
        nodes: nodes(namespace, rendered),
        endpoints: Object.fromEntries(clients.map((name) => [name, { cluster: `${name}.${namespace}.svc` }])),
        placement: {},
    };
}

function instances(rendered: Cluster) {
    return rendered
        .all("StatefulSet")
        .map((set) => ({ instance: String(set.spec.selector.matchLabels.instance), set }))
        .sort((a, b) => (a.instance < b.instance ? -1 : 1));
}

function nodes(namespace: string, rendered: Cluster): nodenetwork.types.output.Node[] {
    return instances(rendered).flatMap(({ instance, set }) =>
        Array.from({ length: set.spec.replicas }, (_, ordinal) => {
            const name = `${set.metadata.name}-${ordinal}`;
            return { name, instance, ordinal, address: `${name}.${set.spec.serviceName}.${namespace}.svc` };
        }),
    );
}

/** Pulumi hands a mock each input that holds a secret in a wrapper. */
function reveal(inputs: unknown): object {
    const entries = Object.entries(inputs as object);
    return Object.fromEntries(entries.map(([key, value]) => [key, pulumi.runtime.unwrapRpcSecret(value) as unknown]));
}
