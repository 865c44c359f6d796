package sim

import (
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
)

var ownedByPulumi = []metav1.ManagedFieldsEntry{{Manager: "pulumi-kubernetes", FieldsV1: metav1.NewFieldsV1(`{"f:spec": {"f:replicas": {}, "f:template": {}}}`)}}

// apply is the Kubernetes provider's part. It leaves the claim templates as they were.
func (w *world) apply(rendered *appsv1.StatefulSet) {
	set := *rendered
	if old := w.sets[set.Name]; old != nil {
		set.UID, set.Generation, set.Status, set.Spec.VolumeClaimTemplates = old.UID, old.Generation, old.Status, old.Spec.VolumeClaimTemplates
	} else {
		set.UID = types.UID(w.next())
	}
	set.Generation, set.ManagedFields = set.Generation+1, ownedByPulumi
	w.putSet(&set)
	for ordinal := range int(*set.Spec.Replicas) {
		if name := render.NodeName(set.Name, ordinal); w.records[name] == nil {
			w.nodes, w.records[name] = append(w.nodes, name), &record{downSince: w.now, owed: w.program.WaitForNewNodes, fresh: true}
		}
	}
	w.poke(&w.setLoop, 400*time.Millisecond)
}

// syncSets is the StatefulSet controller, under OnDelete and Parallel.
func (w *world) syncSets() {
	for _, node := range w.nodes {
		set := w.setOf(node)
		if set.Status.ObservedGeneration < set.Generation {
			seen := *set
			seen.Status = appsv1.StatefulSetStatus{ObservedGeneration: set.Generation, UpdateRevision: revisionOf(set)}
			w.revisions = with(w.revisions, revisionOf(set), &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: revisionOf(set), Annotations: set.Annotations}})
			w.putSet(&seen)
		}
		if w.pods[node] == nil && imageOf(&set.Spec.Template.Spec) != rejectedImage {
			w.createPod(node, set)
		}
	}
}

func (w *world) createPod(node string, set *appsv1.StatefulSet) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: node, Namespace: namespace, UID: types.UID(w.next()), CreationTimestamp: w.stamp(), Labels: maps.Clone(set.Spec.Template.Labels)},
		Spec:       set.Spec.Template.Spec,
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
	w.containers[pod.UID] = &container{}
	w.putPod(node, pod)
	w.whileThere(pod, w.upTo(300*time.Millisecond), w.schedule)
}

func claimOf(node string) string { return "data-" + node }
