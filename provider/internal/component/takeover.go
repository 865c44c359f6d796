package component

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/takeover"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
)

// doubtNamesakes is for a program without takeOver. The provider before 4.29 would write over a Service of someone else's.
func (n *nodeNetwork) doubtNamesakes(ctx context.Context) error {
	paths := map[string]string{n.settings.Headless.Name: "headlessService.name"}
	for _, entry := range n.settings.Services {
		paths[entry.ExactName] = "services." + entry.Name + ".name"
	}
	delete(paths, "")
	n.doubts = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		ref := drift.Ref{Kind: service, Name: name}
		if !n.inventory.listed[service] || isPulumis(n.inventory.live[ref]) {
			continue
		}
		if live, err := n.client.Object(ctx, n.live.Namespace, ref); err != nil {
			return err
		} else if live != nil && live.GetDeletionTimestamp() == nil {
			n.doubts[ref.String()] = fmt.Sprintf("%s: %s already exists in namespace %s, and this resource did not create it. "+
				"To adopt it with its address, set takeOver to true. Otherwise choose another name", paths[name], ref, n.live.Namespace)
		}
	}
	return nil
}

// skipDryRuns is for a preview. The provider's would meet the old StatefulSet, or the old owner of a Service's fields.
func (n *nodeNetwork) skipDryRuns() {
	for _, object := range n.objects.Each() {
		if n.takeover.Adopts(refOf(*object)) || n.isFilesInTheWay(*object) && !isPulumis(n.inventory.live[refOf(*object)]) {
			object.Body = withAnUnknown(property.New(object.Body)).AsMap()
		}
	}
}

// skippingImportsDryRun is skipDryRuns for a Service of the network's own, whose fields an earlier field manager of the provider's has.
func (n *nodeNetwork) skippingImportsDryRun(object render.Object) render.Object {
	if ref := refOf(object); n.ctx.DryRun() && n.imports(ref) && !n.takeover.Adopts(ref) && n.inventory.live[ref] != nil && !drift.NeverApplied(n.inventory.live[ref]) {
		object.Body = withAnUnknown(property.New(object.Body)).AsMap()
	}
	return object
}

// imports says whether Pulumi is to import an object. It passes over that option where its state has the object already,
// as it may after a kill. A refresh and a destroy have not checked the Guard, and import nothing.
func (n *nodeNetwork) imports(ref drift.Ref) bool {
	if n.takeover.Exists(ref) {
		return n.isUpdating() && (n.takeover.Adopts(ref) || !wasSaved(n.formerOutputs, ref))
	}
	return n.isUpdating() && ref.Kind == service && !wasSaved(n.formerOutputs, ref) && n.isOwnService(ref)
}

// isFilesInTheWay is true of files that `render`, or a stack that has released them, has made. They cannot change, so they are made anew.
func (n *nodeNetwork) isFilesInTheWay(object render.Object) bool {
	return len(n.takeover.Sets) > 0 && (object.Kind == "ConfigMap" || object.Kind == "Secret") && n.inventory.live[refOf(object)] != nil
}

func (n *nodeNetwork) beginTakeover(ctx context.Context) error {
	past, updating := n.server.pastOf(n.reporter.urn)
	if !updating || n.ctx.DryRun() {
		return nil
	}
	if err := n.takeover.Begin(ctx); err != nil {
		return errors.New(n.voice(past).secrets.Hide(err.Error()))
	}
	return nil
}

// adopting runs just before the provider creates a StatefulSet or files, so that pods are without theirs only for a moment,
// and just before it updates what it has imported.
func (n *nodeNetwork) adopting(ctx context.Context) ([]*pulumi.ResourceHook, error) {
	return n.inventory.hook(" take over", false, func(ref drift.Ref, args *pulumi.ResourceHookArgs) error {
		n.adopted.Store(ref, true)
		switch ref.Kind {
		case service, disruptionBudget:
			return takeover.HandOver(ctx, n.client, n.live, ref)
		case statefulSet:
			successor, err := successorOf(args)
			if err != nil {
				return err
			}
			return n.takeover.MakeWay(ctx, cluster.WallClock{}, successor)
		}
		return n.inventory.makeWay(ctx, ref, args)
	})
}

// checkAdopted looks for an object that the old tool has put back after an earlier takeover. Pulumi's state still has the
// network's own under that name, so the engine has taken no step for it.
func (n *nodeNetwork) checkAdopted(ctx context.Context) error {
	if !n.isUpdating() || n.client == nil {
		return nil
	}
	for _, registered := range n.inventory.children {
		if !n.takeover.Adopts(registered.Ref) {
			continue
		}
		saved, err := savedMetadata(ctx, registered.child)
		switch _, adopted := n.adopted.Load(registered.Ref); {
		case err != nil:
			return err
		case adopted || saved == nil:
		case registered.Kind == statefulSet:
			urn, err := internals.UnsafeAwaitOutput(ctx, registered.URN())
			return errors.Join(err, fmt.Errorf("takeOver: %s is not the one that Pulumi's state has under that name, and was left as it is. "+
				"Make Pulumi forget its own, which deletes nothing, and run this again:\n  pulumi state delete --target-dependents '%s'", registered.Ref, urn.Value))
		case n.ctx.DryRun():
		case !n.takeover.IsLabelled(registered.Ref):
			return fmt.Errorf("takeOver: %s is not as Pulumi's state has it, and was left as it is. Run `pulumi up --refresh`", registered.Ref)
		default:
			if err := takeover.HandOver(ctx, n.client, n.live, registered.Ref); err != nil {
				return err
			}
		}
	}
	return nil
}
