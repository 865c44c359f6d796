package checks

import (
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
)

// checkSteps says which lifecycle steps will run, and refuses an update that lacks the right to.
func (c *check) checkSteps(ctx context.Context) (found finding.List, err error) {
	steps := c.plan.StepsToRun(c.moving)
	found = Steps(c.plan, steps)

	// needs has the first kind of step that needs each subresource of pods.
	needs := map[string]lifecycle.Kind{}
	for _, pending := range c.plan.PendingAfterRemoves {
		needs[pending.Step.Subresource()] = lifecycle.AfterRemove
	}
	for _, kind := range slices.Backward(lifecycle.Kinds) {
		for _, n := range steps[kind] {
			needs[n.Steps[kind].Subresource()] = kind
		}
	}
	for _, subresource := range slices.Sorted(maps.Keys(needs)) {
		if err := c.Cluster.MayRun(ctx, c.Live.Namespace, subresource); errors.Is(err, cluster.ErrNoRight) {
			found = append(found, refusal(finding.StepForbidden, facts{Path: "lifecycle." + string(needs[subresource]), Cause: err})...)
		} else if err != nil {
			return found, err
		}
	}
	return found, nil
}

// orderByZone gives the plan the hosts. Without the right to read them, rollout.byZone cannot be kept.
func (c *check) orderByZone(ctx context.Context) (found finding.List, err error) {
	if !c.Spec.ByZone || !slices.ContainsFunc(slices.Concat(c.plan.Departures, c.plan.Queue), (*plan.Node).Ready) {
		return found, nil
	}
	hosts, err := c.readHosts(ctx)
	if apierrors.IsForbidden(err) {
		return refusal(finding.ZonesUnreadable, facts{Path: "rollout.byZone", Cause: err}), nil
	} else if err != nil {
		return found, err
	}
	c.plan = c.plan.On(hosts)
	for _, n := range c.plan.Queue {
		if n.Ready() && c.plan.Zone(n) == "" {
			return warning(finding.HostWithoutZone, facts{Path: "rollout.byZone", Host: n.Host()}), nil
		}
	}
	return found, nil
}
