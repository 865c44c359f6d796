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
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// This file models what a release proves itself by: revisions and partitions, images that fail late, and reverts.

// Images that turn Ready and are bad even so. The first crashes after lateBy, the second never passes isHealthy, and the third stops to.
const (
	LateImage      = "node:late"
	unhealthyImage = "node:unhealthy"
	sickeningImage = "node:sickening"
	lateBy         = 20 * time.Second
)

// upgradeMark ends the name of a revision that a newer Kubernetes has made.
const upgradeMark = "z"

// releases is what the model keeps of templates.
type releases struct {
	templates map[string]corev1.PodTemplateSpec
	upgraded  bool
	// exposed has the StatefulSets in which a node may get a template before its turn, for a cause that the limits name.
	exposed map[string]bool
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
		lastAccepted: map[string]string{},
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
			if w.tell("the controller deletes %s", pod.Name); isReady(pod) && !w.records[pod.Name].cameBackEarly(w.now) {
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
		set.Spec.UpdateStrategy, s.leftOpen[set.Name] = network.StrategyOf(partition), s.leftOpen[set.Name] && partition <= 0
	})
}

func (s *session) Revert(ctx context.Context, read *appsv1.StatefulSet, revision *appsv1.ControllerRevision) (*appsv1.StatefulSet, error) {
	return s.patchSet(ctx, read, func(set *appsv1.StatefulSet) {
		if s.tell("the update reverts %s", set.Name); !s.program.Reverts() {
			s.breaks("%s was reverted, and the program does not ask for that", set.Name)
		}
		set.Spec.Template, set.Spec.UpdateStrategy = s.templates[revision.Name], network.StrategyOf(network.NoPartition)
		set.Annotations = labels.Merge(set.Annotations, map[string]string{naming.DigestAnnotation: revision.Annotations[naming.DigestAnnotation]})
		set.ManagedFields = append(slices.DeleteFunc(slices.Clone(set.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool {
			return isReverter(entry) || entry.Manager == byHand && set.Spec.Template.Annotations[handMark] == ""
		}), metav1.ManagedFieldsEntry{Manager: drift.PlainManager, Operation: metav1.ManagedFieldsOperationUpdate, FieldsV1: templateFields})
		s.judgeFiles(set)
		s.cost, s.unordered, s.undone[set.Name] = 0, true, true
	})
}

func isReverter(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == drift.PlainManager }

// Together implements cluster.Clock. The model has one thread.
func (s *session) Together(count int, call func(int)) {
	for i := range count {
		call(i)
	}
}

// crashLate has a container that has just turned warm crash, and start again after a back-off, for ever.
func (w *world) crashLate(pod *corev1.Pod) {
	c := w.containers[pod.UID]
	w.whileThere(pod, lateBy, func(*corev1.Pod) {
		c.fell = true
		w.probe()
		w.whileThere(pod, w.upTo(40*time.Second), func(*corev1.Pod) {
			c.fell, c.restarts = false, c.restarts+1
			w.probe()
			w.crashLate(pod)
		})
	})
}

func (w *world) isUnhealthy(pod *corev1.Pod) bool {
	image := imageOf(&pod.Spec)
	return image == unhealthyImage || image == sickeningImage && w.containers[pod.UID].warm && w.now-w.containers[pod.UID].warmSince > lateBy
}

// failsInTime says whether an image is bad in a way that the program's settings are to catch.
func (w *world) failsInTime(image string) bool {
	tried := w.program.Trial() > lateBy+healthNoticed && len(w.program.nodes) > 1
	return slices.Contains(badImages, image) || image == LateImage && tried || w.program.Health && (image == unhealthyImage || image == sickeningImage && tried)
}

// healthNoticed is how long a step may go on failing before a run is blamed for not knowing.
const healthNoticed = 5 * time.Second

// judgeFallback takes a node that has had a sound template, and whose next pod would have the given revision.
func (w *world) judgeFallback(node, revision string) {
	set, r, next := w.setOf(node), w.records[node], w.templates[revision]
	if image := imageOf(&next.Spec); revision != w.updateRevisionOf(set) && r.image != "" && image != r.image && w.isForgotten(set, revision) {
		w.breaks("%s came back on %s, which its StatefulSet has long left behind", node, image)
	}
	if revision != set.Status.UpdateRevision && set.Status.ObservedGeneration == set.Generation || r.image == "" || isBad(r.image) || !isBad(imageOf(&next.Spec)) {
		return
	}
	if !w.isInTurn(node) && !w.exposed[set.Name] && !w.leftOpen[set.Name] && !w.accepted[strings.TrimSuffix(revision, upgradeMark)] && !w.isStray(node) &&
		(w.watch == nil || !w.hasTurnUnderWay(set) && (!w.opened[set.Name] || !w.isCutOff())) {
		w.breaks("promise 6: %s has not had its turn, and its next pod gets the bad template", node)
	}
}

// isForgotten is true of a revision that a later one has replaced on every node, in a rollout that succeeded.
func (w *world) isForgotten(set *appsv1.StatefulSet, revision string) bool {
	content := strings.TrimSuffix(revision, upgradeMark)
	return w.accepted[content] && w.lastAccepted[set.Name] != content && network.HashOf(revision) != w.journal.MarkOf(set.Name).LastGood && !slices.ContainsFunc(w.nodes, func(node string) bool {
		return network.SetOf(node) == set.Name && w.records[node].image == imageOf(new(w.templates[revision].Spec))
	})
}

// isInTurn is also true of a node that has long had no pod, which the update may repair.
func (w *world) isInTurn(node string) bool {
	r := w.records[node]
	return r.hadTurn || w.pods[node] == nil && w.now-r.downSince > 4*time.Second || r.podless ||
		slices.ContainsFunc(w.journal.Stops, func(stop network.Stop) bool { return stop.Node == node })
}

func (w *world) hasTurnUnderWay(set *appsv1.StatefulSet) bool {
	return slices.ContainsFunc(w.nodes, func(node string) bool {
		pod := w.pods[node]
		return network.SetOf(node) == set.Name && w.isInTurn(node) && (pod == nil || pod.DeletionTimestamp != nil || !isReady(pod) || w.now-w.records[node].createdAt < vouched)
	})
}

// judgeEnd is called once an update has ended, however it has.
func (w *world) judgeEnd(exit Exit, failure error) {
	for name, set := range w.sets {
		if exit == Killed || w.isCutOff() || strings.Contains(w.lastWarning, "partition could not be set") {
			w.leftOpen[name] = w.leftOpen[name] || w.opened[name] || w.hasTurnUnderWay(set)
		}
	}
	if w.foundReverting && exit == Succeeded {
		w.breaks("promise 7: the update has succeeded with an edit that was being reverted")
	}
	reverted := failure != nil && strings.Contains(failure.Error(), "the last good template is back")
	for _, node := range w.nodes {
		pod := w.pods[node]
		if pod == nil || pod.DeletionTimestamp != nil || !w.isAskedFor(node) || isForeign(w.setOf(node)) || w.isDeleted(network.SetOf(node)) {
			continue
		}
		w.judgeFallback(node, w.nextRevision(node))
		if set := w.setOf(node); reverted && (w.undone[set.Name] && contentOf(pod) != revisionOf(set) || w.records[node].hadTurn && isBad(imageOf(&pod.Spec)) && !w.accepted[contentOf(pod)] &&
			w.lastAccepted[set.Name] != "" && !strings.Contains(failure.Error(), "keep the edit")) && w.isWanted(node) && !strings.Contains(failure.Error(), "Held back") && !w.isCutOff() {
			w.breaks("promise 7: the update says that it has reverted, and %s has another template", node)
		}
	}
}

// isCutOff says whether the update may be unable to see or to change a StatefulSet.
func (w *world) isCutOff() bool {
	return w.displaced || !w.isHeld() && w.watch != nil || w.now < max(w.outageUntil, w.lossyUntil, w.stalledUntil, w.watchesBrokenUntil, w.setLoop.stalledUntil)+vouched
}

// noteRolledOut is called once a rollout has succeeded.
func (w *world) noteRolledOut(warnings []string) {
	whole := !slices.ContainsFunc(warnings, func(text string) bool { return strings.Contains(text, "Still to restart") })
	for _, set := range w.sets {
		if whole || w.isRolledOut(set, set.Status.UpdateRevision) {
			w.accepted[revisionOf(set)], w.lastAccepted[set.Name] = true, revisionOf(set)
		}
	}
}

// judgeSuccessors is called as a Ready node leaves.
func (w *world) judgeSuccessors(leaving string) {
	for _, node := range w.program.nodes {
		pod, r := w.pods[node], w.records[node]
		if isReady(pod) && r.added && w.program.WaitForNewNodes && imageOf(&pod.Spec) == LateImage && w.failsInTime(LateImage) && w.now-r.readySince > notice && w.isCurrent(pod) && !w.disturbed {
			w.breaks("promise 6: %s has left in favour of %s, which is about to crash", leaving, node)
		}
	}
}

// isFleeing says whether a node goes back to its last good template after a failure, which needs no leave from the application.
func (w *world) isFleeing(node string) bool {
	set := w.setOf(node)
	mark := w.journal.MarkOf(set.Name)
	return strings.TrimSuffix(network.RevisionName(set.Name, mark.LastGood), upgradeMark) == revisionOf(set) &&
		(mark.Failed || w.journal.Reverting != "" || slices.ContainsFunc(w.journal.Stops, func(stop network.Stop) bool { return stop.Node == node && stop.Unproven }))
}

// withRelease draws the settings by which a release proves itself. No edit changes them.
func (d *drawer) withRelease(p Program) Program {
	switch {
	case d.plain:
		p.TrialSeconds = policy.NoTrial
	case d.release != nil:
		p.TrialSeconds, p.Health = pick(*d.release, 0, 0, 30), d.release.oneIn(3)
		if d.release.oneIn(2) {
			p.OnFailure = policy.Revert
		}
		for range d.release.IntN(3) {
			if len(p.Nodes()) < mostNodes {
				p.Instances[0].Replicas++
			}
		}
	}
	return p
}

// editRelease makes some of the images that never turn Ready fail late instead.
func (d *drawer) editRelease(p Program) Program {
	if d.release == nil || d.release.oneIn(3) {
		return p
	}
	late := LateImage
	if p.Health {
		late = pick(*d.release, LateImage, unhealthyImage, sickeningImage)
	}
	p.Instances = slices.Clone(p.Instances)
	for i, instance := range p.Instances {
		if slices.Contains(badImages, instance.Image) {
			p.Instances[i].Image = late
		}
	}
	return p
}

// withLostPods has pods go before an update and at any moment of it.
func (d *drawer) withLostPods(update Update, moments int) Update {
	if d.release == nil {
		return update
	}
	for range d.release.IntN(3) {
		update.Faults = append(update.Faults, Fault{Kind: PodDeleted, Node: pick(*d.release, update.Program.Nodes()...), At: pick(*d.release, 0, d.release.IntN(moments), d.release.IntN(moments))})
	}
	if d.release.oneIn(10) {
		update.Faults = append(update.Faults, Fault{Kind: ClusterUpgraded})
	}
	return update
}
