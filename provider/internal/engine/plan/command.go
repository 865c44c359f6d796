package plan

import (
	"cmp"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// A command is an update with no edit, in which some nodes need a new pod and the others are Held. Every rule applies as it does there.

// commanded is a node's part in a command.
type commanded struct {
	// Selected means that the command is for this node.
	Selected bool
	// asItWas means that its Set is the StatefulSet as of the earlier template that a partition gives its next pod.
	asItWas bool
}

// narrowToCommand leaves to an update whatever only the program may ask for. Only a network with no program reverts.
func (p *Plan) narrowToCommand() {
	c := p.Command
	p.Spec.Paused, p.Spec.Rebalance, p.Spec.PrePull, p.toReplace = false, false, p.Spec.PrePull && c.Outdated, nil
	if !c.Rendered || !c.Outdated {
		p.Spec.OnFailure = ""
	}
}

func (p *Plan) isFrozen(set string) bool {
	return p.Command != nil && p.Command.Frozen[set] != network.NotFrozen
}

// command returns a member as the command has it. before is the node that precedes it, or nil.
func (p *Plan) command(n *Node, member network.Member, before *Node) network.Member {
	if p.Command == nil {
		return member
	}
	set := member.Set
	member.Requested = p.Command.Requests(member) && member.Pod.UID != n.gone && (!n.Restarted || n.hasPod(n.asked))
	n.Selected, n.asItWas = n.Selected && n.asked != "" || member.Requested || p.Command.Names(member), false
	if !p.isFrozen(set.Name) || member.Ordinal >= network.PartitionOf(set) || p.revisions.Alike(set.Status.CurrentRevision, set.Status.UpdateRevision) {
		return member
	}
	if before != nil && before.asItWas && before.Set.Name == set.Name {
		member.Set = before.Set
	} else {
		member.Set = cmp.Or(p.revisions.AsOf(set, set.Status.CurrentRevision), set)
	}
	n.asItWas = member.Set != set
	return member
}

// isLeftOut is true of a node that the command is not for, or that could not come back on the template that it has.
func (p *Plan) isLeftOut(n *Node) bool {
	return !n.Selected || p.isFrozen(n.Set.Name) && (n.HasOtherTemplate() || !n.Requested && n.NeedsNewPod())
}

// Barred returns the nodes that a command is for, and does not stop for the sake of their templates.
func (p *Plan) Barred() []*Node {
	return p.Where(func(n *Node) bool {
		return n.Selected && p.isFrozen(n.Set.Name) && (n.Held() && n.Requested || p.Command.Outdated && (n.Stale() || n.asItWas))
	})
}

// AsTheyWere returns the nodes in the Queue that come back on an earlier template than their StatefulSet's.
func (p *Plan) AsTheyWere() []*Node {
	return p.Where(func(n *Node) bool { return n.asItWas && n.Outdated() })
}

// leavesRolloutUnfinished is true of a command after which some node still awaits a template or its removal.
func (p *Plan) leavesRolloutUnfinished() bool {
	if p.Command == nil {
		return false
	}
	withheld, _ := p.Withheld()
	return len(withheld)+len(p.journal.Shrinks) > 0 || slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.asItWas })
}
