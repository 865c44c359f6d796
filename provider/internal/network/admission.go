package network

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
)

// Next returns the node's next pod, with what admission will add to it, and its claims.
func (m Member) Next() (*corev1.Pod, []*corev1.PersistentVolumeClaim) {
	pod, claims := m.Submitted()
	if m.Admitted != nil {
		admitAs(pod, m.Admitted)
	} else if m.Pod != nil {
		m.admitAsBefore(&pod.Spec)
	}
	return pod, claims
}

// admitAs takes all of a dry run's answer, but for what sets a node apart from the sibling that may have been tried.
func admitAs(pod, admitted *corev1.Pod) {
	own := pod.Spec
	pod.Spec = admitted.Spec
	pod.Spec.Hostname, pod.Spec.Volumes = own.Hostname, own.Volumes
	for key, value := range admitted.Labels {
		if !slices.Contains([]string{appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel, appsv1.StatefulSetRevisionLabel}, key) {
			pod.Labels[key] = value
		}
	}
	// The server has written the tried pod's own labels into these.
	if slices.ContainsFunc(placement.PodTerms(own.Affinity), func(term corev1.PodAffinityTerm) bool {
		return len(term.MatchLabelKeys)+len(term.MismatchLabelKeys) > 0
	}) {
		pod.Spec.Affinity = withNodeAffinity(own.Affinity, nodeAffinity(admitted.Spec.Affinity))
	}
	if slices.ContainsFunc(own.TopologySpreadConstraints, func(spread corev1.TopologySpreadConstraint) bool { return len(spread.MatchLabelKeys) > 0 }) {
		pod.Spec.TopologySpreadConstraints = own.TopologySpreadConstraints
	}
}

// admitAsBefore is for want of a dry run. It takes what the running pod has beyond its template for admission's.
func (m Member) admitAsBefore(next *corev1.PodSpec) {
	running := &m.Pod.Spec
	// Admission often adds tolerations, for GPUs say. Missing those would refuse an edit that is safe.
	added := slices.DeleteFunc(slices.Clone(running.Tolerations), func(toleration corev1.Toleration) bool {
		return m.Former != nil && slices.ContainsFunc(m.Former.Tolerations, func(own corev1.Toleration) bool { return own.MatchToleration(&toleration) })
	})
	next.Tolerations = slices.Concat(next.Tolerations, added)
	if next.PriorityClassName == "" && (m.Former == nil || m.Former.PriorityClassName == "") {
		next.PriorityClassName = running.PriorityClassName // The cluster's default.
	}
	if m.Former == nil || !ptr.Equal(next.RuntimeClassName, m.Former.RuntimeClassName) {
		return
	}
	selector := maps.Clone(running.NodeSelector)
	maps.DeleteFunc(selector, func(key, _ string) bool { _, own := m.Former.NodeSelector[key]; return own })
	if len(selector) > 0 {
		next.NodeSelector = labels.Merge(selector, next.NodeSelector)
	}
	if nodeAffinity(m.Former.Affinity) == nil && nodeAffinity(next.Affinity) == nil && nodeAffinity(running.Affinity) != nil {
		next.Affinity = withNodeAffinity(next.Affinity, running.Affinity.NodeAffinity)
	}
}

func nodeAffinity(affinity *corev1.Affinity) *corev1.NodeAffinity {
	return ptr.Deref(affinity, corev1.Affinity{}).NodeAffinity
}

func withNodeAffinity(affinity *corev1.Affinity, hosts *corev1.NodeAffinity) *corev1.Affinity {
	changed := ptr.Deref(affinity, corev1.Affinity{})
	changed.NodeAffinity = hosts
	return &changed
}
