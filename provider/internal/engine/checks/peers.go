package checks

import (
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/peers"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// announce tells the stack's other networks of this one's work, and learns of theirs.
func (c *check) announce(changes []quota.Change) {
	if c.Peers == nil || len(changes) == 0 && !c.plan.MayMove() {
		return
	}
	c.Work = &peers.Work{Network: c.Live.Name, Namespace: c.Live.Namespace, Nodes: c.plan.Wanted(), Quota: changes}
	for _, change := range changes {
		if change.Next == nil {
			c.Work.Leaving = append(c.Work.Leaving, change.Old)
		}
	}
	for _, n := range c.plan.Nodes {
		for _, name := range n.NextClaims() {
			if claim := c.Live.Claims[name]; claim != nil && !slices.Contains(n.ClaimsToReplace, claim) {
				c.Work.Claims = append(c.Work.Claims, claim)
			}
		}
	}
	c.others = c.Peers.Announce(c.Work)
}

// othersRestart says whether another network has a running node that this one's new pods could leave with no room.
func (c *check) othersRestart() bool {
	return slices.ContainsFunc(c.others, func(other peers.Work) bool {
		return slices.ContainsFunc(other.Nodes, func(node placement.Node) bool { return node.Action == placement.Restart })
	})
}

// checkPeers refuses an update that fits alone, and not together with those of the stack's other networks.
func (c *check) checkPeers(hosts network.Hosts, live network.Snapshot, nodes []placement.Node) finding.List {
	if len(c.others) == 0 {
		return nil
	}
	cluster, nodes := c.plan.Scene(hosts, live, nodes)
	harmed := slices.DeleteFunc(peers.Harmed(c.others, cluster, nodes), func(outcome placement.Outcome) bool { return !outcome.Displaced || c.plan.Provisions(outcome.Cause) })
	slices.SortStableFunc(harmed, func(a, b placement.Outcome) int { return int(b.Verdict - a.Verdict) })
	found := warnOf(finding.StrandedTogether, harmed)
	if found != nil {
		if found[0].Names, found[0].Uncertain = peers.Names(c.others), !plan.Strands(harmed[0]); !found[0].Uncertain && c.refusesStranding() {
			found[0].Severity = finding.Refusal
		}
	}
	return found
}
