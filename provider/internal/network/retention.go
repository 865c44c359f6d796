package network

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
)

// DeletesClaims says whether a StatefulSet's retention policy has Kubernetes delete claims. No NodeNetwork renders such a one.
func DeletesClaims(set *appsv1.StatefulSet) bool {
	policy := retentionOf(set)
	return slices.Contains([]appsv1.PersistentVolumeClaimRetentionPolicyType{policy.WhenDeleted, policy.WhenScaled}, appsv1.DeletePersistentVolumeClaimRetentionPolicyType)
}

func retentionOf(set *appsv1.StatefulSet) appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy {
	return ptr.Deref(set.Spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
}

// DeletingClaims returns the StatefulSets among some objects whose retention policy deletes claims.
func (s Snapshot) DeletingClaims(objects []drift.Ref) (sets []*appsv1.StatefulSet) {
	for _, ref := range objects {
		if set := s.Sets[ref.Name]; ref.Kind == "StatefulSet" && set != nil && DeletesClaims(set) {
			sets = append(sets, set)
		}
	}
	return sets
}

// Disowned returns the claims that the garbage collector would delete with some objects, each without its references to those.
func (s Snapshot) Disowned(objects []drift.Ref) (claims []*corev1.PersistentVolumeClaim) {
	goes := func(owner metav1.OwnerReference) bool {
		return slices.Contains(objects, drift.Ref{Kind: owner.Kind, Name: owner.Name})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Claims)) {
		if claim := *s.Claims[name]; slices.ContainsFunc(claim.OwnerReferences, goes) {
			claim.OwnerReferences = slices.DeleteFunc(slices.Clone(claim.OwnerReferences), goes)
			claims = append(claims, &claim)
		}
	}
	return claims
}
