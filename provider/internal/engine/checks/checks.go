// Package checks looks at the live cluster before an update changes anything. It says what the update will
// do, and refuses one that would leave a node unable to come back.
package checks

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/peers"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Report is what the check found.
type Report struct {
	Findings finding.List
	// MovesPods is true when the update starts, restarts or removes a node.
	MovesPods bool
	// Restarting has the StatefulSets that have a node to restart, or would if a hand edit were not taken back.
	Restarting map[string]bool
	// Settled means that every node is up and on its template before the update.
	Settled bool
	// Shrinks are the StatefulSets whose nodes the rollout is to see off, and Withheld counts by StatefulSet those that it will not.
	Shrinks  []network.Shrink
	Withheld map[string]int
	// Removed are the StatefulSets that Pulumi deletes, and Lowered those whose counts it lowers itself, with no guarded rollout.
	Removed, Lowered []drift.Ref
	// Clients are the program's client Services. KeptServices names those whose edits are expected to wait for a later update.
	Clients      []network.Client
	KeptServices []string
	// Work is what the stack's other networks have to reckon with.
	Work *peers.Work
	// Remaining has the pods that the update will neither replace nor remove.
	Remaining map[string]*corev1.Pod
	// Applied are the program's StatefulSets, with whatever is left to others as it is in the cluster.
	Applied []*appsv1.StatefulSet
	// Recreated names those that are created again, for other claim templates.
	Recreated []string
	// Revisions are read only where a rollout is unfinished. Fallbacks are the earlier templates that a node may get after this update.
	Revisions network.Revisions
	Fallbacks []*corev1.PodTemplateSpec
}

// Update is the edit to check.
type Update struct {
	Edit
	Live    network.Snapshot
	Cluster cluster.API
	Clock   cluster.Clock
	Preview bool
	// Kept means that Pulumi may not delete the network's objects, for protect or retainOnDelete.
	Kept bool
	// Strays are StatefulSets that the program lacks and Pulumi does not know. Their nodes run on.
	Strays []string
	// DependsOn has the Kubernetes kinds that may be created or changed before the network is. A preview has not done that yet.
	DependsOn []string
	// Finished has the count of each StatefulSet as the last update that succeeded has left it.
	Finished map[string]int
	// WaitsFor names the networks that this one depends on, and that have work left.
	WaitsFor []string
	// Peers has the stack's other networks in the same cluster. It may be nil.
	Peers *peers.Peers
}

type check struct {
	Update
	Report
	// plan is the rollout's first, as it will be once the objects are updated.
	plan *plan.Plan
	// others is the work of the stack's other networks.
	others []peers.Work
	// trials holds the dry run of a pod of each StatefulSet that will make one.
	trials map[string]cluster.Trial
	// moving are the nodes that rebalance will move.
	moving []*plan.Node
	// resized are the pods that are expected to get their resources in place, with those.
	resized []*corev1.Pod
	hosts   *network.Hosts
	// forecast means that one was made, and pins are the claims that it blames for nodes with no host.
	forecast bool
	pins     []*corev1.PersistentVolumeClaim
	// hostless names the nodes that are not expected to start before the others have left or restarted.
	hostless []string
}

// Check runs every check. An error means that one could not run, which a preview only warns of.
func Check(ctx context.Context, update Update) (Report, error) {
	c := &check{Update: update, Report: Report{Restarting: map[string]bool{}}}
	if err := c.makePlan(ctx); err != nil {
		return Report{}, err
	}
	c.Findings = slices.Concat(c.Findings, Withheld(c.plan), HeldUp(c.plan), c.checkEntries())
	if err := c.runAll(ctx, []namedCheck{
		{finding.CheckOrphans, c.checkTakeover},
		{finding.CheckNewPods, c.tryPods},
		{finding.CheckResizes, c.foreseeResizes},
		{finding.CheckPodQuotas, c.checkQuotas},
		{finding.CheckClaimsInUse, c.checkClaimsInUse},
		{finding.CheckRetention, c.checkRetention},
		{finding.CheckClaimNames, c.checkClaimNames},
		{finding.CheckRecreations, c.checkRecreations},
		{finding.CheckReplacements, c.checkReplacements},
		{finding.CheckGrowth, c.checkGrowth},
		{finding.CheckNewClaims, c.tryClaims},
		{finding.CheckClaimQuotas, c.checkClaimQuotas},
		{finding.CheckClasses, c.checkNewClasses},
		{finding.CheckStock, c.checkStock},
		{finding.CheckSources, c.checkSources},
		{finding.CheckPlacement, c.checkPlacement},
		{finding.CheckLosses, c.checkLosses},
		{finding.CheckSteps, c.checkSteps},
		{finding.CheckBudgets, c.checkBudgets},
		{finding.CheckOldClaims, c.warnOfOldClaims},
	}); err != nil {
		return Report{}, err
	}

	before := plan.AsItStands(c.Live, nil, c.plan.Now)
	c.Findings = slices.Concat(
		nodesDown(before), c.forecastPlan(), c.Findings, c.checkDeletions(), c.checkDepartures(), c.checkEmptyDisks(),
		c.warnOfKeptFields(), c.findHiddenEdits(), c.findClaimsLeft(), c.checkFallbacks(), c.checkStrategyChange(),
		c.forecastClients(), Unexpanded(c.plan), EditedPods(c.plan),
	)
	c.Findings = append(c.Findings, c.offerDisks()...)
	c.noteWhatRemains()
	c.noteFallbacks()
	c.Settled = before.Settled()
	c.MovesPods = c.MovesPods || len(c.plan.Others.Surplus)+len(c.plan.Others.Abandoned)+len(c.plan.Departures) > 0 || slices.ContainsFunc(c.plan.Nodes, changes)
	return c.Report, nil
}

type namedCheck struct {
	name finding.Check
	run  func(context.Context) (finding.List, error)
}

func (c *check) runAll(ctx context.Context, checks []namedCheck) error {
	for _, step := range checks {
		if err := c.run(ctx, step.name, step.run); err != nil {
			c.Peers.Withdraw(c.Work)
			return err
		}
	}
	return nil
}

// dependsOn says whether the network depends on an object of one of some kinds.
func (c *check) dependsOn(kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return slices.Contains(c.DependsOn, kind) })
}

// run keeps a check's findings and deals with its error. The rights that only checks need are optional, so an update goes on without those.
func (c *check) run(ctx context.Context, name finding.Check, check func(context.Context) (finding.List, error)) error {
	found, err := check(ctx)
	c.Findings = append(c.Findings, found...)
	switch {
	case err == nil:
	case c.Preview || cluster.LacksRight(err):
		c.Findings = append(c.Findings, warning(finding.Unchecked, facts{Check: name, Cause: err})...)
	default:
		return &finding.CheckFailed{Check: name, Err: err}
	}
	return nil
}

// makePlan works out what the update does to each node.
func (c *check) makePlan(ctx context.Context) error {
	hasOthers := slices.ContainsFunc(c.Sets, func(set *appsv1.StatefulSet) bool {
		live := c.Live.Sets[set.Name]
		return live != nil && c.Live.TemplateChanges(set) && drift.HasOthers(live)
	})
	if hasOthers || c.Live.NeedsRevisions() {
		err := c.run(ctx, finding.CheckRevisions, func(ctx context.Context) (_ finding.List, err error) {
			c.Revisions, err = c.Cluster.Revisions(ctx, c.Live.Namespace, c.Live.Name)
			c.Live.Revisions = c.Revisions
			return nil, err
		})
		if err != nil {
			return err
		}
	}
	c.Sets = slices.Clone(c.Sets)
	for i, rendered := range c.Sets {
		if live := c.Live.Sets[rendered.Name]; live != nil {
			set := *rendered
			keepClaimTemplates(&set, live)
			if err := c.keepExternalFields(&set, live); err != nil {
				return err
			}
			c.checkOthers(&set, live)
			c.Sets[i] = &set
		}
	}
	c.foreseeRecreations()
	for _, set := range c.Sets {
		c.foreseeTakingBack(set)
	}
	if err := c.run(ctx, finding.CheckServices, c.readClients); err != nil {
		return err
	}
	if len(c.WaitsFor) > 0 && !c.Spec.Guarded() {
		c.Findings = append(c.Findings, warning(finding.CannotAwaitNetworks, facts{Names: c.WaitsFor})...)
	}
	if c.Applied = c.Sets; c.Spec.Guarded() {
		c.Shrinks = c.shrinks()
	}
	in := plan.Input{
		Spec: c.Spec, Edit: network.EditOf(c.Sets), Shrinks: c.Shrinks, Clients: c.Clients, WaitsFor: c.WaitsFor,
		Live: c.Live.Edited(c.Sets, c.Shrinks), Now: c.Clock.Now(),
	}
	if c.plan = plan.Make(in, nil); c.plan.Reverting() {
		in.Live = in.Live.Reverted()
		c.plan, c.Findings = plan.Make(in, nil), append(c.Findings, warning(finding.RevertUnfinished, facts{})...)
	}
	if err := c.run(ctx, finding.CheckZones, c.orderByZone); err != nil {
		return err
	}
	for _, n := range c.plan.Nodes {
		if live := c.Live.Sets[n.Set.Name]; live != nil && n.Revision() == live.Status.UpdateRevision {
			n.Former = &live.Spec.Template.Spec
		}
		if n.Present() && (changes(n) || n.Outdated()) {
			c.Restarting[n.Set.Name] = true
		}
	}
	return nil
}

func (c *check) readHosts(ctx context.Context) (network.Hosts, error) {
	if c.hosts == nil {
		hosts, err := c.Cluster.ReadHosts(ctx)
		if err != nil {
			return network.Hosts{}, err
		}
		c.hosts = &hosts
	}
	return *c.hosts, nil
}

func changes(n *plan.Node) bool { return n.Action() != placement.Keep }
