package placement

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// doomTaints are what Karpenter and cluster-autoscaler put on a host that they are about to remove. Neither cordons it.
var doomTaints = []string{"karpenter.sh/disrupted", "ToBeDeletedByClusterAutoscaler"}

// IsDoomed says whether an autoscaler is about to remove a host.
func IsDoomed(host *corev1.Node) bool {
	return slices.ContainsFunc(host.Spec.Taints, func(taint corev1.Taint) bool { return slices.Contains(doomTaints, taint.Key) })
}

func isAutoscalersMark(key string) bool {
	return strings.HasPrefix(key, "karpenter.sh/") || strings.HasPrefix(key, "cluster-autoscaler.kubernetes.io/") || strings.HasSuffix(key, "ClusterAutoscaler")
}

// markAmong returns the last key in the alphabet that is an autoscaler's, or nothing.
func markAmong(metadata map[string]string) (mark string) {
	for key := range metadata {
		if isAutoscalersMark(key) {
			mark = max(mark, key)
		}
	}
	return mark
}

func autoscalerOf(hosts []*corev1.Node) (mark string) {
	for _, host := range hosts {
		mark = cmp.Or(markAmong(host.Labels), markAmong(host.Annotations))
		for _, taint := range host.Spec.Taints {
			if mark == "" && isAutoscalersMark(taint.Key) {
				mark = taint.Key
			}
		}
		if mark != "" {
			break
		}
	}
	return mark
}

// AsCordoned returns a copy of a host as it is once it has been cordoned.
func AsCordoned(host *corev1.Node) *corev1.Node {
	cordoned := *host
	cordoned.Spec.Unschedulable = true
	cordoned.Spec.Taints = append(slices.Clip(host.Spec.Taints), corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	return &cordoned
}
