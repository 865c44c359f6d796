// Package component is the plugin as Pulumi sees it: NodeNetwork, SpreadDeployment, their Guard and Rollout, and getNodes.
//
// Guard is the component's memory. A component cannot read its earlier state, and is not told whether it runs for an update, a refresh or
// a destroy. But a custom resource's Check gets its old inputs, before anything is stored, and only in an update. So the checks run
// within the Guard's Check. Its inputs carry the intent, so that an update plan or a policy stops the driver before it writes. Where
// --target leaves the Guard out, a refusal is a resource of its own that fails its Check.
//
// Once every object is written, the driver goes on within the Rollout's step. The engine waits for a step after Ctrl-C, skips it where an
// object has failed, and repeats one that failed. None of that holds for the component's own code.
//
// Objects stay Pulumi values. The k8s.io/api structs drop false, add empty fields and lose newer ones, so they serve only as copies for
// checking. Values are registered without their dependencies, which become dependsOn: otherwise replacing a Secret that the template
// names would replace the StatefulSet. The server fills in defaults, so a preview predicts restarts from a digest of what was submitted.
//
// Hooks see what no check can. Only the engine knows which steps it takes, and what transforms have made of an object. So every write of
// a StatefulSet passes network.Write, which says which pods Kubernetes would stop, and a hook on the headless Service refuses a
// replacement for another provider. There is no hook before deletions, since pulumi destroy would then need --run-program. Whatever a
// node still needs is registered again instead, with every change ignored.
//
// Pulumi's state is audited after each write. Where the provider's field manager has a later stamp in the cluster than in the state, the
// saved object is compared with the live one, and the driver restores it. The saved object has been through the program's transforms,
// which the rendered one has not. A field that is as the saved inputs say is left alone, since the provider, having awaited an update,
// may save the object as its watch had it before.
//
// An object that holds a secret is tried in a dry run first, since the Kubernetes provider would print and store the API server's answer
// as it is. A Pulumi before 3.256 does not let the plugin tell a refresh or a destroy from an update, and one before 3.217 does not tell
// it of aliases.
package component
