package component

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// This file works out which objects Pulumi's state has, which no plugin can read. The state has at least those that were saved, and at most
// those that were begun.

// savedObjects is an output that only the state gets. Outputs are stored once every object has been.
const savedObjects = "__objects"

// isListed says whether the last whole update has saved an object.
func (n *nodeNetwork) isListed(ref drift.Ref) bool {
	return slices.ContainsFunc(tree.Items(n.formerOutputs.Get(savedObjects)), func(name property.Value) bool { return textOf(name) == ref.String() })
}

// wasBegun says whether the last update that passed the Guard went on to write an object.
func (n *nodeNetwork) wasBegun(ref drift.Ref) bool {
	return slices.Contains(n.past.Objects, ref.String())
}

// savedNames leaves out what a refresh or a targeted update has not created.
func (n *nodeNetwork) savedNames() pulumi.StringArray {
	names := n.objectNames()
	if n.client != nil && !n.ctx.DryRun() {
		saved := sets.New(n.inventory.saved...)
		names = slices.DeleteFunc(names, func(name string) bool { return !saved.Has(name) })
	}
	return pulumi.ToStringArray(append(names, n.inUse...))
}

func (n *nodeNetwork) objectNames() (names []string) {
	for _, object := range n.objects.Each() {
		names = append(names, refOf(*object).String())
	}
	return names
}

// unwanted lists the objects that some update of this network has made, and that the program lacks.
func (n *nodeNetwork) unwanted() (refs []drift.Ref) {
	if n.client == nil {
		return nil
	}
	wanted := map[drift.Ref]bool{}
	for _, object := range n.objects.All() {
		wanted[refOf(object)] = true
	}
	for ref, live := range n.inventory.live {
		if !wanted[ref] && n.mayHaveRendered(ref, live) && isPulumis(live) {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, drift.Ref.Compare)
	return refs
}

// dropped lists the objects that Pulumi has saved, that the cluster has, and that the program lacks.
func (n *nodeNetwork) dropped() (refs []drift.Ref) {
	if n.client == nil {
		return nil
	}
	had := sets.New(n.past.Objects...)
	for _, name := range tree.Items(n.formerOutputs.Get(savedObjects)) {
		had.Insert(textOf(name))
	}
	had.Delete(n.objectNames()...)
	for ref := range n.inventory.live {
		if had.Has(ref.String()) || ref.Kind == statefulSet && slices.Contains(n.found.Removed, ref) {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, drift.Ref.Compare)
	return refs
}

// mayHaveRendered tells the network's objects from those on which a program has only put its labels.
func (n *nodeNetwork) mayHaveRendered(ref drift.Ref, live metav1.Object) bool {
	switch ref.Kind {
	case statefulSet:
		return live.GetAnnotations()[naming.DigestAnnotation] != ""
	case service:
		return live.GetAnnotations()[naming.SkipAwaitAnnotation] != "" && (strings.HasPrefix(ref.Name, n.settings.Name+"-") || n.wasBegun(ref))
	case disruptionBudget:
		return ref.Name == n.settings.Name
	}
	return naming.EndsInDigest(ref.Name)
}
