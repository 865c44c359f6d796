package placement

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// Cluster is what the scheduler sees.
type Cluster struct {
	Hosts []*corev1.Node
	// Pods are those of every namespace, the network's own included.
	Pods []*corev1.Pod
	// Claims are those of the nodes' namespaces.
	Claims     []*corev1.PersistentVolumeClaim
	Volumes    []*corev1.PersistentVolume
	Classes    []*storagev1.StorageClass
	Namespaces []*corev1.Namespace
}

// Node is one node of the network as it is wanted. Its present pod, if it has one, is the pod of the same
// namespace and name in Cluster.Pods.
type Node struct {
	// Pod is what the StatefulSet controller will create, claim volumes included. Without a
	// controller-revision-hash label, it is taken to be of a revision that no pod has yet.
	Pod *corev1.Pod
	// Claims are the claims that the controller will create where Cluster.Claims lacks them.
	Claims []*corev1.PersistentVolumeClaim
	Action Action
	// Turn orders the restarts. Only nodes of one Place may change turns.
	Turn, Place int
	// Admitted means that Pod is the answer to a dry run, and so has all that admission and its classes add.
	Admitted bool
}

// Action is what an update does to a node.
type Action int

const (
	// Keep leaves the present pod as it is, placed or Pending.
	Keep Action = iota
	// Start creates a pod at once: the node is new, or is stale and already down.
	Start
	// Restart replaces a running pod in its turn.
	Restart
)

// Verdict says how sure the forecast is that a node gets a host.
type Verdict int

const (
	// Placed means that the node gets a host.
	Placed Verdict = iota
	// AtRisk means that it depends on the scheduler's choices, or on something that is not modelled.
	AtRisk
	// Stranded means that the node stays Pending whatever the scheduler chooses.
	Stranded
)

// Outcome is the forecast for one node.
type Outcome struct {
	Node    string
	Verdict Verdict
	// Host is where a placed node is likely to land.
	Host string
	// Displaced is true when the node has a host now, so that stranding it is the update's doing.
	Displaced bool
	// HeldUp is true for a node that gets a host only once a Restart has taken a repelling pod away.
	HeldUp bool
	Cause  Cause
}

// Move takes a node off a host that it shares.
type Move struct {
	Node, From, To string
}
