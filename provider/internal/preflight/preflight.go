// Package preflight looks at the live cluster before an update changes anything. It says what the update will
// do, and refuses one that would leave a node unable to come back.
package preflight

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// Report is what the check found.
type Report struct {
	Refusals, Warnings []string
	// Plan says what will happen, and is for previews. Notes are for updates too.
	Plan, Notes []string
	// Health is a line on the nodes that are down already, or empty.
	Health string
	// MovesPods is true when the update starts, restarts or removes a node.
	MovesPods bool
}

// Update is the edit to check.
type Update struct {
	Edit
	Live    network.Snapshot
	Cluster cluster.API
	Clock   cluster.Clock
	Preview bool
}

// Edit is what a program asks for.
type Edit struct {
	settings settings.Network
	// rendered, sets and unknown are in the order of the instances. unknown holds the paths that a preview does not know.
	rendered []render.Object
	sets     []*appsv1.StatefulSet
	unknown  map[string][]property.Path
}

// EditOf takes a network and its rendered StatefulSets.
func EditOf(network settings.Network, rendered []render.Object) (Edit, error) {
	edit := Edit{settings: network, rendered: rendered, unknown: map[string][]property.Path{}}
	for _, object := range rendered {
		set := &appsv1.StatefulSet{}
		unknown, err := settings.Decode(property.New(object.Body), set)
		if err != nil {
			return Edit{}, fmt.Errorf("StatefulSet %s: %w", object.Name, err)
		}
		edit.sets, edit.unknown[set.Name] = append(edit.sets, set), unknown
	}
	return edit, nil
}

// Sets are the rendered StatefulSets. The caller must not change them.
func (e Edit) Sets() []*appsv1.StatefulSet { return e.sets }

type check struct {
	Update
	Report
	spec network.Spec
	// plan is the rollout's first, as it will be once the objects are updated.
	plan     *plan.Plan
	scalings []scaling
}

// Check runs every check. An error means that the cluster could not be asked.
func Check(ctx context.Context, update Update) (Report, error) {
	c := &check{Update: update, spec: network.SpecOf(update.settings)}
	for _, step := range []func(context.Context) error{c.makePlan, c.checkTakeover, c.tryPods, c.checkGrowth, c.checkPlacement} {
		if err := step(ctx); err != nil {
			return Report{}, err
		}
	}
	c.checkDeletions()
	c.judgeScalings()
	c.describeHiddenEdits()
	c.noteClaimsLeft()
	c.warnOfHandEdits()
	c.Health = report.Health(plan.AsItStands(c.Live, nil, c.plan.Now))
	c.MovesPods = c.MovesPods || len(c.plan.Others.Shed)+len(c.plan.Others.Leaving) > 0 || slices.ContainsFunc(c.plan.Nodes, changes)
	return c.Report, nil
}

// makePlan works out what the update does to each node, and says so.
func (c *check) makePlan(ctx context.Context) error {
	c.sets = slices.Clone(c.sets)
	for i, rendered := range c.sets {
		if live := c.Live.Sets[rendered.Name]; live != nil {
			set := *rendered
			set.UID, set.Spec.VolumeClaimTemplates = live.UID, live.Spec.VolumeClaimTemplates
			if err := c.keepExternalFields(&set, live); err != nil {
				return err
			}
			c.keepScaling(&set, live)
			c.sets[i] = &set
		}
	}
	var revisions map[string]*appsv1.ControllerRevision
	if c.Live.MayRevert(c.sets) {
		var err error
		if revisions, err = c.Cluster.Revisions(ctx, c.Live.Namespace, c.Live.Name); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}

	c.plan = plan.Make(plan.Input{Spec: c.spec, Live: c.Live.Edited(c.sets, revisions), Now: c.Clock.Now()}, nil)
	for _, n := range c.plan.Nodes {
		if live := c.Live.Sets[n.Set.Name]; live != nil {
			n.Former = &live.Spec.Template.Spec
		}
	}
	uncertain := slices.ContainsFunc(c.sets, func(set *appsv1.StatefulSet) bool { return network.Digest(set) == "" && c.Live.Sets[set.Name] != nil })
	add(&c.Plan, report.Restarts(c.plan, uncertain))
	add(&c.Warnings, report.HeldUp(c.plan))
	return nil
}

func add(texts *[]string, text string) {
	if text != "" {
		*texts = append(*texts, text)
	}
}

func changes(n *plan.Node) bool { return n.Action() != placement.Keep }
