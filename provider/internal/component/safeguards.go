package component

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// The engine decides on a replacement from the provider's stored settings, which even a refused update changes and
// which no component can read. So the Guard cannot foresee one, and only a hook on the step itself sees it.
var errReplacement = errors.New("provider: its settings reach the cluster that the network runs in, but Pulumi takes them for another, " +
	"and would create every object over itself and then delete it. Go back to the Kubernetes provider's settings that the stack has stored, " +
	"set its clusterIdentifier in an update of its own, and then make the edit. " +
	"An update with --skip-preview may have stored the new settings already: keep them, and the same update passes")

// objectHooks are those of a network's objects. All are empty without a cluster.
type objectHooks struct {
	refuse, clear, prepare, adopt, checkWrite, spareService []*pulumi.ResourceHook
}

func (n *nodeNetwork) registerHooks(ctx context.Context) (hooks objectHooks, err error) {
	if n.client == nil {
		return hooks, nil
	}
	var clearErr, prepareErr, adoptErr, writeErr, serviceErr error
	hooks.checkWrite, writeErr = n.checkingWrites(ctx)
	hooks.spareService, serviceErr = n.sparingService(ctx)
	hooks.adopt, adoptErr = n.adopting(ctx)
	hooks.clear, clearErr = n.inventory.clearingTheWay(ctx, n.standingOf)
	hooks.prepare, prepareErr = n.inventory.preparing(ctx)
	if slices.ContainsFunc(slices.Collect(maps.Values(n.found.Live.Sets)), network.Manages) {
		hooks.refuse, err = n.inventory.refusingCreation(ctx, errReplacement)
	}
	return hooks, cmp.Or(err, clearErr, prepareErr, adoptErr, writeErr, serviceErr)
}

// standingOf works out what the engine does not tell: whether it creates an object for want of knowing it, or to replace it.
func (n *nodeNetwork) standingOf(ref drift.Ref) standing {
	begun := n.wasBegun(ref)
	rolledOut := ref.Kind == statefulSet && slices.ContainsFunc(n.found.Live.Journal.Marks, func(mark network.Mark) bool { return mark.Name == ref.Name })
	switch {
	case n.wasSetAside(ref):
		return notInState
	case n.wasSaved(ref) || begun && rolledOut:
		return inState
	// A budget may be the program's own, and a Service that of a retained network.
	case !begun && (ref.Kind == service || ref.Kind == disruptionBudget):
	case n.sameCluster || ref == refOf(n.objects.Headless):
		return notInState
	}
	return unclear
}

// safeguards returns the options that an object needs, given what the cluster has of it.
func (n *nodeNetwork) safeguards(object render.Object) pulumi.ResourceOption {
	if n.client == nil {
		return pulumi.Composite()
	}
	ref, hooks, binding := refOf(object), n.hooks, &pulumi.ResourceHookBinding{}
	var checkWrite []*pulumi.ResourceHook
	if ref.Kind == statefulSet {
		checkWrite = hooks.checkWrite
	}
	switch {
	case n.imports(ref):
		return pulumi.Composite(pulumi.Import(pulumi.ID(n.found.Live.Namespace+"/"+ref.Name)), pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeUpdate: hooks.adopt}))
	case ref.Kind == statefulSet && n.found.Takeover.Adopts(ref), n.isFilesInTheWay(object):
		return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: slices.Concat(checkWrite, hooks.adopt)})
	case ref == refOf(n.objects.Headless) && hooks.refuse != nil:
		// Every other object waits for this one, so this stops the replacement of them all.
		binding.BeforeCreate = hooks.refuse
	case ref.Kind == service && ref != refOf(n.objects.Headless) && n.inventory.live[ref] != nil:
		binding.BeforeCreate = hooks.spareService
	case isPulumis(n.inventory.live[ref]):
		binding.BeforeCreate = hooks.clear
	}
	missing := n.sameCluster && n.inventory.lacks(ref)
	if missing && n.ctx.DryRun() && object.Kind != service && (n.wasSaved(ref) || n.wasBegun(ref)) {
		// The provider cannot preview the update of an object that is yet to be made again. A Service may only have been renamed by a transform.
		return pulumi.IgnoreChanges([]string{"spec", "metadata.labels", "metadata.annotations"})
	}
	if missing || n.inventory.needsPreparing(object) {
		binding.BeforeUpdate = hooks.prepare
	}
	binding.BeforeCreate, binding.BeforeUpdate = slices.Concat(checkWrite, binding.BeforeCreate), slices.Concat(checkWrite, binding.BeforeUpdate)
	return pulumi.ResourceHooks(binding)
}
