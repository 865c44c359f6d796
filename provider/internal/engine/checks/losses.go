package checks

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/survival"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// checkLosses warns of each host and zone that the network could lose with a majority left, and cannot once it is updated.
func (c *check) checkLosses(ctx context.Context) (finding.List, error) {
	if c.Spec.PlacementCheck == policy.NoCheck || c.Findings.Refuses() || c.unknownThatDecides() != nil {
		return nil, nil
	}
	before := plan.AsItStands(c.Live, nil, c.plan.Now).Nodes
	if !slices.ContainsFunc(before, func(n *plan.Node) bool { return n.Host() != "" }) || c.hosts == nil && len(before) == c.nodeCount() {
		return nil, nil
	}
	hosts, err := c.readHosts(ctx)
	if apierrors.IsForbidden(err) {
		return nil, nil // No node is at stake, so the right stays optional.
	} else if err != nil {
		return nil, err
	}
	wanted := c.plan.Wanted()
	after, landings := placement.BestHosts(c.plan.Scene(hosts, c.plan.Afterwards(), wanted))[:len(wanted)], map[string]string{}
	for i, node := range wanted {
		landings[node.Pod.Name] = after[i]
	}
	// Where a node that has no host now gets one, that is not the edit's doing.
	var homes []string
	for _, n := range before {
		homes = append(homes, cmp.Or(n.Host(), landings[n.Name]))
	}
	was := survival.Fatal(hosts.Hosts, homes)
	fatal := slices.DeleteFunc(survival.Fatal(hosts.Hosts, after), func(place string) bool { return slices.Contains(was, place) })
	return ifAny(finding.Warning, finding.NewlyFatal, facts{Names: fatal, Count: len(after)}), nil
}
