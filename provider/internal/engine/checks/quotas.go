package checks

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
)

// checkQuotas plays the whole update against the namespace's quotas. A dry run tells of one pod only, and of that beside its old self.
func (c *check) checkQuotas(ctx context.Context) (found finding.List, err error) {
	var changes []quota.Change
	afterwards := c.plan.Afterwards()
	for _, name := range slices.Sorted(maps.Keys(c.Live.Pods)) {
		if afterwards.Pods[name] == nil {
			changes = append(changes, quota.Change{Node: name, Old: c.Live.Pods[name]})
		}
	}
	starting := c.plan.Where(func(n *plan.Node) bool { return !n.Present() && !n.Leaving() })
	restarting := slices.DeleteFunc(slices.Clone(c.plan.Queue), func(n *plan.Node) bool { return n.Leaving() || !n.Present() })
	if !c.pacesStops() {
		restarting = c.plan.Where(func(n *plan.Node) bool { return n.Present() && n.Stale() })
	}
	exceeds, grows := false, false
	for _, n := range slices.Concat(starting, restarting) {
		change := n.QuotaChange(c.trials[n.Set.Name].Excess)
		changes, exceeds, grows = append(changes, change), exceeds || change.Excess != nil, grows || change.Grows()
	}
	c.announce(changes)
	for _, other := range c.others {
		if other.Namespace == c.Live.Namespace {
			changes = slices.Concat(other.Quota, changes)
		}
	}
	// New nodes that cannot start cost no running one, so the dry run's word is enough for them.
	atStake := grows && (len(restarting) > 0 || c.othersRestart())
	if !exceeds && !atStake {
		return found, nil
	}
	var shortage *quota.Shortage
	// A quota's status follows its update by a moment.
	mayChange := c.dependsOn("ResourceQuota")
	err = c.patiently(ctx, func() (bool, error) {
		quotas, err := c.Cluster.Quotas(ctx, c.Live.Namespace)
		if err != nil {
			quotas = quota.Named(changes)
		}
		shortage = quota.FirstShortage(quotas, changes)
		return err != nil || shortage == nil || !mayChange, err
	})
	switch {
	case shortage == nil:
	case len(restarting) == 0:
		found = warning(finding.NewNodeLacksQuota, facts{Cause: shortage})
	case c.pacesStops() && slices.ContainsFunc(restarting, (*plan.Node).Ready):
		return c.refusalUnless(mayChange, finding.QuotaExceeded, facts{Path: "template", Cause: shortage}), nil
	default:
		found = warning(finding.QuotaExceeded, facts{Cause: shortage})
	}
	if cluster.LacksRight(err) && !atStake {
		return found, nil
	}
	return found, err
}

// checkClaimQuotas does the same for claims, so that none grows and no disk is given up unless all can follow.
func (c *check) checkClaimQuotas(ctx context.Context) (found finding.List, err error) {
	changes, atStake := c.claimChanges()
	if !atStake || c.Findings.Refuses() {
		return found, nil
	}
	var shortage error
	mayChange := c.dependsOn("ResourceQuota")
	err = c.patiently(ctx, func() (bool, error) {
		quotas, err := c.Cluster.Quotas(ctx, c.Live.Namespace)
		if err == nil && slices.ContainsFunc(quotas, quota.GoesByClass) {
			err = c.fillInClasses(ctx, changes)
		}
		shortage = quota.FirstClaimShortage(quotas, changes)
		return err != nil || shortage == nil || !mayChange, err
	})
	if shortage != nil {
		return c.refusalUnless(mayChange, finding.QuotaExceeded, facts{Path: "storage", Cause: shortage}), nil
	}
	return found, err
}

// claimChanges are in the order of the update. Nothing is at stake if they are all new nodes', or if a dry run has told all.
func (c *check) claimChanges() (changes []quota.ClaimChange, atStake bool) {
	var replacements []quota.ClaimChange
	sizes := make(map[string]map[string]resource.Quantity, len(c.Spec.Sets))
	for _, set := range c.Spec.Sets {
		sizes[set.Name] = set.Sizes
	}
	for _, made := range c.claimsToMake() {
		made.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: sizes[made.set][made.volume]}
		if change := (quota.ClaimChange{Old: c.Live.Claims[made.Name], Next: made.PersistentVolumeClaim}); change.Old != nil {
			replacements = append(replacements, change)
		} else {
			changes = append(changes, change)
		}
		atStake = atStake || made.forRunningNode
	}
	for _, growth := range c.plan.Growths {
		grown := *growth.Claim
		grown.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: growth.Size}
		changes = append(changes, quota.ClaimChange{Old: growth.Claim, Next: &grown})
	}
	return append(changes, replacements...), atStake || len(c.plan.Growths) > 0 && len(changes) > 1
}

func (c *check) fillInClasses(ctx context.Context, changes []quota.ClaimChange) error {
	classes, err := c.Cluster.Classes(ctx)
	for _, change := range changes {
		if class := classOf(change.Next.Spec.StorageClassName, classes); class != nil {
			change.Next.Spec.StorageClassName = &class.Name
		}
	}
	return err
}
