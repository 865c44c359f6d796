package network

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Write is a StatefulSet that is about to be created or updated, whoever asked for that.
type Write struct {
	// Wanted is what the cluster will hold. Live is what it holds now, or nil.
	Wanted, Live *appsv1.StatefulSet
	Pods         map[string]*corev1.Pod
}

// Stops names the running pods that the StatefulSet controller may stop after the write, with no regard for the budget:
// those that Wanted does not ask for, and under RollingUpdate any at all.
func (w Write) Stops() (names []string) {
	rolls := w.Rolls()
	for _, pod := range w.ownPods() {
		going := pod.DeletionTimestamp != nil || w.Live != nil && w.Live.DeletionTimestamp == nil && !asksFor(w.Live, pod)
		if !going && (!asksFor(w.Wanted, pod) || rolls) {
			names = append(names, pod.Name)
		}
	}
	return names
}

// Rolls says whether the write leaves it to the controller to replace pods.
func (w Write) Rolls() bool {
	partition := PartitionOf(w.Wanted)
	return partition != NoPartition && slices.ContainsFunc(w.ownPods(), func(pod *corev1.Pod) bool { return ordinalOf(pod) >= partition && asksFor(w.Wanted, pod) })
}

// LosesClaimsOf names the pods whose claims the controller deletes after the write. That covers a pod which is already terminating.
func (w Write) LosesClaimsOf() (names []string) {
	if len(w.Wanted.Spec.VolumeClaimTemplates) == 0 || retentionOf(w.Wanted).WhenScaled != appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		return nil
	}
	for _, pod := range w.ownPods() {
		if !asksFor(w.Wanted, pod) {
			names = append(names, pod.Name)
		}
	}
	return names
}

// ownPods are those that the StatefulSet has, or adopts by their names and labels.
func (w Write) ownPods() (own []*corev1.Pod) {
	selector := labels.SelectorFromValidatedSet(ptr.Deref(w.Wanted.Spec.Selector, metav1.LabelSelector{}).MatchLabels)
	for pod := range maps.Values(w.Pods) {
		if SetOf(pod.Name) != w.Wanted.Name || !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		if owner := metav1.GetControllerOf(pod); owner == nil || owner.Kind == "StatefulSet" && owner.Name == w.Wanted.Name {
			own = append(own, pod)
		}
	}
	slices.SortFunc(own, func(a, b *corev1.Pod) int { return ordinalOf(a) - ordinalOf(b) })
	return own
}

func asksFor(set *appsv1.StatefulSet, pod *corev1.Pod) bool {
	index := ordinalOf(pod) - int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	return index >= 0 && index < int(ptr.Deref(set.Spec.Replicas, 1))
}

func ordinalOf(pod *corev1.Pod) int {
	_, ordinal, _ := naming.SplitOrdinal(pod.Name)
	return ordinal
}
