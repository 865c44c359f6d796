package plan

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/budget"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Node is a Member with what the journal says of it, and what this run has seen of it and done to it.
type Node struct {
	network.Member
	Phase Phase
	condition
	// Awaited means that the rollout is not done until the node is up. It may be so in any phase.
	Awaited bool
	// Restarted means that this run has taken a pod of the node away, and Started that it has waited for the node to come up.
	Restarted, Started bool

	// mark is the journal's entry for the node's StatefulSet, and stop the node's own, if it has one.
	mark network.Mark
	stop *network.Stop
	// lastGood names the revision that its StatefulSet had before the rollout that is unfinished, if that is known.
	lastGood string
	// place orders the instances, by rollout.order.
	place  int
	excuse excuse
	// awaitedSince starts the node's timeout. That starts again when its old pod has gone, which hasStopped keeps to once a stop.
	awaitedSince time.Time
	hasStopped   bool

	// Each of these belongs to one feature, and is declared in its file.
	proving
	healthCheck
	eviction
	dryRun
	disk
	removal
	lifecycleSteps
	resizing
	scheduling
	provisioning
	commanded
	pulling pulling
}

// excuse is what rollout.ignoreUnhealthy makes of a node.
type excuse int

const (
	notExcused excuse = iota
	excused
	forfeited
)

// Excused says whether rollout.ignoreUnhealthy takes the node out of the budget.
func (n *Node) Excused() bool { return n.excuse == excused }

// Lost says whether an update under rollout.ignoreUnhealthy has taken the node down. That setting does not excuse it,
// or each retry of a bad edit would cost another node.
func (n *Node) Lost() bool { return n.excuse == forfeited }

// New says whether no finished rollout has had the node.
func (n *Node) New() bool { return n.Ordinal >= n.mark.Replicas && !n.Leaving() }

// advance brings a node up to date with the reading. Each line goes by what those before it have decided.
func (p *Plan) advance(n *Node, member network.Member) {
	was := n.Member
	p.observe(n, member)
	p.readSteps(n)
	p.prove(n, was)
	n.spared = n.spared && n.Host() == ""
	p.applyHolds(n)
	if (p.Spec.Guarded() || n.Requested) && n.NeedsNewPod() && !p.awaitsTemplate(n) && (!n.Leaving() || p.needsRepairToLeave(n)) {
		n.outdate()
	}
	p.advanceDisk(n)
	n.Awaited = p.awaits(n)
	n.excuse = p.excuseOf(n)
	n.Started = n.Started || n.inFlight() && !n.Leaving()
}

// owedBack says whether the journal has the node as stopped, and it is not up.
func (n *Node) owedBack() bool { return n.stop != nil && n.Health != Up }

func (p *Plan) awaits(n *Node) bool {
	switch {
	case n.Held() && n.Present() && n.NeedsNewPod() || n.Leaving() && !n.Dismissed() && !n.Restarted:
		return false
	case n.owedBack() || n.Restarted:
		return true
	case !p.Spec.Guarded() || p.doubt != nil || n.replaceable() || n.Leaving():
		return n.Awaited
	case n.New():
		return (p.Spec.WaitForNewNodes || !n.Held() && p.comesBackAsItWas(n)) && !n.spared
	}
	return n.Awaited || !n.Held() && p.comesBackAsItWas(n) || !n.asItWas && n.mark.Revision != network.RevisionHash(n.Set) && (!n.Present() || !n.Stale())
}

// excuseOf does not switch off waitForNewNodes, or the wait for a new disk.
func (p *Plan) excuseOf(n *Node) excuse {
	justMade := n.New() && n.Awaited && !n.owedBack()
	switch {
	case !p.Spec.IgnoreUnhealthy:
	case n.owedBack() && n.stop.Lost:
		return forfeited
	case (n.FoundDown() || n.foundUnhealthy) && !justMade && !n.Emptied:
		return excused
	}
	return notExcused
}

func (n *Node) hasPod(uid types.UID) bool { return n.Present() && n.Pod.UID == uid }

func (n *Node) replaceable() bool { return n.Outdated() && n.Present() }

// Counts says whether the node uses up a share of maxUnavailable.
func (n *Node) Counts() bool { return n.share().Unavailable() }

func (n *Node) share() budget.Node {
	return budget.Node{Up: n.Health == Up, Exempt: n.Excused() || n.spared}
}

// inFlight says whether the node is on its way up, with nothing more to be done for it.
func (n *Node) inFlight() bool { return n.Awaited && n.Counts() && !n.replaceable() }

// Unfinished says whether the node has yet to get a new pod, or to leave.
func (n *Node) Unfinished() bool {
	return n.Phase == Moving || n.departs() || n.Outdated() && (n.Present() || !n.Excused())
}

// Taken says whether an update has stopped the node, and it has not been up since.
func (n *Node) Taken() bool { return n.owedBack() && !n.hasPod(n.stop.Pod) }
