package plan

import (
	"fmt"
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
	failure *lifecycle.Failure
}

func (p *Plan) beginHandOver(n *Node, now time.Time) {
	p.handOver, p.answers = handOver{node: n.Name, pod: n.Pod.UID, since: now}, answers{}
}

// awaitHandOver asks the old leader, and then each other Ready node, until it does not lead and another does.
func (p *Plan) awaitHandOver() Step {
	h := &p.handOver
	if h.pod == "" {
		return nil
	}
	n := p.named(h.node)
	if n == nil || !n.hasPod(h.pod) || !n.has(lifecycle.IsLeader) {
		p.handOver = handOver{}
		return nil
	}
	pause := min(longestPause, max(leadPoll, h.askedAt.Sub(h.since)/10))
	if p.mayLead(n) {
		if !p.lasted(h.askedAt, pause) {
			return Wait{Leader: n}
		}
		return p.ask(lifecycle.IsLeader, n, n)
	}
	cause := "passed, and the node still leads"
	if !p.answers.leads[n.Name] {
		cause = "passed, and no other node leads"
		for _, other := range p.Nodes {
			if p.answers.leads[other.Name] {
				p.handOver = handOver{}
				return nil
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
		failure := &lifecycle.Failure{Kind: lifecycle.HandOver, Node: n.Name, About: n.Name, Cause: fmt.Sprintf("%s after %s", cause, p.Spec.Timeout())}
		if h.failure != nil {
			failure.Cause, failure.Output = fmt.Sprintf("passed, and after %s it is not known who leads: %s", p.Spec.Timeout(), h.failure), h.failure.Output
		}
		return Fail{Cause: StepFailed, Err: failure}
	}
	h.askedAt, h.failure = p.Now, nil
	p.lasted(h.askedAt, pause)
	return Wait{Leader: n}
}

// learnWhoLeads takes a node that cannot be asked for whatever keeps the rollout waiting.
func (p *Plan) learnWhoLeads(n *Node, failure *lifecycle.Failure) {
	leads := failure == nil
	if failure != nil && !failure.No {
		leads, p.handOver.failure = n.Name == p.handOver.node, failure
	}
	p.answers.leads = with(p.answers.leads, n.Name, leads)
}
