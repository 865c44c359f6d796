package network

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
)

// This file has what bears on moving a node off its host, apart from placement.

// BudgetFault is what the disruption controller says of a budget whose pods it cannot count, or empty. Such a budget allows no eviction.
func BudgetFault(budget *policyv1.PodDisruptionBudget) string {
	if allowed := meta.FindStatusCondition(budget.Status.Conditions, policyv1.DisruptionAllowedCondition); allowed != nil && allowed.Reason == policyv1.SyncFailedReason {
		return cmp.Or(allowed.Message, allowed.Reason)
	}
	return ""
}

// HostPath returns a folder of its host's that the node may write to, and so would leave behind, or nothing.
func (m Member) HostPath() string {
	if m.Pod == nil {
		return ""
	}
	for _, volume := range m.Pod.Spec.Volumes {
		writes := func(container corev1.Container) bool {
			return slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name && !mount.ReadOnly })
		}
		if volume.HostPath != nil && slices.ContainsFunc(slices.Concat(m.Pod.Spec.InitContainers, m.Pod.Spec.Containers), writes) {
			return volume.HostPath.Path
		}
	}
	return ""
}
