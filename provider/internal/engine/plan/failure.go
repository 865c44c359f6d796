package plan

import (
	"regexp"
	"slices"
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
	if at := slices.IndexFunc(p.Nodes, func(n *Node) bool { return n.Relapse != nil }); at >= 0 {
		return p.recordBefore(Fail{Cause: Relapsed, Node: p.Nodes[at]})
	}
	missing := 0
	for _, n := range p.blockers {
		if n.Unhealthy != nil && p.isOutOfTime(n) {
			return p.recordBefore(Fail{Cause: NotHealthy, Node: n})
		}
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

// isOutOfTime gives a pod that is stopping its whole grace period first.
func (p *Plan) isOutOfTime(n *Node) bool {
	if pod := p.Live.Pods[n.Name]; pod != nil && pod.DeletionTimestamp != nil && !p.lasted(pod.DeletionTimestamp.Time, p.Spec.Timeout()) {
		return false
	}
	return p.lasted(n.awaitedSince, p.Spec.Timeout()+n.grace)
}

// recordBefore gives the journal one try to take in this update's settings, which decide whom the next one excuses.
func (p *Plan) recordBefore(fail Fail) Step {
	if record, ok := p.record(p.intentWith(nil), false).(Record); ok && (p.setback == nil || p.setback.Goal != record.Goal()) {
		return record
	}
	return fail
}

func (p *Plan) checkOn(n *Node) Step {
	fail := Fail{Cause: Hopeless, Node: n}
	switch {
	case p.LacksRelease(n) && !n.inFlight() && !n.Outdated() && (n.FoundDown() || p.lasted(n.awaitedSince, p.Spec.Timeout())):
		return Fail{Cause: Unreleased, Node: n}
	case p.isOutOfTime(n):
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
		if strings.Contains(n.EventSummary, "exceeded quota") && p.canWaitForRoom(n) {
			return transition(n.spare)
		}
		hopeless = refusedForGood.MatchString(n.EventSummary) && p.lasted(n.downSince, aRetry)
	case Terminating, Unschedulable:
		return p.checkOnHost(fail)
	}
	if !hopeless && fail.Cause != TimedOut {
		return nil
	}
	return fail
}

func (p *Plan) aboutToBeRepaired(n *Node) bool {
	return (n.replaceable() || n.departs()) && !p.lasted(n.downSince, longDown)
}

// checkOnHost finds out whether a pod that does not go, or is not placed, lacks a host for good.
func (p *Plan) checkOnHost(fail Fail) Step {
	n, hosts, hopeless := fail.Node, p.fresh.hosts, false
	switch {
	case hosts == nil:
		return ReadHosts{}
	case hosts.Err != nil:
	case n.Trouble.Kind == Terminating:
		// A live host that is slow to stop a container, or to unmount a volume, gets there in the end.
		hopeless = hosts.IsUnreachable(n.Host())
	default:
		outcome := p.forecastOf(n, placement.Keep)
		if outcome.Verdict != placement.Stranded {
			break
		}
		if p.canWaitForRoom(n) && p.fitsOnceOthersLeave(n) {
			return transition(func() { n.spare(); n.troubleSince = p.Now })
		}
		fail.Forecast, fail.Pins = &outcome, p.Pins(hosts.Hosts, n)
		// Under any other setting, an autoscaler may yet add a host.
		hopeless = p.Spec.PlacementCheck.Binds() && !p.Provisions(outcome.Cause)
	}
	if hopeless || fail.Cause == TimedOut {
		return fail
	}
	// The hosts are looked at again when its patience has run out again.
	return transition(func() { n.troubleSince = p.Now })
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
