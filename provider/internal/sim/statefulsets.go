package sim

import (
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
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
	name, ordinal, _ := guard.SplitOrdinal(node)
	return w.sets[name] != nil && ordinal < int(*w.sets[name].Spec.Replicas)
}

func (w *world) countAskedFor() (count int) {
	for _, set := range w.sets {
		count += int(*set.Spec.Replicas)
	}
	return count
}

func (s *session) Lower(ctx context.Context, read *appsv1.StatefulSet, from int) error {
	return s.write(ctx, func() error {
		old := s.sets[read.Name]
		if old == nil || int(*old.Spec.Replicas) != from {
			return apierrors.NewConflict(appsv1.Resource("statefulsets"), read.Name, errChanged)
		}
		s.judgeDismissal(render.NodeName(old.Name, from-1))
		set := withCount(old, int32(from-1))
		set.Generation, set.ManagedFields = set.Generation+1, slices.Clone(set.ManagedFields)
		set.ManagedFields[0].Time = new(metav1.NewTime(s.Now()))
		s.putSet(set)
		s.poke(&s.setLoop, 400*time.Millisecond)
		return nil
	})
}

func (w *world) editByHand(old *appsv1.StatefulSet) {
	set := *old
	set.Generation, set.Spec.Template.Annotations = set.Generation+1, map[string]string{handMark: w.next()}
	set.ManagedFields = append(slices.Clone(set.ManagedFields[:1]), metav1.ManagedFieldsEntry{Manager: byHand, FieldsV1: handsFields, Time: new(w.stamp())})
	w.noteHandEdit()
	w.putSet(&set)
	w.poke(&w.setLoop, 400*time.Millisecond)
}

// apply is a server-side apply under the Kubernetes provider's name. It leaves the claim templates and others' fields as they were.
func (w *world) apply(rendered *appsv1.StatefulSet) {
	set, old := *rendered, w.sets[rendered.Name]
	if isAlike(old, rendered) {
		return
	}
	set.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "pulumi-kubernetes-0", FieldsV1: pulumisFields, Time: new(w.stamp())}}
	if old != nil {
		if *old.Spec.Replicas > *set.Spec.Replicas {
			w.breaks("promise 3: an apply lowered the count of %s", set.Name)
		}
		set.UID, set.Generation, set.Status, set.Spec.VolumeClaimTemplates = old.UID, old.Generation, old.Status, old.Spec.VolumeClaimTemplates
		set.Spec.Template.Annotations, set.ManagedFields = old.Spec.Template.Annotations, append(set.ManagedFields, old.ManagedFields[1:]...)
	} else {
		// One that is made again stands for the one that Pulumi knows.
		set.UID, set.Status = types.UID(set.Name), appsv1.StatefulSetStatus{}
	}
	set.Generation++
	for ordinal := range int(*set.Spec.Replicas) {
		if name := render.NodeName(set.Name, ordinal); !w.isAskedFor(name) {
			w.noteNewNode(name)
		}
	}
	w.putSet(&set)
	w.poke(&w.setLoop, 400*time.Millisecond)
}

// syncSets is the StatefulSet controller, under OnDelete and Parallel.
func (w *world) syncSets() {
	for _, node := range slices.Clone(w.nodes) {
		set := w.setOf(node)
		w.observe(set)
		switch spec, pod := &set.Spec.Template.Spec, w.pods[node]; {
		case w.isAskedFor(node):
			if pod == nil && imageOf(spec) != rejectedImage && w.hasRoom(spec, 0) {
				w.createPod(node, set)
			}
		case pod != nil:
			w.terminate(pod)
		default:
			w.nodes = slices.DeleteFunc(w.nodes, func(other string) bool { return other == node })
			w.poke(&w.probeLoop, time.Second)
		}
	}
}

func (w *world) observe(set *appsv1.StatefulSet) {
	if set.Status.ObservedGeneration >= set.Generation {
		return
	}
	seen := *set
	seen.Status = appsv1.StatefulSetStatus{ObservedGeneration: set.Generation, UpdateRevision: revisionOf(set)}
	if name := revisionOf(set); w.revisions[name] == nil {
		w.revisions = with(w.revisions, name, &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: set.Annotations, CreationTimestamp: w.stamp()}})
	}
	w.putSet(&seen)
}

// deleteSet is Pulumi's step, or the operator's for one that Pulumi does not know.
func (w *world) deleteSet(name string) {
	for _, node := range w.nodes {
		if network.SetOf(node) == name && (w.pods[node] != nil || w.isAskedFor(node)) {
			w.breaks("promise 3: StatefulSet %s was deleted with %s in it", name, node)
			return
		}
	}
	w.tell("the update deletes %s", name)
	for node, r := range w.records {
		// Steps that no update got to store are not among those that the instance last had.
		r.unforgotten = r.unforgotten && (network.SetOf(node) != name || w.hasSteps(node))
	}
	w.nodes, w.sets = slices.DeleteFunc(w.nodes, func(node string) bool { return network.SetOf(node) == name }), with(w.sets, name, nil)
}

func (w *world) createPod(node string, set *appsv1.StatefulSet) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: node, Namespace: namespace, UID: types.UID(w.next()), CreationTimestamp: w.stamp(), Labels: maps.Clone(set.Spec.Template.Labels), Annotations: set.Spec.Template.Annotations},
		Spec:       w.admitted(set.Spec.Template.Spec),
		Status:     corev1.PodStatus{Phase: corev1.PodPending},
	}
	pod.Labels[appsv1.StatefulSetRevisionLabel] = revisionOf(set)
	for _, claim := range set.Spec.VolumeClaimTemplates {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimOf(node)}}
		pod.Spec.Volumes = []corev1.Volume{{Name: claim.Name, VolumeSource: source}}
		if w.claims[claimOf(node)] == nil {
			claim.Name, claim.Namespace, claim.UID = claimOf(node), namespace, types.UID(w.next())
			w.putClaim(&claim)
		}
	}
	if w.containers[pod.UID] = (&container{}); !w.records[node].ours {
		w.admissionChanged = w.now
	}
	w.putPod(node, pod)
	w.whileThere(pod, w.upTo(300*time.Millisecond), w.schedule)
}

func claimOf(node string) string { return "data-" + node }
