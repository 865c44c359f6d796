package plan

import (
	"slices"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Reschedule evicts an unschedulable pod that a restart may have made room for. Some schedulers miss that
// a repelling pod has gone and wait five minutes, but they try a new pod at once.
type Reschedule struct {
	step
	Node *Node
}

// Goal implements Request.
func (r Reschedule) Goal() string { return "have " + r.Node.Name + " scheduled again" }

func (p *Plan) reschedule() Step {
	for _, n := range p.Nodes {
		if p.lostItsClaim(n) {
			return p.request(Reschedule{Node: n})
		}
		if !n.deservesRetry || n.Outdated || n.Held || n.Leaving || p.awaitsTemplate(n) || !network.IsUnschedulable(n.Pod) || !n.Awaited && !slices.ContainsFunc(p.Nodes, (*Node).Unfinished) {
			continue
		}
		if p.Hosts == nil {
			return ReadHosts{}
		}
		if p.Hosts.Err != nil || p.forecastOf(n, placement.Keep).Verdict != placement.Stranded {
			return p.request(Reschedule{Node: n})
		}
		n.deservesRetry = false
	}
	return nil
}

func (p *Plan) rescheduled(reschedule Reschedule, err error, now time.Time) error {
	if err != nil && !IsFinal(err) {
		return err
	}
	// If it is denied, the scheduler still tries in its own time.
	n := reschedule.Node
	n.deservesRetry, n.nudged, n.troubleSince = false, n.Pod.UID, now
	return nil
}
