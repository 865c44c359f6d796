package checks

import (
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

func (c *check) shrinks() []network.Shrink {
	return slices.DeleteFunc(c.Live.Shrinks(c.Sets, c.Kept), func(shrink network.Shrink) bool { return slices.Contains(c.Strays, shrink.Name) })
}

// isAdded says whether the edit brings a node that the cluster does not ask for yet.
func (c *check) isAdded(n *plan.Node) bool {
	live := c.Live.Sets[n.Set.Name]
	return !n.Leaving() && n.Pod == nil && (live == nil || n.Ordinal >= int(*live.Spec.Replicas))
}

// noteWhatRemains fills in Withheld and Remaining.
func (c *check) noteWhatRemains() {
	_, withheld := c.plan.Withheld()
	c.Withheld, c.Remaining = map[string]int{}, c.plan.Afterwards().Pods
	for _, n := range c.plan.Where(changes) {
		delete(c.Remaining, n.Name)
	}
	if !c.Spec.Guarded() && !c.Kept {
		for _, pod := range c.plan.Others.Abandoned {
			delete(c.Remaining, pod.Name)
		}
	}
	for _, n := range withheld {
		c.Withheld[n.Set.Name]++
	}
}

// checkDepartures refuses to remove a node whose step cannot run.
func (c *check) checkDepartures() (found finding.List) {
	// Only an update without rollout.ignoreUnhealthy that gets as far as the journal lets the setting cover a lost node again.
	lifts := slices.ContainsFunc(c.Live.Journal.Stops, func(stop network.Stop) bool { return stop.Lost }) && !c.Spec.IgnoreUnhealthy
	for _, n := range c.plan.Departures {
		if c.plan.LacksRelease(n) && !n.Outdated() && !n.Awaited && !lifts {
			found = append(found, refusal(finding.BeforeRemoveCannotRun, facts{Node: n.Name, Symptom: n.Trouble.Symptom})...)
		}
	}

	for _, stop := range c.Live.Journal.Stops {
		if stop.Released && slices.ContainsFunc(c.plan.Nodes, func(n *plan.Node) bool { return n.Name == stop.Node && !n.Leaving() }) {
			found = append(found, warning(finding.BackAfterBeforeRemove, facts{Node: stop.Node})...)
		}
	}
	return found
}
