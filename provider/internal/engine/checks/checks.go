// Package checks looks at the live cluster before an update changes anything. It says what the update will
// do, and refuses one that would leave a node unable to come back.
package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// Report is what the check found.
type Report struct {
	Refusals, Warnings []string
	// Plan says what will happen, and is for previews. Opening, which goes before it, and Notes are for updates too.
	Opening, Plan, Notes []string
	// Health is a line on the nodes that are down already, or empty.
	Health string
	// MovesPods is true when the update starts, restarts or removes a node.
	MovesPods bool
	// Restarting has the StatefulSets that have a node to restart.
	Restarting map[string]bool
	// Settled means that every node is up and on its template before the update.
	Settled bool
	// Shrinks are the StatefulSets whose nodes the rollout is to see off, and Withheld counts by StatefulSet those that it will not.
	Shrinks  []network.Shrink
	Withheld map[string]int
	// Removed are the StatefulSets that Pulumi deletes, and Lowered those whose counts it lowers itself, with no guarded rollout.
	Removed, Lowered []drift.Ref
	// ScaledUp names those that have more nodes than the program says, and keep them. No write of one may go through.
	ScaledUp []string
	// Remaining has the pods that the update will neither replace nor remove.
	Remaining map[string]*corev1.Pod
	// Applied are the program's StatefulSets, with whatever is left to others as it is in the cluster.
	Applied []*appsv1.StatefulSet
	// Remade names those that are made anew, for other claim templates.
	Remade []string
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
	// Edited names the StatefulSets whose storage has ever been edited. Nil stands for all, until the Guard has told.
	Edited []string
	// DependsOn has the Kubernetes kinds that may be created or changed before the network is. A preview has not done that yet.
	DependsOn []string
}

type check struct {
	Update
	Report
	// plan is the rollout's first, as it will be once the objects are updated.
	plan     *plan.Plan
	scalings []scaling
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
}

// Check runs every check. An error means that one could not run, which a preview only warns of.
func Check(ctx context.Context, update Update) (Report, error) {
	c := &check{Update: update, Report: Report{Restarting: map[string]bool{}}}
	if update.Edited != nil {
		c.Spec = c.Spec.EditedOnly(update.Edited)
	}
	if err := c.makePlan(ctx); err != nil {
		return Report{}, err
	}
	c.checkEntries()
	for _, step := range []struct {
		what string
		run  func(context.Context) error
	}{
		{"Whether a pod is in a new StatefulSet's way", c.checkTakeover},
		{report.NewPods, c.tryPods},
		{"Whether the nodes can be resized in place", c.foreseeResizes},
		{"Whether the quotas have room for all the new pods together", c.checkQuotas},
		{"Whether the nodes keep their claims", c.checkClaimsInUse},
		{"Whether the claims of the nodes that leave can be kept", c.checkRetention},
		{"Whether another StatefulSet has claims of the same names", c.checkClaimNames},
		{"Whether the StatefulSets can be created again", c.checkRemakes},
		{"Whether the claims can be replaced", c.checkReplacements},
		{"Whether the claims can grow", c.checkGrowth},
		{"Whether the API server admits the new claims", c.tryClaims},
		{"Whether the quotas have room for all the claims together", c.checkClaimQuotas},
		{"Whether the storage classes exist", c.checkNewClasses},
		{"Whether each new claim would get a volume", c.checkStock},
		{"Placement", c.checkPlacement},
		{"Whether this account may run the lifecycle steps", c.checkSteps},
		{"Whether a template was edited by hand", c.warnOfHandEdits},
	} {
		if err := c.unchecked(step.what, step.run(ctx)); err != nil {
			return Report{}, err
		}
	}

	c.describePlan()
	c.checkDeletions()
	c.checkDepartures()
	c.checkEmptyDisks()
	c.noteWhatRemains()
	c.judgeScalings()
	c.describeHiddenEdits()
	c.noteClaimsLeft()
	c.warnOfOldClaims()
	c.offerDisks()
	before := plan.AsItStands(c.Live, nil, c.plan.Now)
	c.Health, c.Settled = report.Health(before), before.Settled()
	c.MovesPods = c.MovesPods || len(c.plan.Others.Surplus)+len(c.plan.Others.Abandoned)+len(c.plan.Departures) > 0 || slices.ContainsFunc(c.plan.Nodes, changes)
	return c.Report, nil
}

// dependsOn says whether the network depends on an object of one of some kinds.
func (c *check) dependsOn(kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return slices.Contains(c.DependsOn, kind) })
}

// refuseUnless only warns in a preview, if a resource that the network depends on may yet remove the cause.
func (c *check) refuseUnless(mayChange bool, cause, advice string) {
	if c.Preview && mayChange {
		c.Warnings = append(c.Warnings, cause+"\nThe update is refused, unless it changes that first.")
	} else {
		c.Refusals = append(c.Refusals, cause+"\n"+advice)
	}
}

// unchecked deals with a check's error. The rights that only checks need are optional, so an update goes on without those.
func (c *check) unchecked(what string, err error) error {
	switch {
	case err == nil:
	case cluster.LacksRight(err):
		c.Warnings = append(c.Warnings, report.Unchecked(what, err))
	case c.Preview:
		c.Warnings = append(c.Warnings, report.Unchecked(what, err)+" The update fails unless it can check that.")
	default:
		return fmt.Errorf("%s could not be checked: %w", strings.ToLower(what[:1])+what[1:], err)
	}
	return nil
}

// makePlan works out what the update does to each node.
func (c *check) makePlan(ctx context.Context) error {
	c.Sets = slices.Clone(c.Sets)
	for i, rendered := range c.Sets {
		if live := c.Live.Sets[rendered.Name]; live != nil {
			set := *rendered
			keepClaimTemplates(&set, live)
			if err := c.keepExternalFields(&set, live); err != nil {
				return err
			}
			c.keepScaling(&set, live)
			c.Sets[i] = &set
		}
	}
	c.foreseeRemakes()
	var revisions map[string]*appsv1.ControllerRevision
	if c.Live.MayRevert(c.Sets) {
		var err error
		revisions, err = c.Cluster.Revisions(ctx, c.Live.Namespace, c.Live.Name)
		if err = c.unchecked("Whether some nodes have the wanted template already", err); err != nil {
			return err
		}
	}

	if c.Applied = c.Sets; c.Spec.Guarded() {
		c.Shrinks = c.shrinks()
	}
	c.plan = plan.Make(plan.Input{Spec: c.Spec, Shrinks: c.Shrinks, Live: c.Live.Edited(c.Sets, c.Shrinks, revisions), Now: c.Clock.Now()}, nil)
	if err := c.orderByZone(ctx); err != nil {
		return err
	}
	for _, n := range c.plan.Nodes {
		if live := c.Live.Sets[n.Set.Name]; live != nil && n.Revision() == live.Status.UpdateRevision {
			n.Former = &live.Spec.Template.Spec
		}
		if n.Present() && (changes(n) || n.Outdated) {
			c.Restarting[n.Set.Name] = true
		}
	}
	if len(c.plan.Queue) > 0 {
		add(&c.Plan, report.Withheld(c.plan)) // A rollout that runs says it itself, at its end.
	} else {
		add(&c.Notes, report.Withheld(c.plan))
	}
	add(&c.Warnings, report.HeldUp(c.plan))
	return nil
}

// describePlan puts that before whatever the checks have added.
func (c *check) describePlan() {
	uncertain := slices.ContainsFunc(c.Sets, func(set *appsv1.StatefulSet) bool { return network.Digest(set) == "" && c.Live.Sets[set.Name] != nil })
	c.Plan = append(slices.DeleteFunc([]string{
		report.Recreations(c.Remade), report.Starts(c.plan, c.plan.Where(c.isAdded)), report.Departures(c.plan), report.Pulls(c.plan),
		report.Resizes(c.plan), report.Restarts(c.plan, uncertain), report.Replacements(c.plan, c.claimsUnknown),
	}, func(text string) bool { return text == "" }), c.Plan...)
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

func add(texts *[]string, text string) {
	if text != "" {
		*texts = append(*texts, text)
	}
}

func changes(n *plan.Node) bool { return n.Action() != placement.Keep }
