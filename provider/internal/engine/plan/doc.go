// Package plan decides what a rollout does. It is pure: the preview, the Rollout's Diff, `status` and the driver
// hand it a reading of the cluster and the time, and have no rule of their own.
//
// There is one plan. The preview, status and the driver all call plan.Make. It brings each node's phase up to date, and then asks its
// rules in turn. A fact that takes a request is a step too, and its answer comes back through Learn. So the planner does no I/O, and an
// eviction is decided on a reading that is newer than every request before it. Writing objects is the step Apply, which lets a lower
// count wait until its nodes have left, and a Service's selector until a node matches.
//
// A node that loses its pod before its turn is made from the StatefulSet's currentRevision, because a partition stands above it. The
// partition moves down past a node just after its eviction, and the StatefulSet has OnDelete again after the last. A pod that is gone
// within milliseconds may start once more on the old template before the partition has moved. A node that goes out of its StatefulSet's
// order needs OnDelete from its eviction until its next pod exists. Under OnDelete, Kubernetes does not keep currentRevision up to date.
// The partition alone makes it catch up while all the nodes are Ready, and otherwise the StatefulSet is created again around its pods. An
// edit back to the last good template is not held back. A template has failed once an update has failed with it, or while its trial is
// owed.
//
// Before each stop the pods are listed once more, in case the watch is behind. A network of over 100 nodes leaves that to its disruption
// budget, if it has one. Kubernetes can count a finished eviction for two more minutes, so after a very quick restart the next pod is
// deleted and not evicted. A disruption budget that the program has dropped is deleted early if it blocks an eviction, unless the network
// has protect or retainOnDelete.
//
// Instances that shrink lose their nodes first, and the removed ones follow by name. A StatefulSet that shrinks gets its new template
// once its nodes have left, and the disruption budget its new count. If one of its nodes is down and may need the template, the template
// comes first. A new node that brings a new image has a trial before a Ready node leaves.
//
// Some schedulers leave a pod Pending for five minutes after the pod in its way has gone, so such a pod is replaced. Kubernetes may
// likewise wait for minutes before it makes a pod whose claim has gone, so the rollout makes the claim and the pod itself. If the node
// starts on its old disk before the claim could go, it is stopped once more. A resize gives way to a restart if the kubelet still says
// Deferred or Infeasible after 5 seconds.
package plan
