package network

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Shrink is a StatefulSet that has more nodes than the program wants. It is stored in the journal.
type Shrink struct {
	Name string `json:"name"`
	// To is 0 for a removed instance.
	To int `json:"to"`
}

// IsShrinking says whether a StatefulSet is among some shrinks.
func IsShrinking(shrinks []Shrink, set string) bool {
	return slices.ContainsFunc(shrinks, func(shrink Shrink) bool { return shrink.Name == set })
}

// Leaves returns a function that says whether some shrinks take a member away.
func Leaves(shrinks []Shrink) func(Member) bool {
	keeps := make(map[string]int, len(shrinks))
	for _, shrink := range shrinks {
		keeps[shrink.Name] = shrink.To
	}
	return func(member Member) bool {
		keep, shrinking := keeps[member.Set.Name]
		return shrinking && member.Ordinal >= keep
	}
}

// Shrinks lists those that applying the rendered StatefulSets leaves: theirs in order, and then the removed instances by name.
// kept means that Pulumi will delete no removed instance, so its nodes run on.
func (s Snapshot) Shrinks(sets []*appsv1.StatefulSet, kept bool) (shrinks []Shrink) {
	wanted := make(map[string]bool, len(sets))
	for _, set := range sets {
		wanted[set.Name] = true
		if live := s.Sets[set.Name]; live != nil && live.DeletionTimestamp == nil && *live.Spec.Replicas > *set.Spec.Replicas {
			shrinks = append(shrinks, Shrink{Name: set.Name, To: int(*set.Spec.Replicas)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Sets)) {
		if set := s.Sets[name]; !kept && !wanted[name] && Manages(set) && set.DeletionTimestamp == nil {
			shrinks = append(shrinks, Shrink{Name: name})
		}
	}
	return shrinks
}

// StillNeeds says whether the StatefulSet of a removed instance has a node yet, or the steps that one is owed.
func (s Snapshot) StillNeeds(name string) bool {
	isOwn := func(node string) bool { return SetOf(node) == name }
	set := s.Sets[name]
	return set != nil && (*set.Spec.Replicas > 0 || slices.ContainsFunc(slices.Collect(maps.Keys(s.Pods)), isOwn) ||
		slices.ContainsFunc(s.Journal.Stops, func(stop Stop) bool { return isOwn(stop.Node) }))
}

// SetOf names a node's StatefulSet.
func SetOf(node string) string {
	set, _, _ := naming.SplitOrdinal(node)
	return set
}

// Surplus counts by StatefulSet the nodes that have yet to leave.
func (s Snapshot) Surplus(shrinks []Shrink) map[string]int {
	surplus := map[string]int{}
	for _, shrink := range shrinks {
		if set := s.Sets[shrink.Name]; set != nil {
			surplus[shrink.Name] = max(0, int(*set.Spec.Replicas)-shrink.To)
		}
	}
	return surplus
}
