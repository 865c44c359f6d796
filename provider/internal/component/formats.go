package component

import (
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// This file has all that reads what an older release has stored. Format version 1 kept no list of objects and no journal.
// Format version 2 stored more in the Rollout than is read now.

// wasSaved is isListed, but takes format version 1 to have saved its StatefulSets and every object of another kind.
func (n *nodeNetwork) wasSaved(ref drift.Ref) bool {
	if sets := n.formerOutputs.Get("statefulSets"); sets.IsMap() && n.formerOutputs.Get(savedObjects).IsNull() {
		_, had := n.finishedCounts()[ref.Name]
		return ref.Kind != statefulSet || had
	}
	return n.isListed(ref)
}

// mayHaveBegun is wasBegun, but true of every object after format version 1.
func (n *nodeNetwork) mayHaveBegun(object string) bool {
	return slices.Contains(n.past.Objects, object) || n.past.Objects == nil && n.past.Record.Network != ""
}

// had says whether a Rollout came after an object. That of format version 1 names only StatefulSets.
func (in rolloutInputs) had(ref drift.Ref) bool {
	return slices.Contains(in.Objects, ref.String()) || in.Objects == nil && (ref.Kind != statefulSet || in.Spec.Has(ref.Name))
}

// finishedCounts has the count of each StatefulSet as the last whole update has left it. It stands in for the journal.
func (n *nodeNetwork) finishedCounts() map[string]int {
	counts, sets := map[string]int{}, n.formerOutputs.Get("statefulSets")
	if !sets.IsMap() {
		return counts
	}
	for _, name := range sets.AsMap().All {
		counts[textOf(name)] = 0
	}
	for _, node := range tree.Items(n.formerOutputs.Get("nodes")) {
		counts[textOf(tree.Get(sets, textOf(tree.Get(node, "instance"))))]++
	}
	return counts
}
