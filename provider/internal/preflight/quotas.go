package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/quota"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// checkQuotas plays the whole update against the namespace's quotas. A dry run tells of one pod only, and of that beside its old self.
func (c *check) checkQuotas(ctx context.Context) error {
	var changes []quota.Change
	afterwards := c.plan.Afterwards()
	for _, name := range slices.Sorted(maps.Keys(c.Live.Pods)) {
		if afterwards.Pods[name] == nil {
			changes = append(changes, quota.Change{Node: name, Old: c.Live.Pods[name]})
		}
	}
	starting := c.plan.Where(func(n *plan.Node) bool { return !n.Present() && !n.Leaving })
	restarting := slices.DeleteFunc(slices.Clone(c.plan.Queue), func(n *plan.Node) bool { return n.Leaving })
	if !c.spec.Guarded() {
		restarting = c.plan.Where(func(n *plan.Node) bool { return n.Present() && n.Stale() })
	}
	exceeds, grows := false, false
	for _, n := range slices.Concat(starting, restarting) {
		change := n.QuotaChange(c.trials[n.Set.Name].Excess)
		changes, exceeds, grows = append(changes, change), exceeds || change.Excess != nil, grows || change.Grows()
	}
	// New nodes that cannot start cost no running one, so the dry run's word is enough for them.
	atStake := grows && len(restarting) > 0
	if !exceeds && !atStake {
		return nil
	}
	var shortage *quota.Shortage
	// A quota's status follows its update by a moment.
	mayChange := c.dependsOn("ResourceQuota")
	err := c.patiently(ctx, func() (bool, error) {
		quotas, err := c.Cluster.Quotas(ctx, c.Live.Namespace)
		if err != nil {
			quotas = quota.Named(changes)
		}
		shortage = quota.FirstShortage(quotas, changes)
		return shortage == nil || !mayChange, err
	})
	switch {
	case shortage == nil:
	case len(restarting) == 0:
		c.Warnings = append(c.Warnings, shortage.Error()+". The node starts once there is room.")
	case c.spec.Guarded() && slices.ContainsFunc(restarting, (*plan.Node).Ready):
		c.refuseUnless(mayChange, fmt.Sprintf("template: %s.", shortage), report.QuotaAdvice)
		return nil
	default:
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s. %s", shortage, report.QuotaAdvice))
	}
	if cluster.LacksRight(err) && !atStake {
		return nil
	}
	return err
}
