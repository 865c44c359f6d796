package network

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Others sorts out the pods that have the network's labels and are none of its members.
type Others struct {
	// Surplus are those beyond their StatefulSet's count, which its controller deletes.
	Surplus []*corev1.Pod
	// Abandoned are those of removed instances that the rollout leaves to Pulumi.
	Abandoned []*corev1.Pod
	// Foreign are those of someone else's StatefulSet, as in a takeover that is half done. They count against the budget.
	Foreign []*corev1.Pod
}

// Others returns the network's pods that are not among members.
func (s Spec) Others(live Snapshot, members []Member, shrinks []Shrink) (others Others) {
	own := 0
	for _, member := range members {
		if member.Pod != nil {
			own++
		}
	}
	if own == len(live.Pods) {
		return others
	}
	pods := maps.Clone(live.Pods)
	for _, member := range members {
		delete(pods, member.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		pod := pods[name]
		owner := SetOf(name)
		switch set := live.Sets[owner]; {
		case s.Has(owner) || IsShrinking(shrinks, owner):
			others.Surplus = append(others.Surplus, pod)
		case set != nil && Manages(set):
			others.Abandoned = append(others.Abandoned, pod)
		case IsNode(pod) && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed:
			others.Foreign = append(others.Foreign, pod)
		}
	}
	return others
}

// IsNode tells a StatefulSet's pod from any other that has a network's labels, as the disruption budget does.
func IsNode(pod *corev1.Pod) bool {
	return metav1.HasLabel(pod.ObjectMeta, appsv1.StatefulSetPodNameLabel)
}
