package plan

import "github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"

// applyHolds applies rollout.paused, only and stopAfterSeconds to a node.
func (p *Plan) applyHolds(n *Node) {
	turn := network.Turn{Held: p.Spec.Canary, Place: len(p.Spec.Sets) + 1}
	if at, wanted := p.setAt[n.Set.Name]; wanted {
		turn = p.Spec.Sets[at].Turn
		turn.Place = max(turn.Place, p.Spec.Sets[at].Rank)
	}
	n.place = turn.Place
	// Time that has run out must not leave a node half removed, or halfway to a new disk or a new size.
	halfway := n.released || n.replacingDisk() && n.Health == Down && (len(n.ClaimsToReplace) > 0 || n.Host() == "") || n.isResizing()
	if p.Command != nil {
		turn.Held = p.isLeftOut(n)
	}
	if p.Spec.Paused || turn.Held || p.overtime && !halfway || p.isLeftAlone(n) {
		n.hold()
	}
}

// Withheld returns the nodes that would restart and those that would leave, if they were not Held.
func (p *Plan) Withheld() (restarts, departures []*Node) {
	// A StatefulSet whose controller lags may have a template that its status does not show. A node with no pod still has its old disk.
	stale := func(n *Node) bool {
		return n.Present() && (n.NeedsNewPod() || controllerLags(n.Set)) || p.undeleted(n) != nil || p.comesBackAsItWas(n)
	}
	return p.Where(func(n *Node) bool { return n.Held() && !n.Leaving() && stale(n) }),
		p.Where(func(n *Node) bool { return n.Held() && n.Leaving() && !n.Dismissed() })
}

// Overtime says whether rollout.stopAfterSeconds is over.
func (p *Plan) Overtime() bool { return p.overtime }

// AwaitsNetworks says whether it is only a network that this one depends on that holds it back. A revert goes on regardless.
func (p *Plan) AwaitsNetworks() bool {
	return len(p.WaitsFor) > 0 && p.Spec.Guarded() && !p.policy.Paused && !p.Reverting()
}
