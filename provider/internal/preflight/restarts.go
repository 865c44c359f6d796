package preflight

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/rollout"
)

// planRestarts works out what the update does to each node, and says so.
func (c *check) planRestarts(ctx context.Context) error {
	revisions, err := c.olderRevisions(ctx)
	if err != nil {
		return err
	}
	var repairs, restarts, down []string
	for _, member := range c.members {
		action := placement.Keep
		switch {
		case !member.Present():
			action = placement.Start
		case c.willBeStale(member, revisions):
			action = member.Replacement()
		}
		c.actions = append(c.actions, action)
		switch {
		case action == placement.Restart:
			restarts = append(restarts, member.Name)
		case action == placement.Start && member.Present():
			repairs = append(repairs, member.Name)
		case member.Pod != nil && !member.Ready():
			down = append(down, member.Name)
		}
	}
	if c.guarded() {
		c.describeRestarts(repairs, restarts, down)
	}
	return nil
}

func (c *check) describeRestarts(repairs, restarts, down []string) {
	all := slices.Concat(repairs, restarts)
	if len(all) == 0 {
		return
	}
	verb := "will"
	if slices.ContainsFunc(c.sets, func(set *appsv1.StatefulSet) bool { return digest(set) == "" && c.Live.Sets[set.Name] != nil }) {
		verb = "may" // It depends on a value that the preview does not know.
	}
	plan := fmt.Sprintf("%s %s restart, at most %d down at a time, in this order: %s.", count(len(all), "node"), verb, c.spec.MaxUnavailable, rollout.List(all))
	if len(repairs) > 0 {
		plan += " Already down, and so first: " + rollout.List(repairs) + "."
	}
	c.Plan = append(c.Plan, plan)
	if len(restarts) > 0 && len(down) >= c.spec.MaxUnavailable && !c.spec.IgnoreUnhealthy {
		c.Warnings = append(c.Warnings, fmt.Sprintf("Nodes that are down use up maxUnavailable: %s. No Ready node restarts until they are back, "+
			"unless rollout.ignoreUnhealthy is set.", rollout.List(down)))
	}
}

// willBeStale says whether a node's pod will differ from its StatefulSet's template after the update.
// The server fills in defaults, so templates are compared by the digest of what was submitted.
func (c *check) willBeStale(member rollout.Member, revisions map[string]*appsv1.ControllerRevision) bool {
	live := c.Live.Sets[member.Set.Name]
	if live == nil {
		return true // A pod that is being taken over.
	}
	if !c.templateChanges(member.Set) {
		return member.Revision() != live.Status.UpdateRevision
	}
	// The controller copies a StatefulSet's annotations to each revision that it makes.
	revision := revisions[member.Revision()]
	return revision == nil || digest(member.Set) == "" || revision.Annotations[render.DigestAnnotation] != digest(member.Set)
}

// olderRevisions reads the revisions only when an edit meets an unfinished rollout: it may be a revert,
// which the nodes that were never restarted already match.
func (c *check) olderRevisions(ctx context.Context) (map[string]*appsv1.ControllerRevision, error) {
	needed := slices.ContainsFunc(c.members, func(member rollout.Member) bool {
		live := c.Live.Sets[member.Set.Name]
		return member.Present() && live != nil && c.templateChanges(member.Set) && member.Revision() != live.Status.UpdateRevision
	})
	if !needed {
		return nil, nil
	}
	revisions, err := c.Client.Revisions(ctx, c.Live.Namespace, c.Live.Name)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return revisions, err
}

func (c *check) templateChanges(set *appsv1.StatefulSet) bool {
	live := c.Live.Sets[set.Name]
	return live == nil || digest(set) == "" || digest(set) != digest(live)
}

func digest(set *appsv1.StatefulSet) string { return set.Annotations[render.DigestAnnotation] }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
