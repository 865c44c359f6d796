package network

import (
	"cmp"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// TemplateChanges says whether applying a rendered StatefulSet changes its template, or may.
// The server fills in defaults, so templates are compared by the digest of what was submitted.
func (s Snapshot) TemplateChanges(set *appsv1.StatefulSet) bool {
	live := s.Sets[set.Name]
	return live == nil || Digest(set) == "" || Digest(set) != Digest(live)
}

// Digest is that of a StatefulSet's template, or empty where a preview does not know it.
func Digest(set *appsv1.StatefulSet) string { return set.Annotations[naming.DigestAnnotation] }

// isUnobservedSpare says whether a StatefulSet was set aside before its controller had seen its last edit. Its status then names an older revision.
func (s Snapshot) isUnobservedSpare(set *appsv1.StatefulSet) bool {
	return s.SetAside && set.Name == s.Recreating && set.Status.ObservedGeneration < set.Generation
}

// Edited returns the snapshot as it will be once the rendered StatefulSets are applied, and before any pod has changed.
// A template gets no revision unless a pod has it, or it is the last good one.
// Those that shrink keep their count, which is the rollout's to lower.
func (s Snapshot) Edited(sets []*appsv1.StatefulSet, shrinks []Shrink) Snapshot {
	edited := s.Journaled()
	edited.Recreating = ""
	edited.Sets = make(map[string]*appsv1.StatefulSet, len(s.Sets))
	maps.Copy(edited.Sets, s.Sets)
	for _, set := range sets {
		applied := *set
		if IsShrinking(shrinks, set.Name) {
			applied.Spec.Replicas = s.Sets[set.Name].Spec.Replicas
		}
		if live := s.Sets[set.Name]; !s.TemplateChanges(set) && !s.isUnobservedSpare(live) {
			if PartitionOf(set) == NoPartition && PartitionOf(live) > 0 {
				applied.Spec.UpdateStrategy = live.Spec.UpdateStrategy
			}
			if applied.Status = live.Status; *applied.Spec.Replicas == *live.Spec.Replicas {
				applied.Generation = live.Generation
			}
		} else if Digest(set) != "" && len(s.Revisions.byName) > 0 {
			applied.Status.UpdateRevision = s.revisionWith(set)
		}
		edited.Sets[set.Name] = &applied
	}
	return edited
}

// revisionWith relies on the controller, which copies a StatefulSet's annotations to each revision that it makes.
// The digest knows nothing of hand edits, which a revision lacks if it is older than they are.
func (s Snapshot) revisionWith(set *appsv1.StatefulSet) string {
	var edits []time.Time
	if live := s.Sets[set.Name]; live != nil {
		edits = drift.HandEdits(live)
	}
	var candidates []string
	for _, member := range Members([]*appsv1.StatefulSet{set}, s.Pods) {
		candidates = append(candidates, member.Revision())
	}
	for _, name := range append(candidates, RevisionName(set.Name, s.Journal.MarkOf(set.Name).LastGood)) {
		revision := s.Revisions.Get(name)
		// The times are cut to the second. An edit of the same second has made this revision, or a later one.
		lacks := func(edit time.Time) bool {
			order := edit.Compare(revision.CreationTimestamp.Time)
			return order > 0 || order == 0 && s.Revisions.hasSuccessor(revision)
		}
		if revision != nil && revision.Annotations[naming.DigestAnnotation] == Digest(set) && !slices.ContainsFunc(edits, lacks) {
			return revision.Name
		}
	}
	return ""
}

// hasSuccessor says whether a later revision has the same digest and another template, and so differs by a hand edit.
func (r Revisions) hasSuccessor(revision *appsv1.ControllerRevision) bool {
	for _, other := range r.byName {
		if other.Revision > revision.Revision && other.Annotations[naming.DigestAnnotation] == revision.Annotations[naming.DigestAnnotation] && !r.Alike(other.Name, revision.Name) {
			return true
		}
	}
	return false
}

// Reverted returns the snapshot with each StatefulSet on its last good template, where it can be.
func (s Snapshot) Reverted() Snapshot {
	s.Sets = maps.Clone(s.Sets)
	for _, mark := range s.Journal.Marks {
		if set := s.Sets[mark.Name]; set != nil {
			s.Sets[mark.Name] = cmp.Or(s.Revisions.AsOf(set, RevisionName(mark.Name, mark.LastGood)), set)
		}
	}
	return s
}
