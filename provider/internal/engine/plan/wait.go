package plan

import (
	"slices"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

const (
	// lingerLimit bounds the wait for what the rollout can finish without.
	lingerLimit = time.Minute
	// listenEvery is how often the events of a node are read while it holds the rollout up.
	listenEvery = 10 * time.Second
	// exitsToWarn lets a node crash twice, while its peers come back, before the operator is told how to give up.
	exitsToWarn = 3
)

// Listen reads a node's events, and the log of one that has crashed.
type Listen struct {
	Node *Node
	// Summary is the answer: a probe's words, a pull under way, a volume that will not mount.
	Summary string
}

func (l Listen) learn(_ *Plan, _ error, now time.Time) {
	l.Node.EventSummary, l.Node.eventsReadAt = l.Summary, now
}

// TroubleBegan is how far back events may be about the node's present trouble. Their times are cut to the second,
// and a controller may have failed just before the run began.
func (n *Node) TroubleBegan() time.Time { return n.downSince.Add(-briefly) }

// KeepsCrashing says whether the node has crashed often enough to worry about, although it may yet come up.
func (n *Node) KeepsCrashing() bool {
	return n.Trouble.Exits >= exitsToWarn && !n.replaceable()
}

func (p *Plan) await() Step {
	if len(p.blockers) == 0 {
		return nil
	}
	return p.waitFor(p.blockers[0])
}

func (p *Plan) waitFor(n *Node) Step {
	if listen := p.listen(n); listen != nil {
		return listen
	}
	return Wait{Node: n}
}

// listen leaves a node that comes up quickly alone, so that costs no request.
func (p *Plan) listen(n *Node) Step {
	silent := n.Health != Down || n.Trouble.Kind == Unschedulable || n.Pod != nil && !n.Present()
	if silent || !p.lasted(n.downSince, briefly) || !p.lasted(n.eventsReadAt, listenEvery) {
		return nil
	}
	return Listen{Node: n}
}

// linger waits a little for excused nodes that were given a new pod, and for new claims that are still to grow.
func (p *Plan) linger() Step {
	if !p.lingerSince.IsZero() && p.lasted(p.lingerSince, min(lingerLimit, p.Spec.Timeout())) {
		return nil
	}
	wait := p.worthLingering()
	if wait != nil && p.lingerSince.IsZero() {
		return transition(func() { p.lingerSince = p.Now })
	}
	return wait
}

func (p *Plan) worthLingering() Step {
	ungrown := p.Spec.Ungrown(p.Live)
	for _, n := range p.Nodes {
		if n.Health == Down && p.lasted(n.troubleSince, n.Trouble.patience) {
			continue
		}
		if n.Health == Down && (n.Restarted || n.Dismissed() && n.stop != nil) {
			return p.waitFor(n)
		}
		for _, template := range n.Set.Spec.VolumeClaimTemplates {
			if claim := naming.ClaimName(template.Name, n.Set.Name, n.Ordinal); slices.Contains(ungrown, claim) {
				return Wait{Claim: claim}
			}
		}
	}
	return nil
}

// Awaiting returns the node that holds the rollout up most, or nil.
func (p *Plan) Awaiting() *Node {
	if len(p.blockers) == 0 {
		return nil
	}
	return p.blockers[0]
}
