package cluster

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// Probe says whether a running pod may turn Ready, given all pods. It is called from another goroutine.
type Probe func(pod *corev1.Pod, all []*corev1.Pod) bool

// Quorum is a Probe that a node passes once that many nodes of its network are running.
func Quorum(size int) Probe {
	return func(pod *corev1.Pod, all []*corev1.Pod) bool {
		running := 0
		for _, peer := range all {
			if peer.Status.Phase == corev1.PodRunning && peer.Labels["network"] == pod.Labels["network"] {
				running++
			}
		}
		return running >= size || pod.Labels["role"] != "node"
	}
}

// Gate stops a rollout at a known point, however slow the machine is. Give its Probe to Options.
type Gate struct {
	mutex sync.Mutex
	held  []string
}

// Hold keeps the next pods of these nodes from turning Ready, and lets every other node through.
func (g *Gate) Hold(nodes ...string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.held = nodes
}

// Open lets every node through.
func (g *Gate) Open() { g.Hold() }

// Probe passes the pods that are not held.
func (g *Gate) Probe(pod *corev1.Pod, _ []*corev1.Pod) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return !slices.Contains(g.held, pod.Name)
}

// IsHeld reports whether a pod runs and has yet to pass the Probe.
func IsHeld(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && pod.Annotations[passedAnnotation] == ""
}
