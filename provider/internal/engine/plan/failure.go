package plan

import (
	"regexp"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// missingAsked bounds the nodes with no pod that are checked on, since each takes a request and all are likely to have one cause.
const missingAsked = 5

// refusedForGood tells the API server's own no to a pod from a webhook that cannot be reached just now.
var refusedForGood = regexp.MustCompile(`is forbidden|is invalid|denied the request`)

// stopOnFailure fails the rollout if a node that it waits for has run out of time, or is in trouble that will not clear.
func (p *Plan) stopOnFailure() Step {
	missing := 0
	for _, n := range p.blockers {
		if n.Trouble.Kind == Missing {
			missing++
		}
		if n.Health != Down || n.Trouble.Kind == Missing && missing > missingAsked {
			continue
		}
		switch step := p.checkOn(n).(type) {
		case nil:
		case Fail:
			return p.recordBefore(step)
		default:
			return step
		}
	}
	return nil
}

// recordBefore gives the journal one try to take in this update's settings, which decide whom the next one excuses.
func (p *Plan) recordBefore(fail Fail) Step {
	p.due = nil
	if record, ok := p.record(p.intent(), false).(Record); ok && (p.setback == nil || p.setback.Goal != record.Goal()) {
		return record
	}
	return fail
}

func (p *Plan) checkOn(n *Node) Step {
	fail := Fail{Cause: Hopeless, Node: n}
	switch {
	case p.LacksRelease(n) && !n.inFlight() && !n.Outdated() && (n.FoundDown() || p.lasted(n.awaitedSince, p.Spec.Timeout())):
		return Fail{Cause: Unreleased, Node: n}
	case p.lasted(n.awaitedSince, p.Spec.Timeout()):
		fail.Cause = TimedOut
	case p.aboutToBeRepaired(n):
		return nil
	case n.Trouble.Container != nil && n.Trouble.Container.State.Waiting != nil && noSuchKey.MatchString(n.EventSummary) && p.lasted(n.troubleSince, aRetry):
		return fail // A key that a volume lacks shows only in events.
	case !p.lasted(n.troubleSince, n.Trouble.patience):
		return nil
	}

	hopeless := n.Trouble.Kind == Failing
	switch n.Trouble.Kind {
	case Missing:
		if listen := p.listen(n); listen != nil {
			return listen
		}
		if strings.Contains(n.EventSummary, "exceeded quota") && p.spare(n) {
			return nil
		}
		hopeless = refusedForGood.MatchString(n.EventSummary) && p.lasted(n.downSince, aRetry)
	case Terminating, Unschedulable:
		if p.fresh.hosts == nil {
			return ReadHosts{}
		}
		if hopeless = p.fresh.hosts.Err == nil && p.lacksHost(n, &fail); !hopeless {
			n.troubleSince = p.Now // The hosts are looked at again when its patience has run out again.
			p.lasted(n.troubleSince, n.Trouble.patience)
		}
	}
	if !hopeless && fail.Cause != TimedOut {
		return nil
	}
	return fail
}

func (p *Plan) aboutToBeRepaired(n *Node) bool {
	return (n.replaceable() || n.departs()) && !p.lasted(n.downSince, longDown)
}

func (p *Plan) lacksHost(n *Node, fail *Fail) bool {
	if n.Trouble.Kind == Terminating {
		// A live host that is slow to stop a container, or to unmount a volume, gets there in the end.
		return p.fresh.hosts.IsUnreachable(n.Host())
	}
	outcome := p.forecastOf(n, placement.Keep)
	if outcome.Verdict != placement.Stranded {
		return false
	}
	if p.fitsOnceOthersLeave(n) && p.spare(n) {
		return false
	}
	fail.Forecast, fail.Pins = &outcome, p.Pins(p.fresh.hosts.Hosts, n)
	// The other settings are for clusters where an autoscaler may yet add a host.
	return p.Spec.PlacementCheck == network.Refuse
}

// HostLoss is a node that is down because its host is.
type HostLoss struct {
	Node *Node
	Host string
}

// HostLoss returns the loss that explains why a node is down, or nil. A node with nothing wrong may be missing a peer.
func (p *Plan) HostLoss(n *Node, hosts network.Hosts) *HostLoss {
	suspects := []*Node{n}
	if n.Trouble.Kind == Starting {
		suspects = append(suspects, p.Where(func(peer *Node) bool { return peer.Health == Down && !peer.FoundDown() })...)
	}
	for _, suspect := range suspects {
		if suspect.lastHost != "" && hosts.IsDown(suspect.lastHost) {
			return &HostLoss{Node: suspect, Host: suspect.lastHost}
		}
	}
	return nil
}
