// Package update is the one sequence of an update, and the driver that carries out the plans within it.
//
// A command is an update with no objects to write. update.RunCommand makes its Spec from the journal, or from the settings that render
// has left, and a network.Command says which nodes are due. The checks, the holder and the driver are the update's.
//
// The plan goes by the cluster. A pod is out of date when its revision is not its StatefulSet's, so a rerun resumes. The journal tells a
// node that an update took down from one that was lost with its host. It and the holder are on the headless Service, because that needs
// no further right and goes with the network. The driver has its own watch cache, since it must not evict on a view that may be out of
// date, and an informer does not say when that is.
//
// The update strategy is the driver's. Pulumi creates a StatefulSet with OnDelete and then ignores that field, so a partition never shows
// as a change. The driver raises it before each write of a template, and the hook does so for the writes that only it can see. The
// partition follows an eviction, and never precedes it, since the controller would then delete the pod with no regard for the budget. A
// revert is written under the provider's name, so the next update's audit finds it and brings the program's template back.
//
// A StatefulSet is created again around its pods by MakeWay, for new claim templates, a takeover and an unsaved object alike. Only new
// claim templates need a spare copy, since the provider creates the other successors. Claim templates are in ignoreChanges and belong to
// a field manager of ours, or Pulumi would replace the StatefulSet over them. The Guard remembers whose storage has been edited, since
// any other difference is a transform's. A Service is imported instead, so that it keeps its load balancer.
//
// An annotation holds 256 KiB, which is enough for the journal of 1,000 instances of the longest names with 500 nodes stopped at once. If
// the journal cannot be written, nodes that are down are still repaired. A run that has not been able to renew the holder for 8 seconds
// does nothing to a node until it can. A request or a lifecycle step that is under way when the holder is lost is not called back. An
// update that adds an instance again waits for its old StatefulSet to go, since Pulumi does not wait for the pods of one that it deletes.
package update
