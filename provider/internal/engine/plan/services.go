package plan

import (
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// This file decides when the edit of a client Service is written, and foresees what becomes of each.

// mayMove says whether a Service's edit is due: the program's route has a node that will stay up, or is all that is left.
func (p *Plan) mayMove(c network.Client) bool {
	steady := 0
	for _, n := range p.nodesFor(c) {
		if n.Health == Up && c.Wanted.Takes(n.Pod) && p.willTake(c.Wanted, n) {
			if steady++; steady > 1 || p.keepsItsPod(n) {
				return true
			}
		}
	}
	s := p.serve(c)
	if len(p.due) > 0 {
		s.count(p.due[0], -1)
	}
	return s.now == 0 && s.wanted > 0
}

func (p *Plan) moveServices() Step {
	var due []drift.Ref
	for _, c := range p.Clients {
		if c.Moves() && !p.Reverting() && p.mayMove(c) {
			due = append(due, drift.Ref{Kind: "Service", Name: c.Name})
		}
	}
	if len(due) == 0 {
		return nil
	}
	return Apply{Objects: due}
}

// settleServices comes once no node is left to wait for. A Service that a later update can give a node keeps its route until then.
func (p *Plan) settleServices() Step {
	var apply Apply
	for _, c := range p.Clients {
		if !c.Moves() || p.Reverting() {
			continue
		}
		if apply.Objects = append(apply.Objects, drift.Ref{Kind: "Service", Name: c.Name}); p.waitsForALaterUpdate(c) {
			apply.Kept = append(apply.Kept, c.Name)
		}
	}
	if len(apply.Objects) == 0 {
		return nil
	}
	return apply
}

func (p *Plan) waitsForALaterUpdate(c network.Client) bool {
	return slices.ContainsFunc(p.nodesFor(c), func(n *Node) bool { return p.willTake(c.Now, n) }) && p.selectsSome(c)
}

// selectsSome says whether the program's route leads to a node once every restart is over, whichever update that takes.
func (p *Plan) selectsSome(c network.Client) bool {
	return slices.ContainsFunc(p.nodesFor(c), func(n *Node) bool { return !n.Leaving() && c.Wanted.TakesNext(n.Member, p.nextTemplate(n)) })
}

// Fate is what becomes of a client Service if nothing interferes.
type Fate struct {
	network.Client
	// Ready counts its Ready nodes now, and Gap is the first node whose stop leaves it none.
	Ready int
	Gap   *Node
	// SelectsNone means that the program gives it no node, other than by scaling an instance to 0.
	SelectsNone bool
	// Waits means that its edit waits for a node, and Kept that this update gives it none.
	Waits, Kept bool
	// EndsEmpty means that it selects some node, and yet has none that is Ready when this update is over.
	EndsEmpty bool
}

// Fates plays the update for each client Service. hostless names the nodes that start only at its end, and rebalance moves the others.
func (p *Plan) Fates(hostless []string, moving ...*Node) (fates []Fate) {
	if len(p.Clients) == 0 {
		return nil
	}
	turns := append(p.turnsForClients(hostless), moving...)
	for _, c := range p.Clients {
		s, only := p.serve(c), c.Wanted.Node()
		if only != c.Now.Node() {
			only = ""
		}
		fate := Fate{Client: c, Ready: s.now, Waits: c.Moves() && !p.mayMove(c), SelectsNone: !p.selectsSome(c) && (c.Moves() || !p.isScaledAway(c))}
		for _, n := range turns {
			if only != "" && only != n.Name {
				continue
			}
			if fate.Gap == nil && s.hangsOn(n) {
				fate.Gap = n
			}
			s.play(p, n)
		}
		fate.Kept = fate.Waits && s.wanted == 0 && p.waitsForALaterUpdate(c)
		fate.EndsEmpty = s.now+s.wanted == 0 && p.selectsSome(c) && slices.ContainsFunc(p.nodesFor(c), (*Node).Held)
		fates = append(fates, fate)
	}
	return fates
}

func (p *Plan) isScaledAway(c network.Client) bool {
	return slices.ContainsFunc(p.Spec.Sets, func(wanted network.Set) bool {
		set := p.Live.Sets[wanted.Name]
		return wanted.Replicas == 0 && set != nil && c.Wanted.TakesNext(network.Member{}, &set.Spec.Template)
	})
}

// turnsForClients lists the nodes in the order in which they come up or stop.
func (p *Plan) turnsForClients(hostless []string) (turns []*Node) {
	services := p.shared()
	take := func(n *Node) {
		for _, s := range services {
			s.play(p, n)
		}
		turns = append(turns, n)
	}
	for _, n := range p.Where(func(n *Node) bool { return n.isOnItsWay() && !slices.Contains(hostless, n.Name) }) {
		take(n)
	}
	queue := slices.DeleteFunc(slices.Clone(p.Queue), func(n *Node) bool { return n.Health == Down || n.InPlace })
	for _, n := range p.Departures {
		for next := p.successor(services, n, queue); next != nil; next = p.successor(services, n, queue) {
			take(next)
			queue = slices.DeleteFunc(queue, func(other *Node) bool { return other == next })
		}
		take(n)
	}
	return slices.Concat(turns, queue, p.Where(func(n *Node) bool { return n.isOnItsWay() && slices.Contains(hostless, n.Name) }))
}
