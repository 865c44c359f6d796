package component

import (
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// noteRecreated gives the inventory the StatefulSets that the update has created again.
func (n *nodeNetwork) noteRecreated(live network.Snapshot) {
	for name, set := range live.Sets {
		if old := n.found.Live.Sets[name]; old != nil && (old.UID != set.UID || name == n.found.Live.Recreating) && !n.ctx.DryRun() {
			n.inventory.live[drift.Ref{Kind: statefulSet, Name: name}] = set
		}
	}
}

// hidingNewSecrets is for the claim templates of a StatefulSet that is made anew. The provider goes by the secrets of the first
// ones, which ignoreChanges keeps among its inputs, so only a secret around them reaches it.
func (n *nodeNetwork) hidingNewSecrets(set render.Object) render.Object {
	live := n.found.Live.Sets[set.Name]
	recreated := slices.Contains(n.found.Recreated, set.Name) || live != nil && network.IsRecreated(live)
	if spec := set.Body.Get("spec"); recreated && tree.Get(spec, "volumeClaimTemplates").HasSecrets() {
		set.Body = set.Body.Set("spec", spec.WithSecret(true))
	}
	return set
}

// wasSetAside says whether a killed update had left the object out of the cluster, where a refresh may have missed it.
func (n *nodeNetwork) wasSetAside(ref drift.Ref) bool {
	return n.found.Live.SetAside && ref == drift.Ref{Kind: statefulSet, Name: n.found.Live.Recreating}
}
