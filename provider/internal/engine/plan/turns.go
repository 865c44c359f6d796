package plan

import (
	"slices"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/budget"
)

// longDown is how long an outdated node that went down during the rollout is left alone. A restart often makes
// the peers unready for a moment, and replacing them then would take the whole network down.
const longDown = 30 * time.Second

// takeTurns puts the nodes in order, and picks those whose turn it is.
func (p *Plan) takeTurns() {
	quiet, suspects := p.quiet(), p.Where(p.isSuspect)
	var repairs, later, healthy []*Node
	for _, n := range p.Nodes {
		switch {
		case !n.replaceable() && n.Phase != Moving && (!n.Outdated() || p.undeleted(n) == nil):
		case n.Health != Down:
			healthy = append(healthy, n)
		case p.mayRepair(n, quiet, suspects) && (p.mayReplaceDisk(n, repairs) || n.mayRepairWithItsDisk()):
			n.givesUpClaims = p.mayReplaceDisk(n, repairs)
			repairs = append(repairs, n)
		default:
			later = append(later, n)
		}
	}
	// A disk that could go at any time must not wait while another is replaced.
	healthy = first(first(p.successorsFirst(p.newestFirst(p.byZone(lowestFirst(healthy)))), (*Node).isInDoubt), func(n *Node) bool { return n.losingDisk })
	p.Queue = slices.Concat(repairs, later, healthy)
	free := p.lineUpDepartures(quiet)

	// Repairs cost nothing, and go together: nodes that need a quorum recover only with their peers.
	switch p.due = repairs; {
	case free != nil:
		p.due = []*Node{free}
	case len(repairs) > 0 || len(p.PendingAfterRemoves) > 0:
	case len(p.Departures) > 0:
		// A node in doubt would hold them all up, so it gets its new pod first. A node that waits for room is in no budget.
		mayRestart := quiet || !slices.ContainsFunc(p.stayers, (*Node).Spared)
		if p.due = p.choose(p.mayDepart()); p.due == nil && mayRestart && slices.ContainsFunc(healthy, (*Node).isInDoubt) {
			p.due = p.choose(healthy)
		} else if p.due != nil && !p.due[0].released {
			if next := p.successor(p.services, p.due[0], healthy); next != nil {
				p.due = p.choose([]*Node{next})
			}
		}
	case !slices.ContainsFunc(p.stayers, (*Node).Spared):
		p.due = p.choose(healthy)
	}
	p.findBlockers(quiet)
}

// first moves some nodes to the front.
func first(nodes []*Node, matches func(*Node) bool) []*Node {
	if !slices.ContainsFunc(nodes, matches) {
		return nodes
	}
	others := slices.DeleteFunc(slices.Clone(nodes), matches)
	return append(slices.DeleteFunc(nodes, func(n *Node) bool { return !matches(n) }), others...)
}

// isInDoubt is true of a Ready node that the network cannot count on, and that so costs least to stop.
func (n *Node) isInDoubt() bool { return n.isUnproven() || n.Unhealthy != nil && !n.Excused() }

// choose picks the Ready node to stop next, or none. Within the first place of rollout.order, that is the first that is not
// known to lead. Whether it does is asked before it stops.
func (p *Plan) choose(ready []*Node) []*Node {
	if len(ready) == 0 {
		return nil
	}
	// One that was asked to go may be going already, if only the answer was lost. No other may take its share of the budget.
	at := slices.IndexFunc(ready, func(n *Node) bool {
		return n.hasPod(n.asked) || n.released || n.hasPod(p.handOver.pod) || n.isResizing() || n.losingDisk && p.mayReplaceDisk(n, nil)
	})
	for _, isFirst := range []func(*Node) bool{(*Node).Counts, (*Node).isUnproven} {
		if at < 0 {
			at = slices.IndexFunc(ready, func(n *Node) bool { return n.isInDoubt() && isFirst(n) })
		}
	}
	if at < 0 {
		at = slices.IndexFunc(ready, func(n *Node) bool { return n.Name == p.preferred })
	}
	if at < 0 {
		at = max(0, slices.IndexFunc(ready, func(n *Node) bool {
			return n.place == ready[0].place && !p.answers.leads[n.Name] && (n == ready[0] || p.mayGoFirst(n, ready))
		}))
	}
	n := ready[at]
	others := p.Where(func(other *Node) bool { return other != n && other.Counts() })
	if p.flees(n) {
		others = nil
	} else if len(p.awaitedByClients(n)) > 0 {
		return nil
	}
	if n.Health != Up && n.Unhealthy == nil && !n.isUnproven() || len(p.obstaclesAmong(others)) > 0 || !p.budget().AllowsZone(p.Zone(n), p.shares(others)) {
		return nil
	}
	if n.givesUpClaims = p.mayReplaceDisk(n, nil); !n.givesUpClaims {
		return nil
	}
	return []*Node{n}
}

// quiet says that no node is on its way up, so that waiting would change nothing.
func (p *Plan) quiet() bool { return !slices.ContainsFunc(p.Nodes, (*Node).inFlight) }

func (p *Plan) mayRepair(n *Node, quiet bool, suspects []*Node) bool {
	switch {
	case n.stop != nil && n.stop.Repair && n.stop.Edit == p.edit && n.hasPod(n.stop.Pod):
		return true // It was to go together with others, which may have gone.
	case n.stop != nil && n.stop.Edit == p.edit && n.HasOtherTemplate() && !n.hasPod(n.stop.Pod):
		return true // It has had its turn, and came back before its partition moved.
	case p.GoesBack(n) && (p.Reverting() || n.isUnproven()):
		return true
	case n.isBackOnOldDisk():
		return p.lasted(n.troubleSince, catchUp)
	case slices.ContainsFunc(suspects, n.lostPodAfter):
		return false // It has come back as it was, and must not pay for that with a template in doubt.
	case n.Trouble.Kind == Starting && slices.ContainsFunc(suspects, n.mayBeMissing):
		return false // Nothing is known to be wrong with it, and it may only be missing the suspect.
	}
	return n.FoundDown() || quiet && p.lasted(n.downSince, longDown)
}

// isSuspect says whether a node was restarted for the present templates and has not come up.
func (p *Plan) isSuspect(n *Node) bool { return n.Taken() && n.stop.Edit == p.edit && n.inFlight() }

// mayBeMissing says whether a node may be down for want of a suspect. It is not if both were down before the suspect was repaired.
// They would have gone together, had this one not been held back, and the suspect may be waiting for it.
func (n *Node) mayBeMissing(suspect *Node) bool {
	return !suspect.stop.Repair || suspect.stop.Wiped || !suspect.Present() || readyAt(n.Pod).After(suspect.Pod.CreationTimestamp.Time)
}

// lostPodAfter says whether the node's pod is newer than that of a suspect which was Ready when it stopped.
func (n *Node) lostPodAfter(suspect *Node) bool {
	return n.Present() && n.stop == nil && !suspect.stop.Repair && suspect.Present() && suspect.Pod.CreationTimestamp.Before(&n.Pod.CreationTimestamp)
}

// obstaclesAmong returns those of the nodes that are not up which keep a Ready one from being stopped. Either they use up the budget, or
// their new template is in doubt until they are up: they are on trial, or were down before they got it.
func (p *Plan) obstaclesAmong(down []*Node) []*Node {
	if !p.budget().HasRoom(p.shares(down)) {
		return append(down, p.foreignDownPods...)
	}
	return slices.DeleteFunc(slices.Clone(down), func(n *Node) bool {
		return !n.OnTrial && (n.history == proven || !n.inFlight() || n.New() && n.stop == nil)
	})
}

func (p *Plan) budget() budget.Budget {
	return budget.Budget{MaxUnavailable: p.Spec.MaxUnavailable, ByZone: p.Spec.ByZone}
}

// shares is some nodes as the budget sees them, along with the foreign pods that are down.
func (p *Plan) shares(nodes []*Node) (shares []budget.Node) {
	for _, n := range slices.Concat(nodes, p.foreignDownPods) {
		share := n.share()
		share.Zone = p.Zone(n)
		shares = append(shares, share)
	}
	return shares
}

// findBlockers starts the timeouts of the nodes that the rollout waits for. A node that is down for reasons of its
// own is one only while it holds up a restart. Those in trouble come first, since the others may only be waiting for them.
func (p *Plan) findBlockers(quiet bool) {
	heldUp := quiet && len(p.due) == 0 && (len(p.PendingAfterRemoves) > 0 || slices.ContainsFunc(p.Nodes, (*Node).Unfinished))
	// A node that turns out to lead gives its turn to another, which may be held up again.
	undecided := quiet && len(p.due) > 0 && p.mayLead(p.due[0])
	for _, n := range slices.Concat(p.Nodes, p.foreignDownPods) {
		if !n.inFlight() && (!heldUp || !n.Counts() && !p.LacksRelease(n)) {
			if !undecided || !n.Counts() {
				n.awaitedSince = time.Time{}
			}
			continue
		}
		if n.awaitedSince.IsZero() {
			n.awaitedSince = p.Now
		}
		p.blockers = append(p.blockers, n)
	}
	slices.SortStableFunc(p.blockers, func(a, b *Node) int { return b.urgency() - a.urgency() })
}

func (n *Node) urgency() int {
	switch {
	case n.Health != Down:
		return 0
	case n.Trouble.Kind != Starting:
		return 3
	case n.Trouble.Container == nil || n.Trouble.Container.State.Running == nil:
		return 2
	}
	return 1
}

// Holders returns the obstacles to the Ready nodes of the queue that the update can only wait for: they are down, get
// no new pod, and are not about to get their first.
func (p *Plan) Holders() []*Node {
	if !slices.ContainsFunc(slices.Concat(p.Departures, p.Queue), func(n *Node) bool { return n.Health != Down }) {
		return nil
	}
	stays := func(n *Node) bool {
		return n.Health == Down && n.Counts() && !n.replaceable() && (n.Pod != nil || !n.New()) && !n.Dismissed() && (!n.departs() || n.behindARunningNode())
	}
	holders := p.obstaclesAmong(p.Where(stays))
	for _, n := range slices.Concat(p.Departures, p.Queue) {
		holders = append(holders, slices.DeleteFunc(p.awaitedByClients(n), func(other *Node) bool { return !stays(other) || slices.Contains(holders, other) })...)
	}
	return holders
}
