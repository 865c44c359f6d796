package plan

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Moved tells how a move has ended, or why no more are made.
type Moved struct {
	Node *Node
	From string
	// Beside is the node whose host the scheduler has put it on, if any.
	Beside *Node
	// Err is why the hosts cannot be read. The other fields are then empty.
	Err error
}

func (m Moved) learn(p *Plan, _ error, _ time.Time) {
	p.moves = moves{over: m.Err != nil || m.Beside != nil}
}

// moves is the state of the last phase of a run.
type moves struct {
	// current is the move under way, and pod the one that has to go for it.
	current placement.Move
	pod     types.UID
	over    bool
}

const movedNode deedKind = "moved node"

// MayMove says whether rebalance is set, some nodes share a host, and the budget has room to move one.
func (p *Plan) MayMove() bool {
	if !p.Spec.Rebalance || p.Spec.Paused || p.overtime {
		return false
	}
	var down []*Node
	shared, taken := false, map[string]bool{}
	for _, n := range p.stayers {
		if n.Health == Down {
			down = append(down, n)
		}
		shared = shared || n.Host() != "" && taken[n.Host()]
		taken[n.Host()] = true
	}
	return shared && p.budget().HasRoom(p.shares(down))
}

// Moves lists what rebalance would do as the nodes stand, if it MayMove.
func (p *Plan) Moves(hosts network.Hosts) []placement.Move {
	moves := placement.Rebalance(hosts.Around(p.Afterwards()), wanted(p.stayers, (*Node).standing))
	return slices.DeleteFunc(moves, func(move placement.Move) bool {
		n := p.named(move.Node)
		return n.Health == Down || n.Held() || p.did(movedNode, move.Node) || n.ClaimFault(p.Live.Claims) != nil || p.isLastOfAService(n)
	})
}

// rebalance checks where the last move has ended, and marks the next node to move. No restart is under way.
func (p *Plan) rebalance() Step {
	if move := p.moves.current; move.Node != "" {
		if n := p.named(move.Node); n != nil && !n.hasPod(p.moves.pod) {
			return p.landing(n, move.From)
		}
		return transition(func() { p.moves = moves{} })
	}
	switch hosts := p.fresh.hosts; {
	case p.moves.over || !p.MayMove():
		return nil
	case hosts == nil:
		return ReadHosts{}
	case apierrors.IsForbidden(hosts.Err):
	case hosts.Err != nil:
		return Moved{Err: hosts.Err}
	default:
		if left := p.Moves(hosts.Hosts); len(left) > 0 {
			return transition(func() { p.beginMove(left[0]) })
		}
	}
	return transition(func() { p.moves.over = true })
}

// beginMove happens to a node once in a run at most.
func (p *Plan) beginMove(move placement.Move) {
	n := p.named(move.Node)
	n.move()
	p.moves = moves{current: move, pod: n.Pod.UID}
	p.remember(movedNode, n.Name)
}

func (p *Plan) landing(mover *Node, from string) Step {
	moved := Moved{Node: mover, From: from}
	for _, n := range p.Nodes {
		if n != mover && n.Host() == mover.Host() {
			moved.Beside = n
		}
	}
	return moved
}
