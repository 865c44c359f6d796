package sim

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// This file has what others set on a StatefulSet that makes Kubernetes stop a node, or delete a claim, at a later write.

var (
	templateFields = metav1.NewFieldsV1(`{"f:spec": {"f:template": {}}}`)
	countFields    = metav1.NewFieldsV1(`{"f:spec": {"f:replicas": {}}}`)
)

func (d *drawer) withOthersFaults(update Update, moments int) Update {
	if d.others != nil && d.others.oneIn(2) {
		kind, at := ScaledByHand, 0
		if d.others.oneIn(2) {
			kind, at = RetentionByHand, pick(*d.others, 0, d.others.IntN(moments))
		}
		update.Faults = append(update.Faults, Fault{Kind: kind, Node: pick(*d.others, update.Program.Nodes()...), At: at})
	}
	return update
}

func isScaler(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "scale" }

func isScaledByHand(set *appsv1.StatefulSet) bool {
	return slices.ContainsFunc(set.ManagedFields, isScaler)
}

// withoutScaler gives the count back to the provider.
func withoutScaler(set *appsv1.StatefulSet) *appsv1.StatefulSet {
	if !isScaledByHand(set) {
		return set
	}
	taken := *set
	taken.ManagedFields = slices.DeleteFunc(slices.Clone(set.ManagedFields), isScaler)
	taken.ManagedFields[0].FieldsV1 = pulumisFields
	return &taken
}

// scaleByHand is `kubectl scale` with one more node. What it returns has the program take the count back, as with patchForce.
func (w *world) scaleByHand(old *appsv1.StatefulSet) (mend func()) {
	if w.isHalfMade(old.Name) {
		return func() {}
	}
	set := withCount(withoutScaler(old), *old.Spec.Replicas+1)
	set.Generation, set.ManagedFields = set.Generation+1, append(slices.Clone(set.ManagedFields), metav1.ManagedFieldsEntry{Manager: "kubectl", Subresource: "scale", FieldsV1: countFields})
	set.ManagedFields[0].FieldsV1 = templateFields
	node := naming.NodeName(set.Name, int(*old.Spec.Replicas))
	// The journal may not have the beforeRemove yet.
	released := w.records[node] != nil && w.records[node].released
	w.noteNewNode(node)
	w.records[node].owed, w.records[node].released = false, released
	w.noteHandEdit()
	w.putSet(set)
	w.poke(&w.setLoop, 400*time.Millisecond)
	return func() {
		if now := w.sets[old.Name]; now != nil && isScaledByHand(now) {
			w.putSet(withoutScaler(now))
		}
		if w.spare != nil {
			w.spare = withoutScaler(w.spare)
		}
	}
}

// checkWrite is the hook before the provider's step. The model's provider meets no conflict, as in client-side mode.
func (w *world) checkWrite(set *appsv1.StatefulSet) error {
	if text := report.WouldStop(network.Write{Wanted: set, Live: w.visibleSets()[set.Name], Pods: labelled(w, w.pods)}); text != "" {
		return errors.New(text)
	}
	return nil
}

// judgeCount is called as an apply takes effect. A node that was added by hand and has no pod is nothing to lose.
func (w *world) judgeCount(old, set *appsv1.StatefulSet) {
	for ordinal := int(*set.Spec.Replicas); ordinal < int(*old.Spec.Replicas); ordinal++ {
		node := naming.NodeName(set.Name, ordinal)
		if pod := w.pods[node]; !isScaledByHand(old) || pod != nil && pod.DeletionTimestamp == nil {
			w.breaks("promise 3: an apply lowered the count of %s", set.Name)
		}
	}
}

// deleteClaimsWith sets a retention policy of Delete. The controller then makes the StatefulSet the owner of its pods' claims.
func (w *world) deleteClaimsWith(old *appsv1.StatefulSet) {
	if w.isHalfMade(old.Name) {
		return
	}
	w.noteHandEdit()
	w.putRetention(old, &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
		WhenDeleted: appsv1.DeletePersistentVolumeClaimRetentionPolicyType, WhenScaled: appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
	})
	for _, node := range w.nodes {
		if claim := w.claims[claimOf(node)]; claim != nil && w.pods[node] != nil && network.SetOf(node) == old.Name {
			owned := *claim
			owned.OwnerReferences = []metav1.OwnerReference{{Kind: "StatefulSet", Name: old.Name}}
			w.putClaim(&owned)
		}
	}
}

func (w *world) putRetention(old *appsv1.StatefulSet, policy *appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy) {
	set := *old
	set.Generation, set.Spec.PersistentVolumeClaimRetentionPolicy = set.Generation+1, policy
	w.noteHandEdit()
	w.putSet(&set)
	w.after(w.upTo(400*time.Millisecond), func() {
		if now := w.sets[set.Name]; now != nil && set.Name != w.deleted {
			w.observe(now)
		}
	})
}

func (s *session) StatefulSets(ctx context.Context, _ string) (map[string]*appsv1.StatefulSet, error) {
	// It takes no time, so that a history of one network goes as it would without the question.
	return s.visibleSets(), ctx.Err()
}

func (s *session) TryRetainClaims(ctx context.Context, _ *appsv1.StatefulSet) error {
	return s.request(ctx, func() error { return nil })
}

func (s *session) RetainClaims(ctx context.Context, set *appsv1.StatefulSet) error {
	return s.write(ctx, func() error {
		s.tell("the update has %s retain its claims", set.Name)
		s.putRetention(s.sets[set.Name], nil)
		return nil
	})
}

func (s *session) SetOwners(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	return s.write(ctx, func() error {
		if now := s.claims[claim.Name]; now == nil || now.ResourceVersion != claim.ResourceVersion {
			return apierrors.NewConflict(corev1.Resource("persistentvolumeclaims"), claim.Name, errChanged)
		}
		s.putClaim(new(*claim))
		return nil
	})
}

// judgeOwners is called as a StatefulSet is deleted with what it owns.
func (w *world) judgeOwners(set string) {
	for _, claim := range w.claims {
		if len(claim.OwnerReferences) > 0 && claim.OwnerReferences[0].Name == set {
			w.breaks("promise 2: StatefulSet %s was deleted, and the claims that it owns go with it", set)
		}
	}
}
