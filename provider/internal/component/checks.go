package component

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// This file has the checks that depend on Pulumi's state or on the Kubernetes provider's ways.

// Check implements update.Applier. In a preview it may also change an object, so that the provider skips a dry run that would fail.
func (n *nodeNetwork) Check(ctx context.Context, found update.Found) (finding.List, []drift.Ref, error) {
	if n.found, n.findings = found, nil; !found.Readable {
		n.client = nil
	}
	if found.Whole && n.leavesItsCluster(ctx) {
		n.add(finding.Refusal, otherCluster)
	}
	if n.client == nil {
		return n.findings, nil, nil
	}
	err := n.checkObjects(ctx)
	if err != nil && n.ctx.DryRun() {
		n.add(finding.Warning, report.Unchecked(finding.CheckObjects, err))
		err = nil
	}
	return n.findings, n.replacedServices(), err
}

func (n *nodeNetwork) add(severity finding.Severity, texts ...string) {
	n.findings = append(n.findings, finding.FromTexts(severity, texts...)...)
}

func (n *nodeNetwork) checkObjects(ctx context.Context) error {
	if err := n.takeInventory(ctx); err != nil {
		return err
	}
	if n.ctx.DryRun() {
		defer n.skipDryRuns()
	}
	if err := n.checkNamesakes(ctx); err != nil {
		return err
	}
	n.checkLastVolumes()
	contradictions, err := n.inventory.checkOthers(slices.DeleteFunc(n.objects.Each(), func(object *render.Object) bool { return n.found.Takeover.Adopts(refOf(*object)) }))
	if n.findings = append(n.findings, contradictions...); err != nil {
		return err
	}
	if n.found.Findings.Refuses() || n.findings.Refuses() {
		return nil
	}
	if err := n.checkAddresses(ctx); err != nil || n.findings.Refuses() {
		return err
	}
	refusals, err := n.inventory.rehearse(ctx, slices.DeleteFunc(n.objects.Each(), func(object *render.Object) bool { return n.replacesService(*object) }))
	if n.add(finding.Refusal, refusals...); n.ctx.DryRun() {
		n.describeFileEdits(ctx)
	}
	return err
}

func (n *nodeNetwork) takeInventory(ctx context.Context) error {
	n.inventory = n.newInventory(n.client, n.found.Live.Namespace, n.settings.Selector())
	n.inventory.listed[statefulSet], n.inventory.frozen = true, n.frozenPaths
	for name, set := range n.found.Live.Sets {
		// The provider cannot preview an update of one that is half made.
		if ref := (drift.Ref{Kind: statefulSet, Name: name}); !n.ctx.DryRun() || !n.wasSetAside(ref) {
			n.inventory.live[ref] = set
		}
	}
	needed := n.inventory.kindsOf(n.objects.All())
	kinds := needed
	if n.objects.Budget == nil {
		kinds = append(slices.Clip(kinds), disruptionBudget)
	}
	denied, err := n.inventory.list(ctx, kinds...)
	for _, kind := range needed {
		if err := denied[kind]; err != nil {
			n.add(finding.Warning, report.Unchecked(finding.CheckSaved, err))
		}
	}
	return err
}

// skipDryRuns is for a preview. The provider's would meet an old StatefulSet or its old claim templates, or another owner of a field.
func (n *nodeNetwork) skipDryRuns() {
	n.inventory.skipConflicts(n.objects.Each())
	conflicts := map[drift.Ref]bool{}
	for _, set := range n.found.Applied {
		conflicts[drift.Ref{Kind: statefulSet, Name: set.Name}] = slices.Contains(n.found.Recreated, set.Name) && n.found.Live.TemplateChanges(set) ||
			n.takesStrategyBack(n.found.Live.Sets[set.Name])
	}
	for _, object := range n.objects.Each() {
		ref := refOf(*object)
		live := n.inventory.live[ref]
		if conflicts[ref] || n.found.Takeover.Adopts(ref) || n.isFilesInTheWay(*object) && !isPulumis(live) || n.imports(ref) && live != nil && !drift.NeverApplied(live) {
			object.Body = withAnUnknown(property.New(object.Body)).AsMap()
		}
	}
}

// checkLastVolumes is for a provider that would put a removed claim template back with every later edit, and fail on that.
func (n *nodeNetwork) checkLastVolumes() {
	if sets := n.found.LosesAllVolumes(); len(sets) > 0 && n.target.clientSide {
		n.add(finding.Refusal, fmt.Sprintf("storage: the last volume of %s cannot be removed while the Kubernetes provider has "+
			"enableServerSideApply set to false.\nUnset that first, or keep a small volume.", report.List(sets)))
	}
}

const otherCluster = "provider: its settings no longer lead to the cluster that the network runs in. Pulumi would delete every node there at once, " +
	"and any new one would start on an empty disk. Go back to the earlier settings. To move, add a second NodeNetwork, let it sync, and remove the old one"

// leavesItsCluster asks the last update's cluster, if the network is not in the one that this update reaches. One that does not answer is gone.
func (n *nodeNetwork) leavesItsCluster(ctx context.Context) bool {
	old, live := n.past, n.found.Guard
	if old.Cluster == nil || n.target.Directory == "" && (live == nil || n.target.Connection == *old.Cluster || old.Record.RunsIn(live.Old)) {
		return false
	}
	client, err := old.Cluster.Connect()
	if err != nil {
		return false
	}
	sets, err := client.StatefulSets(ctx, old.Record.Namespace)
	return err == nil && old.Record.RunsIn(sets)
}
