package checks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// checkSteps says which lifecycle steps will run, and refuses an update that lacks the right to.
func (c *check) checkSteps(ctx context.Context) error {
	steps := c.plan.StepsToRun(c.moving)
	c.Plan = append(c.Plan, report.Steps(c.plan, steps)...)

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
			c.Refusals = append(c.Refusals, report.NoStepRight(needs[subresource], err))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// orderByZone gives the plan the hosts. Without the right to read them, rollout.byZone cannot be kept.
func (c *check) orderByZone(ctx context.Context) error {
	if !c.Spec.ByZone || !slices.ContainsFunc(slices.Concat(c.plan.Departures, c.plan.Queue), (*plan.Node).Ready) {
		return nil
	}
	hosts, err := c.Cluster.ReadHosts(ctx)
	if apierrors.IsForbidden(err) {
		c.Refusals = append(c.Refusals, fmt.Sprintf("rollout.byZone: the hosts' zones cannot be read: %v. Allow the account to list and watch Nodes, PersistentVolumes, Namespaces, StorageClasses and pods in the whole cluster, or unset rollout.byZone.", err))
		return nil
	} else if err != nil {
		return c.unchecked("Which zone each node is in", err)
	}
	c.plan = c.plan.On(hosts)
	for _, n := range c.plan.Queue {
		if n.Ready() && c.plan.Zone(n) == "" {
			c.Warnings = append(c.Warnings, fmt.Sprintf("rollout.byZone: host %s has no label %s. Nodes on such hosts stop one at a time.", n.Host(), corev1.LabelTopologyZone))
			break
		}
	}
	return nil
}
