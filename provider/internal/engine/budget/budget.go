// Package budget says whether one more node of a group may stop. It works on plain values, so the group may be a
// NodeNetwork or anyone's StatefulSets.
package budget

import "slices"

// Node is one pod that the group should have, whether or not it exists.
type Node struct {
	// Up means that the node is serving, and has been for long enough to be relied on.
	Up bool
	// Exempt means that the group is to go on without the node.
	Exempt bool
	// Zone is empty where it is not known.
	Zone string
}

// Unavailable says whether the node uses up a share of the budget.
func (n Node) Unavailable() bool { return !n.Up && !n.Exempt }

// Budget is how much of a group may be unavailable at once.
type Budget struct {
	MaxUnavailable int
	// ByZone keeps the unavailable nodes within one zone.
	ByZone bool
}

// HasRoom says whether the group can do without one more node.
func (b Budget) HasRoom(group []Node) bool {
	unavailable := 0
	for _, n := range group {
		if n.Unavailable() {
			unavailable++
		}
	}
	return unavailable < b.MaxUnavailable
}

// AllowsZone says whether a node of a zone may join those that are unavailable. A node with no zone may share one with
// any other or with none, so it goes alone.
func (b Budget) AllowsZone(zone string, group []Node) bool {
	return !b.ByZone || !slices.ContainsFunc(group, func(n Node) bool { return n.Unavailable() && (zone == "" || n.Zone != zone) })
}
