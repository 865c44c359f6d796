package network

import (
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// StandInLabel is on a pod that asks an autoscaler for a host, and names the node that is to have it.
const StandInLabel = "nodenetwork/stand-in"

// keepItsHost asks Karpenter and cluster-autoscaler not to remove a pod's host.
var keepItsHost = map[string]string{"karpenter.sh/do-not-disrupt": "true", "cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}

// StandInName is that of the node's stand-in.
func (m Member) StandInName() string { return m.Name + "-stand-in" }

// StandIn returns a pod that needs what the node's next pod will, given the affinity that stands for its labels and claims.
// Its containers have the node's images and never start, so it holds the room and runs none of their code.
func (m Member) StandIn(network string, affinity *corev1.Affinity, timeout time.Duration) *corev1.Pod {
	next, _ := m.Next()
	stopping := time.Duration(ptr.Deref(m.Pod.Spec.TerminationGracePeriodSeconds, 0)) * time.Second
	pod := m.helperPod(m.StandInName(), network, &next.Spec, timeout+stopping)
	pod.Labels[StandInLabel], pod.Annotations = m.Name, maps.Clone(keepItsHost)
	pod.OwnerReferences[0].Controller = nil // A budget over every pod fails, and allows no eviction, if one's controller has no scale.
	spec := &pod.Spec
	spec.Affinity, spec.NodeSelector, spec.SchedulerName = affinity, next.Spec.NodeSelector, next.Spec.SchedulerName
	spec.Resources, spec.HostNetwork = next.Spec.Resources, next.Spec.HostNetwork
	spec.InitContainers, spec.Containers = standInsFor("init-", next.Spec.InitContainers), standInsFor("stand-in-", next.Spec.Containers)
	return pod
}

func standInsFor(prefix string, containers []corev1.Container) (standIns []corev1.Container) {
	for i, container := range containers {
		standIns = append(standIns, corev1.Container{
			Name: fmt.Sprint(prefix, i), Image: container.Image, ImagePullPolicy: container.ImagePullPolicy, Command: []string{noProgram},
			SecurityContext: container.SecurityContext, RestartPolicy: container.RestartPolicy, Ports: container.Ports,
			Resources: corev1.ResourceRequirements{Requests: container.Resources.Requests, Limits: container.Resources.Limits},
		})
	}
	return standIns
}
