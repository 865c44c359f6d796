package sim

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// handMark is the template annotation that someone sets by hand, as the field manager byHand.
const handMark, byHand = "hand", "oncall"

var (
	pulumisFields = metav1.NewFieldsV1(`{"f:spec": {"f:replicas": {}, "f:template": {}}}`)
	handsFields   = metav1.NewFieldsV1(`{"f:spec": {"f:template": {"f:metadata": {"f:annotations": {"f:hand": {}}}}}}`)
)

func isAlike(a, b *appsv1.StatefulSet) bool {
	return a != nil && network.Digest(a) == network.Digest(b) && *a.Spec.Replicas == *b.Spec.Replicas &&
		a.Annotations[lifecycle.Annotation] == b.Annotations[lifecycle.Annotation]
}

func withCount(set *appsv1.StatefulSet, replicas int32) *appsv1.StatefulSet {
	if *set.Spec.Replicas == replicas {
		return set
	}
	changed := *set
	changed.Spec.Replicas = &replicas
	return &changed
}

func (w *world) isAskedFor(node string) bool {
	name, ordinal, _ := naming.SplitOrdinal(node)
	return w.sets[name] != nil && ordinal < int(*w.sets[name].Spec.Replicas)
}

// countAskedFor leaves out the nodes that Pulumi does not know, as the budget does.
func (w *world) countAskedFor() (count int) {
	for _, node := range w.nodes {
		if w.isAskedFor(node) && !w.isStray(node) {
			count++
		}
	}
	return count
}

func (s *session) Lower(ctx context.Context, read *appsv1.StatefulSet, from int) error {
	return s.write(ctx, func() error {
		old := s.sets[read.Name]
		if old == nil || int(*old.Spec.Replicas) != from {
			return apierrors.NewConflict(appsv1.Resource("statefulsets"), read.Name, errChanged)
		}
		s.judgeDismissal(naming.NodeName(old.Name, from-1))
		set := withCount(withoutScaler(old), int32(from-1))
		set.Spec.PersistentVolumeClaimRetentionPolicy = nil
		set.Generation, set.ManagedFields = set.Generation+1, slices.Clone(set.ManagedFields)
		set.ManagedFields[0].Time = new(metav1.NewTime(s.Now()))
		s.putSet(set)
		s.poke(&s.setLoop, 400*time.Millisecond)
		return nil
	})
}

func (w *world) editByHand(old *appsv1.StatefulSet) {
	if w.isHalfMade(old.Name) {
		return
	}
	w.rolledByHand[old.Name] = network.PartitionOf(old) >= 0
	w.exposed[old.Name] = w.exposed[old.Name] || isBad(imageOf(&old.Spec.Template.Spec))
	set := *old
	set.Generation, set.Spec.Template.Annotations = set.Generation+1, map[string]string{handMark: w.next()}
	set.ManagedFields = append(slices.DeleteFunc(slices.Clone(set.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == byHand }),
		metav1.ManagedFieldsEntry{Manager: byHand, FieldsV1: handsFields, Time: new(w.stamp())})
	w.noteHandEdit()
	w.putSet(&set)
	w.poke(&w.setLoop, 400*time.Millisecond)
}

// apply is a server-side apply under the Kubernetes provider's name. It leaves the claim templates and others' fields as they were.
func (w *world) apply(rendered *appsv1.StatefulSet) {
	set, old := *rendered, w.sets[rendered.Name]
	switch w.judgeFiles(rendered); {
	case w.orphaned[set.Name]:
		w.judgeAdoption(rendered)
		delete(w.orphaned, set.Name)
		old = nil
	case isAlike(old, rendered):
		return
	case w.isHalfMade(set.Name):
		w.breaks("the provider has met StatefulSet %s half made", set.Name)
		return
	}
	set.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "pulumi-kubernetes-0", FieldsV1: pulumisFields, Time: new(w.stamp())}}
	if old != nil {
		w.judgeCount(old, &set)
		old, set.Spec.PersistentVolumeClaimRetentionPolicy = withoutScaler(old), old.Spec.PersistentVolumeClaimRetentionPolicy
		set.UID, set.Generation, set.Status, set.Spec.VolumeClaimTemplates = old.UID, old.Generation, old.Status, old.Spec.VolumeClaimTemplates
		if set.CreationTimestamp = old.CreationTimestamp; network.IsRecreated(old) || old.UID != types.UID(old.Name) {
			set.Annotations = maps.Clone(old.Annotations)
			delete(set.Annotations, lifecycle.Annotation)
			maps.Copy(set.Annotations, rendered.Annotations)
		}
		set.Spec.Template.Annotations, set.ManagedFields = old.Spec.Template.Annotations, slices.DeleteFunc(append(set.ManagedFields, old.ManagedFields[1:]...), isReverter)
		set.Spec.UpdateStrategy = old.Spec.UpdateStrategy
		w.noteTemplate(old, &set)
	} else {
		// One that is made again stands for the one that Pulumi knows.
		set.UID, set.Status, set.CreationTimestamp = types.UID(set.Name), appsv1.StatefulSetStatus{}, w.stamp()
	}
	set.Generation++
	for ordinal := range int(*set.Spec.Replicas) {
		if name := naming.NodeName(set.Name, ordinal); !w.isAskedFor(name) {
			w.noteNewNode(name)
		}
	}
	w.putSet(&set)
	w.poke(&w.setLoop, 400*time.Millisecond)
}

// noteTemplate is called as an apply takes effect.
func (w *world) noteTemplate(old, set *appsv1.StatefulSet) {
	if network.Digest(old) == network.Digest(set) {
		return
	}
	for node, r := range w.records {
		if network.SetOf(node) == set.Name {
			r.hadTurn, r.podless = false, false
		}
	}
	// With no pod there is nothing to keep, and a node that is down is repaired at once.
	w.leftOpen[set.Name] = strings.Contains(w.warnings, "several templates") || !slices.ContainsFunc(w.nodes, func(node string) bool {
		return network.SetOf(node) == set.Name && isReady(w.pods[node]) && w.now-w.records[node].readySince > vouched
	}) && network.PartitionOf(old) <= 0
}

// deleteSet is Pulumi's step.
func (w *world) deleteSet(name string) {
	for _, node := range w.nodes {
		if network.SetOf(node) == name && (w.pods[node] != nil || w.isAskedFor(node)) {
			w.breaks("promise 3: StatefulSet %s was deleted with %s in it", name, node)
			return
		}
	}
	w.tell("the update deletes %s", name)
	w.judgeOwners(name)
	for node, r := range w.records {
		// Steps that no update got to store are not among those that the instance last had.
		r.unforgotten = r.unforgotten && (network.SetOf(node) != name || w.hasSteps(node))
	}
	w.forgetSet(name)
}

func (w *world) forgetSet(name string) {
	w.nodes, w.sets = slices.DeleteFunc(w.nodes, func(node string) bool { return network.SetOf(node) == name }), with(w.sets, name, nil)
}
