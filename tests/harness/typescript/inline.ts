// Runs a module as an inline Automation API program, which needs no Node language host.
// Usage: inline.ts up|preview|expect-no-changes PROJECT_FOLDER STACK MODULE
import { createRequire } from "node:module";
import type * as automation from "@pulumi/pulumi/automation";

type Outputs = Record<string, unknown>;

async function main([operation, workDir, stackName, module]: string[]): Promise<unknown> {
    if (!workDir || !stackName || !module) {
        throw new Error("usage: inline.ts up|preview|expect-no-changes PROJECT_FOLDER STACK MODULE");
    }
    // The program and the Automation API must share one copy of Pulumi's runtime: the program's.
    const load = createRequire(module);
    const { LocalWorkspace, Stack } = load("@pulumi/pulumi/automation") as typeof automation;
    const program = async () => {
        const exported = load(module) as Outputs | (() => Promise<Outputs>);
        return typeof exported === "function" ? exported() : { ...exported };
    };

    const stack = await Stack.select(stackName, await LocalWorkspace.create({ workDir, program }));
    const options = { color: "never", onOutput: (text: string) => process.stdout.write(text) } as const;
    switch (operation) {
        case "up":
            return stack.up(options);
        case "preview":
            return stack.preview(options);
        case "expect-no-changes":
            return stack.preview({ ...options, diff: true, expectNoChanges: true });
        default:
            throw new Error(`no operation is named ${String(operation)}`);
    }
}

main(process.argv.slice(2)).catch((error: unknown) => {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
});
