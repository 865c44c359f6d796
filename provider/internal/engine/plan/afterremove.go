package plan

import (
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// PendingAfterRemove is a node that has gone, and that the application has yet to forget.
type PendingAfterRemove struct {
	network.Member
	Step lifecycle.Step
}

const ranAfterRemove deedKind = "ran afterRemove"

// findPendingAfterRemoves goes by the journal, which had each node before it was dismissed.
func (p *Plan) findPendingAfterRemoves() {
	for _, stop := range p.journal.Stops {
		if !stop.Leaves || p.did(ranAfterRemove, stop.Node) || len(p.stayers) == 0 || p.named(stop.Node) != nil {
			continue
		}
		name, ordinal, _ := naming.SplitOrdinal(stop.Node)
		set := p.Live.Sets[name]
		if set == nil || ordinal < int(*set.Spec.Replicas) || p.Live.Pods[stop.Node] != nil {
			continue
		}
		steps, err := lifecycle.Parse(p.stepsOf(set))
		if err != nil {
			p.doubt = &Doubt{Kind: BadSteps, Set: name, Err: err}
		} else if step := steps[lifecycle.AfterRemove]; step != nil {
			p.PendingAfterRemoves = append(p.PendingAfterRemoves, PendingAfterRemove{Member: network.Member{Name: stop.Node, Set: set, Ordinal: ordinal}, Step: *step})
		}
	}
}

// afterRemove leaves it to the other rules to wait for a node to run the step on, while one is on its way up.
func (p *Plan) afterRemove() Step {
	if len(p.PendingAfterRemoves) == 0 {
		return nil
	}
	pending := p.PendingAfterRemoves[0]
	// Another instance may run another program.
	merits := func(n *Node) []bool {
		return []bool{n.Set.Name == pending.Set.Name, n.Steps[lifecycle.AfterRemove] != nil, !n.Stale(), n.Health == Up}
	}
	on := bestPeer(p.stayers, pending.Member, merits)
	if on == nil && len(p.blockers) == 0 {
		// The nodes that stay may need the hosts of those that leave, and none of those stops before this step has passed.
		on = bestPeer(p.Where(func(n *Node) bool { return !n.released }), pending.Member, merits)
	}
	ask := Ask{Kind: lifecycle.AfterRemove, On: on, About: pending.Name, goal: Goal{Action: ForgetNode, Name: pending.Name}}
	switch {
	case ask.On != nil:
		ask.Step = p.inFirstContainer(pending.Step.For(pending.Party(), ask.On.Party()), ask.On)
		return p.request(ask)
	case len(p.blockers) > 0:
		return nil
	}
	return p.hindered(ask, lifecycle.NoNode(ask.Kind))
}

// recordAfterRemoves comes before anything that may end the run, so that only a kill has an afterRemove run twice.
func (p *Plan) recordAfterRemoves() Step {
	if !slices.ContainsFunc(p.journal.Stops, func(stop network.Stop) bool { return p.did(ranAfterRemove, stop.Node) }) {
		return nil
	}
	return p.record(p.intent(), false)
}
