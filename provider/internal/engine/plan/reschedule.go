package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Reschedule evicts an unschedulable pod that a restart may have made room for. Some schedulers miss that
// a repelling pod has gone and wait five minutes, but they try a new pod at once.
type Reschedule struct {
	Node *Node
}

// Goal implements Request.
func (r Reschedule) Goal() Goal { return Goal{Action: RescheduleNode, Name: r.Node.Name} }

const rescheduledPod deedKind = "rescheduled pod"

// scheduling is what the rollout does for a node in place of the scheduler and the StatefulSet controller.
type scheduling struct {
	// deservesRetry means that a host has been vacated since the scheduler may last have tried the node.
	deservesRetry bool
	// rescheduled is the last pod that this run has asked to go for that, whatever the answer.
	rescheduled types.UID
	// madeAt is when this run last asked for its pod to be created.
	madeAt time.Time
}

// learn goes on after a denial, since the scheduler still tries in its own time.
func (r Reschedule) learn(p *Plan, err error, now time.Time) {
	err, r.Node.rescheduled = unless(err, IsFinal), r.Node.Pod.UID
	if !r.Node.HasOtherTemplate() {
		r.Node.opened = r.Node.Pod.UID
	}
	if p.settle(r, err, now); err == nil {
		r.Node.deservesRetry, r.Node.troubleSince = false, now
		p.remember(rescheduledPod, string(r.Node.Pod.UID))
	}
}

func (p *Plan) reschedule() Step {
	for _, n := range p.Nodes {
		if p.lostItsClaim(n) {
			return p.rescheduleNode(n)
		}
		if !n.deservesRetry || n.Outdated() || n.Held() || n.Leaving() || p.awaitsTemplate(n) || !network.IsUnschedulable(n.Pod) || !n.Awaited && !slices.ContainsFunc(p.Nodes, (*Node).Unfinished) {
			continue
		}
		if p.fresh.hosts == nil {
			return ReadHosts{}
		}
		if p.fresh.hosts.Err != nil || p.forecastOf(n, placement.Keep).Verdict != placement.Stranded {
			return p.rescheduleNode(n)
		}
		return transition(func() { n.deservesRetry = false })
	}
	return nil
}

// rescheduleNode keeps the template that the node has.
func (p *Plan) rescheduleNode(n *Node) Step {
	if open := p.openBeforeStop(n); open != nil && !n.HasOtherTemplate() {
		return open
	}
	return p.request(Reschedule{Node: n})
}
