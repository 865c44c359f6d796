// Package sim runs the real checks, planner and driver against a model of a cluster, on a virtual clock.
// It judges the promises by the model's truth, and never by what the planner has seen. Only tests use it.
//
// It takes the place of cluster.API, cluster.Clock and the Applier. It models the StatefulSet controller with its revisions and
// partitions, the disruption controller, evictions, a scheduler, kubelets, claims, watches that lag, stall or break, and Pulumi's state.
// A seed picks a network of up to six nodes, some edits, and faults that strike between any two requests. The judges go by the model's
// truth, and check the promises, the lifecycle steps, the preview's order, and that a sound program settles the network once the faults
// stop. They allow 0.4 seconds to notice a change, and 2.7 seconds for what only a dry run shows. Pulumi's state holds the Guard's
// record, and a kill can roll it back. The model's operator follows the advice of each refusal. The model has files, client Services,
// takeovers of StatefulSets, an autoscaler, and restarts and drains that may run against an update, and lacks Secrets, Helm releases,
// other people's Services and the comparison of single fields.
//
// A test of a decision or of wording is a script in testdata/scenarios, whose README has the language.
package sim
