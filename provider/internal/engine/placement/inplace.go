package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// HostTooFull is a host that lacks the room for a resize.
type HostTooFull struct {
	Host     string
	Obstacle Obstacle
}

func (h *HostTooFull) Error() string {
	return h.Host + " lacks " + h.Obstacle.Value + " " + h.Obstacle.Subject
}

// RoomInPlace takes a running pod with new resources, and returns what its host lacks for those, or nil.
func RoomInPlace(c Cluster, resized *corev1.Pod) error {
	at := slices.IndexFunc(c.Hosts, func(host *corev1.Node) bool { return host.Name == resized.Spec.NodeName })
	if at < 0 {
		return nil
	}
	// Its status has what it is about to give back.
	host, next := c.Hosts[at], &corev1.Pod{Spec: resized.Spec}
	others := filter(c.Pods, func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName == host.Name && !finished(pod) && nameOf(pod) != nameOf(resized)
	})
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		free := amount(host.Status.Allocatable, name)
		for _, other := range others {
			free -= amount(requests(other), name)
		}
		if asked := amount(requests(next), name); asked > 0 && asked > free {
			return &HostTooFull{Host: host.Name, Obstacle: (&room{resource: name}).obstacle(requests(next))}
		}
	}
	return nil
}
