package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
)

// leadPoll is the least pause between two looks at who leads. It grows with the wait, up to longestPause.
const leadPoll = 200 * time.Millisecond

// handOver is a leader whose step has passed. That may only mean that the application has begun.
type handOver struct {
	node  string
	pod   types.UID
	since time.Time
	// askedAt is when the last look ended, and failure why a node could not be asked in it.
	askedAt time.Time
	failure error
}

func (p *Plan) beginHandOver(n *Node, now time.Time) {
	p.handOver, p.answers = handOver{node: n.Name, pod: n.Pod.UID, since: now}, answers{}
}

func (p *Plan) endHandOver() { p.handOver = handOver{} }

// endLook has every node asked again, after a pause.
func (p *Plan) endLook() { p.handOver.askedAt, p.handOver.failure, p.answers = p.Now, nil, answers{} }

// awaitHandOver asks the old leader, and then each other Ready node, until it does not lead and another does.
func (p *Plan) awaitHandOver() Step {
	h := p.handOver
	if h.pod == "" {
		return nil
	}
	n := p.named(h.node)
	if n == nil || !n.hasPod(h.pod) || !n.has(lifecycle.IsLeader) {
		return transition(p.endHandOver)
	}
	pause := min(longestPause, max(leadPoll, h.askedAt.Sub(h.since)/10))
	if p.mayLead(n) {
		if !p.lasted(h.askedAt, pause) {
			return Wait{Leader: n}
		}
		return p.ask(lifecycle.IsLeader, n, n)
	}
	cause := StillLeads
	if !p.answers.leads[n.Name] {
		cause = NoLeader
		for _, other := range p.Nodes {
			if p.answers.leads[other.Name] {
				return transition(p.endHandOver)
			}
		}
		unasked := func(other *Node) bool {
			_, asked := p.answers.leads[other.Name]
			return !asked && other.Health != Down
		}
		if at := slices.IndexFunc(p.Nodes, unasked); at >= 0 {
			return p.ask(lifecycle.IsLeader, p.Nodes[at], n)
		}
	}
	if p.lasted(h.since, p.Spec.Timeout()) {
		return Fail{Cause: cause, Node: n, Err: h.failure}
	}
	return transition(p.endLook)
}

// learnWhoLeads takes a node that cannot be asked for whatever keeps the rollout waiting.
func (p *Plan) learnWhoLeads(n *Node, failure *lifecycle.Failure) {
	leads := failure == nil
	if failure != nil && !failure.No {
		leads, p.handOver.failure = n.Name == p.handOver.node, failure
	}
	p.answers.leads = with(p.answers.leads, n.Name, leads)
}
