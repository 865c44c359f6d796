package checks

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// This file forecasts the orders that the rollout may take other than the Queue's.

// findOrder puts the Queue in the order that the rollout would find: one that strands no node, or where that is no refusal, does so last.
func (c *check) findOrder(hosts network.Hosts, live network.Snapshot, nodes []placement.Node) (found bool) {
	order, placed := placement.NewOrders(c.plan.Scene(hosts, live, nodes)).Find("")
	if found = c.pacesStops() && placed > 0 && (placed == len(order) || c.Spec.PlacementCheck != policy.Refuse); found {
		c.plan.Reorder(order)
	}
	return found
}

// fitsInAnotherOrder says whether it is only rollout.order that strands a node.
func (c *check) fitsInAnotherOrder(hosts network.Hosts, live network.Snapshot, nodes []placement.Node) bool {
	nodes, ordered := slices.Clone(nodes), false
	for i := range nodes {
		ordered, nodes[i].Place = ordered || nodes[i].Place > 0, 0
	}
	if !ordered || !c.Spec.Guarded() {
		return false
	}
	order, placed := placement.NewOrders(c.plan.Scene(hosts, live, nodes)).Find("")
	return placed > 0 && placed == len(order) && !slices.ContainsFunc(c.plan.Forecast(hosts, live, inOrder(nodes, order)), plan.Strands)
}

func inOrder(nodes []placement.Node, order []string) []placement.Node {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		nodes[i].Turn = slices.Index(order, nodes[i].Pod.Name)
	}
	return nodes
}

// checkLeaders plays the update once for each node that may turn out to lead, and so go last.
func (c *check) checkLeaders(hosts network.Hosts, live network.Snapshot, nodes []placement.Node, outcomes []placement.Outcome) (found finding.List) {
	leaders := where(c.plan.Queue, func(n *plan.Node) bool { return n.Action() == placement.Restart && n.Steps[lifecycle.IsLeader] != nil })
	if len(leaders) == 0 || c.allStayApart(outcomes) {
		return nil
	}
	orders := placement.NewOrders(c.plan.Scene(hosts, live, nodes))
	for _, leader := range leaders {
		switch order, placed := orders.Find(leader.Name); {
		case placed == len(order):
		case found != nil:
			found[0].Names = append(found[0].Names, leader.Name)
		default:
			doubtful := slices.DeleteFunc(c.plan.Forecast(hosts, live, inOrder(nodes, order)), func(outcome placement.Outcome) bool {
				return outcome.Verdict == placement.Placed || !outcome.Displaced || c.plan.Provisions(outcome.Cause)
			})
			if found = warnOf(finding.StrandedByLeader, doubtful); found != nil {
				found[0].Names = []string{leader.Name}
			}
		}
	}
	return found
}

// allStayApart says whether each node keeps a host of its own, which it then does in any order.
func (c *check) allStayApart(outcomes []placement.Outcome) bool {
	taken := sets.New[string]()
	for i, outcome := range outcomes {
		if outcome.Host != c.plan.Nodes[i].Host() || taken.Has(outcome.Host) {
			return false
		}
		taken.Insert(outcome.Host)
	}
	return true
}
