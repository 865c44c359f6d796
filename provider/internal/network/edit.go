package network

import (
	"maps"
	"slices"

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

// MayRevert says whether an edit meets an unfinished rollout. If it is a revert, some pods match it already.
func (s Snapshot) MayRevert(sets []*appsv1.StatefulSet) bool {
	return slices.ContainsFunc(Members(sets, s.Pods), func(member Member) bool {
		live := s.Sets[member.Set.Name]
		return member.Present() && live != nil && (s.TemplateChanges(member.Set) && member.Revision() != live.Status.UpdateRevision || s.isUnobservedSpare(live))
	})
}

// isUnobservedSpare says whether a StatefulSet was set aside before its controller had seen its last edit. Its status then names an older revision.
func (s Snapshot) isUnobservedSpare(set *appsv1.StatefulSet) bool {
	return s.SetAside && set.Name == s.Recreating && set.Status.ObservedGeneration < set.Generation
}

// Edited returns the snapshot as it will be once the rendered StatefulSets are applied, and before any pod has changed.
// A template that no pod has yet gets no revision. The revisions are needed only if the edit MayRevert.
// Those that shrink keep their count, which is the rollout's to lower.
func (s Snapshot) Edited(sets []*appsv1.StatefulSet, shrinks []Shrink, revisions map[string]*appsv1.ControllerRevision) Snapshot {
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
			if applied.Status = live.Status; *applied.Spec.Replicas == *live.Spec.Replicas {
				applied.Generation = live.Generation
			}
		} else if Digest(set) != "" && len(revisions) > 0 {
			applied.Status.UpdateRevision = s.revisionWith(set, revisions)
		}
		edited.Sets[set.Name] = &applied
	}
	return edited
}

// revisionWith relies on the controller, which copies a StatefulSet's annotations to each revision that it makes.
// The digest knows nothing of hand edits, which a revision lacks if it is older than they are.
func (s Snapshot) revisionWith(set *appsv1.StatefulSet, revisions map[string]*appsv1.ControllerRevision) string {
	var edits []drift.HandEdit
	if live := s.Sets[set.Name]; live != nil {
		edits, _ = drift.HandEdits(live) // The check for hand edits tells of an error.
	}
	for _, member := range Members([]*appsv1.StatefulSet{set}, s.Pods) {
		revision := revisions[member.Revision()]
		// The times are cut to the second. An edit of the same second has made this revision, or a later one.
		lacks := func(edit drift.HandEdit) bool {
			order := edit.Time.Compare(revision.CreationTimestamp.Time)
			return order > 0 || order == 0 && hasSuccessor(revision, revisions)
		}
		if revision != nil && revision.Annotations[naming.DigestAnnotation] == Digest(set) && !slices.ContainsFunc(edits, lacks) {
			return revision.Name
		}
	}
	return ""
}

// hasSuccessor says whether a later revision has the same digest, and so differs by a hand edit.
func hasSuccessor(revision *appsv1.ControllerRevision, revisions map[string]*appsv1.ControllerRevision) bool {
	for _, other := range revisions {
		if other.Revision > revision.Revision && other.Annotations[naming.DigestAnnotation] == revision.Annotations[naming.DigestAnnotation] {
			return true
		}
	}
	return false
}
