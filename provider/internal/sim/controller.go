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

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// longestBackOff is the most that the StatefulSet controller waits after an error, unless a pod changes.
const longestBackOff = 1000 * time.Second

// syncSets is the StatefulSet controller, under Parallel.
func (w *world) syncSets() {
	for _, name := range slices.Sorted(maps.Keys(w.sets)) {
		if name != w.deleted {
			w.observe(w.sets[name])
		}
	}
	for _, node := range slices.Clone(w.nodes) {
		set := w.setOf(node)
		if w.isDeleted(set.Name) {
			continue
		}
		switch pod := w.pods[node]; {
		case w.isBehindMissingVolume(node) && (pod != nil || w.isAskedFor(node)):
		case w.isAskedFor(node):
			// Its cache may not know yet that a claim is being deleted.
			if pod == nil && w.admits(node) && (!w.awaitsClaim(node) || w.oneIn(3)) {
				w.createPod(node, set, w.nextRevision(node))
			}
		case pod != nil:
			w.terminate(pod)
		default:
			w.nodes = slices.DeleteFunc(w.nodes, func(other string) bool { return other == node })
			w.poke(&w.probeLoop, time.Second)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.sets)) {
		if set := w.sets[name]; network.PartitionOf(set) != network.NoPartition && !isForeign(set) && !w.isDeleted(name) {
			w.roll(set)
		}
	}
}

func (w *world) admits(node string) bool {
	spec := new(w.templates[w.nextRevision(node)].Spec)
	return imageOf(spec) != rejectedImage && w.hasRoom(spec, 0)
}

// isBehindMissingVolume says whether the controller stops at a lower ordinal, whose pod it cannot give a new volume.
func (w *world) isBehindMissingVolume(node string) bool {
	if w.recreated == 0 {
		return false
	}
	name, ordinal, _ := naming.SplitOrdinal(node)
	for lower := range min(ordinal, int(*w.sets[name].Spec.Replicas)) {
		if lacksVolume(w.pods[naming.NodeName(name, lower)], w.sets[name]) {
			return true
		}
	}
	return false
}

func (w *world) awaitsClaim(node string) bool {
	return len(w.discarded) > 0 && slices.ContainsFunc([]string{claimOf(node), logsOf(node)}, func(name string) bool {
		return w.claims[name] != nil && w.discarded[w.claims[name].UID]
	})
}

func (w *world) observe(set *appsv1.StatefulSet) {
	status := appsv1.StatefulSetStatus{ObservedGeneration: set.Generation, UpdateRevision: set.Status.UpdateRevision, CurrentRevision: set.Status.CurrentRevision}
	if set.Status.ObservedGeneration < set.Generation {
		status.UpdateRevision = w.revise(set)
	}
	if status.CurrentRevision == "" || network.PartitionOf(set) != network.NoPartition && w.isRolledOut(set, status.UpdateRevision) {
		status.CurrentRevision = status.UpdateRevision
	}
	if set.Status.ObservedGeneration < set.Generation || status.CurrentRevision != set.Status.CurrentRevision {
		seen := *set
		seen.Status = status
		w.putSet(&seen)
	}
}

func (w *world) createPod(node string, set *appsv1.StatefulSet, revision string) {
	w.judgeFallback(node, revision)
	w.judgeComeback(node, revision)
	template, r := w.templates[revision], w.records[node]
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: node, Namespace: namespace, UID: types.UID(w.next()), CreationTimestamp: w.stamp(), Labels: maps.Clone(template.Labels), Annotations: template.Annotations},
		Spec:       w.admitted(template.Spec),
		Status:     corev1.PodStatus{Phase: corev1.PodPending},
	}
	pod.Labels[appsv1.StatefulSetRevisionLabel], pod.Spec.Volumes = revision, filesOf(&pod.Spec)
	r.image, r.createdAt, r.podless = imageOf(&pod.Spec), w.now, w.now-r.downSince > 4*time.Second
	if r.costs && !isBad(r.image) {
		w.cost, r.costs = w.cost-1, false
	}
	w.judgeTemplateFiles(node, &pod.Spec)
	pod.Labels[appsv1.StatefulSetPodNameLabel] = node
	for _, claim := range set.Spec.VolumeClaimTemplates {
		name := claim.Name + "-" + node
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: source})
		if w.claims[name] == nil {
			claim.Name, claim.Namespace, claim.Labels = name, namespace, set.Spec.Selector.MatchLabels
			w.newClaim(claim)
		}
	}
	// The preview says only that such a node may restart.
	w.unordered = w.unordered || countClaims(pod) > 1 && !w.program.Logs
	if w.containers[pod.UID] = (&container{given: &pod.Spec.Containers[0].Resources}); !w.records[node].ours {
		w.admissionChanged = w.now
	}
	w.putPod(node, pod)
	w.whileThere(pod, w.upTo(300*time.Millisecond), w.schedule)
}

// CreatePod takes a node's pod for what the controller would make, which a test on the real control plane checks.
func (s *session) CreatePod(ctx context.Context, pod *corev1.Pod, _ ...*corev1.PersistentVolumeClaim) error {
	return s.write(ctx, func() error {
		if pod.Labels[network.PullLabel] != "" {
			return s.createPull(pod)
		}
		switch set := s.setOf(pod.Name); {
		case s.pods[pod.Name] != nil:
			return apierrors.NewAlreadyExists(corev1.Resource("pods"), pod.Name)
		case imageOf(&pod.Spec) == rejectedImage || !s.hasRoom(&pod.Spec, 0):
			return apierrors.NewForbidden(corev1.Resource("pods"), pod.Name, errChanged)
		case !s.isAskedFor(pod.Name):
			s.breaks("the update has created %s, which no StatefulSet asks for", pod.Name)
		default:
			s.tell("the update creates %s", pod.Name)
			s.createPod(pod.Name, set, pod.Labels[appsv1.StatefulSetRevisionLabel])
		}
		return nil
	})
}

func claimOf(node string) string { return "data-" + node }

func logsOf(node string) string { return "logs-" + node }
