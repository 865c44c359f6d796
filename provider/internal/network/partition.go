package network

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
)

// Under RollingUpdate, the controller makes a pod below the partition from the StatefulSet's currentRevision, and so keeps a new
// template from the nodes that have not had their turn. But at or above the partition it deletes any pod of another revision,
// and currentRevision advances only under RollingUpdate, while every pod is up to date and Ready.

// NoPartition stands for OnDelete, under which every new pod gets the newest template and the controller deletes none.
const NoPartition = -1

// PartitionOf is 0 for a StatefulSet that its controller rolls.
func PartitionOf(set *appsv1.StatefulSet) int {
	if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return NoPartition
	}
	return int(ptr.Deref(ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0))
}

// HasRolloutsStrategy says whether a StatefulSet has a partition or OnDelete that a guarded rollout has set, and not Pulumi.
func HasRolloutsStrategy(set *appsv1.StatefulSet) bool {
	return drift.RolloutOwns(set, drift.PartitionField) || drift.RolloutOwns(set, drift.StrategyField) && PartitionOf(set) == NoPartition
}

// StrategyOf is the reverse of PartitionOf.
func StrategyOf(partition int) appsv1.StatefulSetUpdateStrategy {
	switch partition {
	case NoPartition:
		return appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
	case 0:
		return appsv1.StatefulSetUpdateStrategy{Type: appsv1.RollingUpdateStatefulSetStrategyType}
	}
	return appsv1.StatefulSetUpdateStrategy{
		Type: appsv1.RollingUpdateStatefulSetStrategyType, RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(partition))},
	}
}

// CanFallBack says whether a StatefulSet's currentRevision is fit for a node to come back on. OnDelete may have left it far behind.
func (r Revisions) CanFallBack(set *appsv1.StatefulSet, members []Member, mark Mark) bool {
	current := set.Status.CurrentRevision
	return current != "" && (PartitionOf(set) > 0 || current == set.Status.UpdateRevision || HashOf(current) == mark.Revision ||
		slices.ContainsFunc(members, func(member Member) bool { return r.AreOfOneEdit(member.Revision(), current) }))
}

// Preparation is what a StatefulSet needs before its template changes.
type Preparation int

const (
	// NoPodsToKeep needs OnDelete, which lets the first pods have the new template.
	NoPodsToKeep Preparation = iota
	// ReadyToPartition needs a partition above its present nodes.
	ReadyToPartition
	// AwaitsController has a status that may be out of date.
	AwaitsController
	// MayAdvance needs RollingUpdate for a moment, which stops no pod, for its currentRevision to catch up.
	MayAdvance
	// NeedsNewStatus has a node down or a hand edit, so that only creating it again brings currentRevision up to date.
	NeedsNewStatus
	// CannotFallBack has pods of an earlier edit, and its currentRevision is of none of theirs.
	CannotFallBack
)

// PreparationOf looks at one of Sets.
func (s Snapshot) PreparationOf(set *appsv1.StatefulSet) Preparation {
	members, lags := Members([]*appsv1.StatefulSet{set}, s.Pods), set.Status.ObservedGeneration < set.Generation
	some := func(is func(Member) bool) bool { return slices.ContainsFunc(members, is) }
	switch update := set.Status.UpdateRevision; {
	case len(members) == 0 || PartitionOf(set) <= 0 && !some(func(m Member) bool { return m.Pod != nil }):
		return NoPodsToKeep
	case PartitionOf(set) > 0:
		return ReadyToPartition
	case lags:
		return AwaitsController
	case set.Status.CurrentRevision != update && !some(func(m Member) bool { return !m.Ready() || m.Revision() != update }):
		return MayAdvance
	case s.Revisions.CanFallBack(set, members, s.Journal.MarkOf(set.Name)):
		return ReadyToPartition
	case some(func(m Member) bool { return m.Pod != nil && !s.Revisions.AreOfOneEdit(m.Revision(), update) }):
		return CannotFallBack
	}
	return NeedsNewStatus
}
