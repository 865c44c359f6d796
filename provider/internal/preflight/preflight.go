// Package preflight looks at the live cluster before an update changes anything. It says what the update will
// do, and refuses one that would leave a node unable to come back.
package preflight

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/rollout"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// Report is what the check found.
type Report struct {
	Refusals, Warnings []string
	// Plan says what will happen, and is for previews. Notes are for updates too.
	Plan, Notes []string
	// MovesPods is true when the update starts, restarts or removes a node.
	MovesPods bool
}

// Update is the edit to check.
type Update struct {
	Network settings.Network
	// Sets are the rendered StatefulSets, in the order of Network.Instances.
	Sets    []render.Object
	Live    cluster.Network
	Client  *cluster.Client
	Preview bool
}

type check struct {
	Update
	Report
	spec    rollout.Spec
	sets    []*appsv1.StatefulSet
	members []rollout.Member
	// actions are parallel to members.
	actions  []placement.Action
	others   rollout.Others
	scalings []scaling
	// unknown holds, by StatefulSet, the paths that a preview does not know.
	unknown map[string][]property.Path
}

// Check runs every check. An error means that the cluster could not be asked.
func Check(ctx context.Context, update Update) (Report, error) {
	c := &check{Update: update, spec: rollout.SpecOf(update.Network), unknown: map[string][]property.Path{}}
	for _, object := range update.Sets {
		set := &appsv1.StatefulSet{}
		unknown, err := settings.Decode(property.New(object.Body), set)
		if err != nil {
			return Report{}, fmt.Errorf("StatefulSet %s: %w", object.Name, err)
		}
		if live := update.Live.Sets[set.Name]; live != nil {
			set.UID, set.Spec.VolumeClaimTemplates = live.UID, live.Spec.VolumeClaimTemplates
			if err := c.keepExternalFields(set, live); err != nil {
				return Report{}, err
			}
			c.keepScaling(set, live)
			if !c.templateChanges(set) {
				set.Status = live.Status
			}
		}
		c.sets, c.unknown[set.Name] = append(c.sets, set), unknown
	}
	c.members = rollout.Members(c.sets, update.Live.Pods)
	for i, member := range c.members {
		if live := update.Live.Sets[member.Set.Name]; live != nil {
			c.members[i].Former = &live.Spec.Template.Spec
		}
	}
	c.others = c.spec.Others(update.Live, c.members)

	for _, step := range []func(context.Context) error{c.checkTakeover, c.planRestarts, c.tryPods, c.checkGrowth, c.checkPlacement} {
		if err := step(ctx); err != nil {
			return Report{}, err
		}
	}
	c.checkDeletions()
	c.judgeScalings()
	c.describeHiddenEdits()
	c.noteClaimsLeft()
	c.warnOfHandEdits()
	c.MovesPods = c.MovesPods || len(c.others.Shed)+len(c.others.Leaving) > 0 || slices.ContainsFunc(c.actions, changes)
	return c.Report, nil
}

func changes(action placement.Action) bool { return action != placement.Keep }

func (c *check) guarded() bool { return c.spec.Strategy == settings.Guarded }
