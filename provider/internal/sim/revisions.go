package sim

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// This file models a StatefulSet's revisions and its partition, and the update's writes to them.

// upgradeMark ends the name of a revision that a newer Kubernetes has made.
const upgradeMark = "z"

// releases is what the model keeps of templates.
type releases struct {
	templates map[string]corev1.PodTemplateSpec
	upgraded  bool
	// exposed has the StatefulSets in which a node may get a template before its turn, for a cause that the limits name.
	exposed map[string]bool
	// rolledByHand has those whose template someone has edited under their present partition, which restarts the nodes at or above it.
	rolledByHand map[string]bool
	// leftOpen has those that a run could not partition again, and accepted the revisions that a whole rollout has succeeded with.
	leftOpen, accepted map[string]bool
	// lastAccepted has the latest of those for each StatefulSet.
	lastAccepted map[string]string
	// undone has the StatefulSets that the update which runs has reverted.
	undone map[string]bool
	// foundReverting means that it began in the middle of the revert of its own edit.
	foundReverting bool
	// opened has those that it has given OnDelete for a node's turn.
	opened map[string]bool
}

func newReleases() releases {
	return releases{
		templates: map[string]corev1.PodTemplateSpec{}, exposed: map[string]bool{}, leftOpen: map[string]bool{}, accepted: map[string]bool{},
		lastAccepted: map[string]string{}, rolledByHand: map[string]bool{},
	}
}

// contentOf is the same for two revisions of one template.
func contentOf(pod *corev1.Pod) string {
	return strings.TrimSuffix(pod.Labels[appsv1.StatefulSetRevisionLabel], upgradeMark)
}

// updateRevisionOf keeps the latest revision if its template is equal, and after an upgrade finds no earlier one.
func (w *world) updateRevisionOf(set *appsv1.StatefulSet) string {
	name := revisionOf(set)
	switch {
	case strings.TrimSuffix(set.Status.UpdateRevision, upgradeMark) == name:
		return set.Status.UpdateRevision
	case w.upgraded && set.Status.UpdateRevision != "" || w.revisions[name+upgradeMark] != nil:
		return name + upgradeMark
	}
	return name
}

// nextRevision is what the controller would make a node's pod from.
func (w *world) nextRevision(node string) string {
	set := w.setOf(node)
	if _, ordinal, _ := naming.SplitOrdinal(node); ordinal < network.PartitionOf(set) && set.Status.CurrentRevision != "" {
		return set.Status.CurrentRevision
	}
	return w.revise(set)
}

// revise stores a StatefulSet's template as a revision, and names that.
func (w *world) revise(set *appsv1.StatefulSet) string {
	name := w.updateRevisionOf(set)
	if w.revisions[name] == nil {
		revision := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: set.Annotations, CreationTimestamp: w.stamp()}, Revision: int64(len(w.revisions) + 1)}
		revision.Data.Raw, _ = json.Marshal(map[string]map[string]corev1.PodTemplateSpec{"spec": {"template": set.Spec.Template}}) // A typed object always converts.
		w.revisions, w.templates[name] = with(w.revisions, name, revision), set.Spec.Template
	}
	return name
}

// roll is the controller under RollingUpdate. It goes down from the highest ordinal, and waits for each pod to be Ready.
func (w *world) roll(set *appsv1.StatefulSet) {
	for ordinal := int(*set.Spec.Replicas) - 1; ordinal >= network.PartitionOf(set); ordinal-- {
		pod := w.pods[naming.NodeName(set.Name, ordinal)]
		if pod != nil && pod.DeletionTimestamp == nil && pod.Labels[appsv1.StatefulSetRevisionLabel] != set.Status.UpdateRevision {
			if w.tell("the controller deletes %s", pod.Name); isReady(pod) && !w.rolledByHand[set.Name] && !w.records[pod.Name].cameBackEarly(w.now) {
				w.breaks("promise 3: the controller has restarted %s by itself", pod.Name)
			}
			w.terminate(pod)
			w.records[pod.Name].owed = true
		}
		if !isReady(w.pods[naming.NodeName(set.Name, ordinal)]) {
			return
		}
	}
}

// cameBackEarly is true of a node that was Ready again before the request to move its partition had arrived.
func (r *record) cameBackEarly(now time.Duration) bool {
	return r.stoppedAt > 0 && now-r.stoppedAt <= vouched
}

func (w *world) isRolledOut(set *appsv1.StatefulSet, revision string) bool {
	for ordinal := range int(*set.Spec.Replicas) {
		if pod := w.pods[naming.NodeName(set.Name, ordinal)]; !isReady(pod) || pod.Labels[appsv1.StatefulSetRevisionLabel] != revision {
			return false
		}
	}
	return true
}

func (s *session) patchSet(ctx context.Context, read *appsv1.StatefulSet, edit func(*appsv1.StatefulSet)) (written *appsv1.StatefulSet, err error) {
	err = s.write(ctx, func() error {
		old := s.visibleSets()[read.Name]
		if old == nil || old.UID != read.UID || old.Generation != read.Generation {
			return apierrors.NewConflict(appsv1.Resource("statefulsets"), read.Name, errChanged)
		}
		written = new(*old)
		written.Generation++
		edit(written)
		s.putSet(written)
		s.poke(&s.setLoop, 400*time.Millisecond)
		return nil
	})
	return written, err
}

func (s *session) Partition(ctx context.Context, read *appsv1.StatefulSet, partition int) (*appsv1.StatefulSet, error) {
	return s.patchSet(ctx, read, func(set *appsv1.StatefulSet) {
		s.tell("the update gives %s the partition %d", set.Name, partition)
		s.opened[set.Name] = partition == network.NoPartition && slices.ContainsFunc(s.nodes, func(node string) bool { return network.SetOf(node) == set.Name && s.isInTurn(node) })
		delete(s.rolledByHand, set.Name)
		set.Spec.UpdateStrategy, s.leftOpen[set.Name] = network.StrategyOf(partition), s.leftOpen[set.Name] && partition <= 0
	})
}

func (s *session) Revert(ctx context.Context, read *appsv1.StatefulSet, revision *appsv1.ControllerRevision) (*appsv1.StatefulSet, error) {
	return s.patchSet(ctx, read, func(set *appsv1.StatefulSet) {
		if s.tell("the update reverts %s", set.Name); !s.program.Reverts() {
			s.breaks("%s was reverted, and the program does not ask for that", set.Name)
		}
		handEdit := set.Spec.Template.Annotations[handMark]
		set.Spec.Template, set.Spec.UpdateStrategy = s.templates[revision.Name], network.StrategyOf(network.NoPartition)
		set.Annotations = labels.Merge(set.Annotations, map[string]string{naming.DigestAnnotation: revision.Annotations[naming.DigestAnnotation]})
		set.ManagedFields = append(slices.DeleteFunc(slices.Clone(set.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool {
			return isReverter(entry) || entry.Manager == byHand && set.Spec.Template.Annotations[handMark] != handEdit
		}), metav1.ManagedFieldsEntry{Manager: drift.PlainManager, Operation: metav1.ManagedFieldsOperationUpdate, FieldsV1: templateFields})
		s.judgeFiles(set)
		s.forgetCost()
		s.unordered, s.undone[set.Name] = true, true
	})
}

func isReverter(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == drift.PlainManager }
