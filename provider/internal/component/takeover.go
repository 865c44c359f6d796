package component

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/takeover"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// checkNamesakes refuses to write over an object that only looks like the network's, unless an earlier update of this resource had it.
func (n *nodeNetwork) checkNamesakes(ctx context.Context) (err error) {
	if !n.found.Whole {
		return nil
	}
	doubts := n.found.Doubts
	if !n.settings.TakeOver {
		doubts, err = n.foreignServices(ctx)
	}
	for _, object := range slices.Sorted(maps.Keys(doubts)) {
		if !n.mayHaveBegun(object) {
			n.findings = append(n.findings, doubts[object])
		}
	}
	return err
}

// namedServices has the input that names each Service with a name of its own.
func (n *nodeNetwork) namedServices() map[drift.Ref]string {
	paths := map[drift.Ref]string{{Kind: service, Name: n.settings.Headless.Name}: report.HeadlessName}
	for _, entry := range n.settings.Services {
		paths[drift.Ref{Kind: service, Name: entry.ExactName}] = "services." + entry.Name + ".name"
	}
	delete(paths, drift.Ref{Kind: service})
	return paths
}

// foreignServices has a refusal for each Service of someone else's that the program names. The provider before 4.29 would write over it.
func (n *nodeNetwork) foreignServices(ctx context.Context) (map[string]finding.Finding, error) {
	refusals := map[string]finding.Finding{}
	for ref, path := range n.namedServices() {
		if !n.inventory.listed[service] || isPulumis(n.inventory.live[ref]) {
			continue
		}
		if live, err := n.client.Object(ctx, n.found.Live.Namespace, ref); err != nil {
			return nil, err
		} else if live != nil && live.GetDeletionTimestamp() == nil {
			if other := takeover.OtherNetworkOf(live, n.settings.Name); other != "" {
				refusals[ref.String()] = finding.Finding{Severity: finding.Refusal, Kind: finding.ServiceOfOtherNetwork, Path: path, Field: path, Object: ref, Network: other}
				continue
			}
			refusals[ref.String()] = finding.Finding{Severity: finding.Refusal, Kind: finding.Worded, Path: path, Text: fmt.Sprintf("%s already exists in namespace %s, and this resource did not create it. "+
				"To adopt it with its address, set takeOver to true. Otherwise choose another name", ref, n.found.Live.Namespace)}
		}
	}
	return refusals, nil
}

// imports says whether Pulumi is to import an object. It passes over that option where its state has the object already,
// as it may after a kill. A refresh and a destroy have not checked the Guard, and import nothing.
func (n *nodeNetwork) imports(ref drift.Ref) bool {
	if n.found.Takeover.Exists(ref) {
		return n.found.Whole && (n.found.Takeover.Adopts(ref) || !n.wasSaved(ref))
	}
	return n.found.Whole && ref.Kind == service && !n.wasSaved(ref) && n.isOwnService(ref)
}

// isFilesInTheWay is true of files that `render`, or a stack that has released them, has made. They cannot change, so they are made anew.
func (n *nodeNetwork) isFilesInTheWay(object render.Object) bool {
	return len(n.found.Takeover.Sets) > 0 && (object.Kind == "ConfigMap" || object.Kind == "Secret") && n.inventory.live[refOf(object)] != nil
}

// adopting runs just before the provider creates a StatefulSet or files, so that pods are without theirs only for a moment,
// and just before it updates what it has imported.
func (n *nodeNetwork) adopting(ctx context.Context) ([]*pulumi.ResourceHook, error) {
	return n.inventory.hook(" take over", false, func(ref drift.Ref, args *pulumi.ResourceHookArgs) error {
		n.adopted.Store(ref, true)
		switch ref.Kind {
		case service, disruptionBudget:
			return takeover.HandOver(ctx, n.client, n.found.Live, ref)
		case statefulSet:
			successor, err := successorOf(args)
			if err != nil {
				return err
			}
			return n.found.Takeover.MakeWay(ctx, cluster.WallClock{}, successor)
		}
		return n.inventory.makeWay(ctx, ref, args)
	})
}

// checkAdopted looks for an object that the old tool has put back after an earlier takeover. Pulumi's state still has the
// network's own under that name, so the engine has taken no step for it.
func (n *nodeNetwork) checkAdopted(ctx context.Context) error {
	if !n.found.Whole || n.client == nil {
		return nil
	}
	for _, registered := range n.children {
		if !n.found.Takeover.Adopts(registered.Ref) {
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
		case !n.found.Takeover.IsLabelled(registered.Ref):
			return fmt.Errorf("takeOver: %s is not as Pulumi's state has it, and was left as it is. Run `pulumi up --refresh`", registered.Ref)
		default:
			if err := takeover.HandOver(ctx, n.client, n.found.Live, registered.Ref); err != nil {
				return err
			}
		}
	}
	return nil
}
