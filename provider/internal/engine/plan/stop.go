package plan

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/peers"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// Stop takes a node's pod away.
type Stop struct {
	Node *Node
	// Delete goes round the network's own disruption budget, which counts nodes that are excused or back.
	Delete bool
	// Despite is set if the node will have no host, and placementCheck lets it go even so.
	Despite *placement.Outcome
}

// eviction is what this run has asked of a node's pods.
type eviction struct {
	// asked is the last pod that it has asked to go, at askedAt, and gone the last for which the answer was yes.
	asked, gone types.UID
	askedAt     time.Time
	// opened is the last pod whose StatefulSet it has given OnDelete before asking.
	opened types.UID
}

// Goal implements Request.
func (s Stop) Goal() Goal { return s.Node.stopGoal() }

func (s Stop) learn(p *Plan, err error, now time.Time) {
	n := s.Node
	n.asked, n.askedAt = n.Pod.UID, now
	if p.settle(s, err, now); err != nil {
		return
	}
	if n.gone, n.Restarted = n.Pod.UID, true; n.Health == Down {
		n.history = max(n.history, unproven)
	} else {
		n.history = proven
	}
	p.found.stopped = n
	n.endMove()
	p.noteStopped(n, now)
}

// noteStopped starts a node's timeout, and has the next node chosen on new answers.
func (p *Plan) noteStopped(n *Node, now time.Time) {
	n.awaitedSince, n.hasStopped, n.grace, p.lingerSince, p.answers = now, false, 0, time.Time{}, answers{}
	if n.Health != Down {
		p.stoppedAt, p.preferred = now, ""
	}
	if p.setback != nil && p.setback.step() != "" {
		p.setback = nil
	}
}

// beforeStop is what precedes a node's new pod or its leaving, in order. Each returns nil once it is satisfied.
// It is for repairs and departures too, and a resize in place has none of it.
// Every request is a step of its own, so that the stop is decided on a reading that is newer than all of them.
var beforeStop = []func(*Plan, *Node) Step{
	(*Plan).failIfRejected,
	(*Plan).rereadClaims,
	(*Plan).protectClaims,
	(*Plan).awaitQuotaShare,
	(*Plan).tryNewNodes,
	(*Plan).awaitApplication,
	(*Plan).checkAllHealth,
	(*Plan).askIfLeader,
	(*Plan).tryNextPod,
	(*Plan).retainBeforeStop,
	(*Plan).recordStop,
}

// notYet puts a stop off, and leaves it to the later rules to say what the rollout waits for.
type notYet struct{ step }

func (p *Plan) repair() Step {
	if len(p.due) == 0 || p.due[0].Health != Down {
		return nil
	}
	return p.stop(p.due[0])
}

func (p *Plan) restart() Step {
	if len(p.due) == 0 || p.due[0].Health == Down {
		return nil
	}
	switch step := p.resize(p.due[0]).(type) {
	case nil:
		return p.stop(p.due[0])
	case notYet:
		return nil
	default:
		return step
	}
}

// stop gives the next step on the way to a node's new pod, or to its leaving.
func (p *Plan) stop(n *Node) Step {
	for _, prepare := range beforeStop {
		switch step := prepare(p, n).(type) {
		case nil:
		case notYet:
			return nil
		default:
			return step
		}
	}
	stop := Stop{Node: n}
	if wait := p.holdBack(stop); wait != nil {
		return wait
	}
	if n.leavesNext() {
		return p.dismiss(n)
	}
	stop.Delete = p.refusedByOwnBudget(stop) && (p.setback.budgetIsBehind || slices.ContainsFunc(p.Nodes, (*Node).Excused))
	return p.ifPlaced(stop)
}

// protectClaims keeps a node running whose claim would go with its pod, or whose next pod would lack one.
func (p *Plan) protectClaims(n *Node) Step {
	if fault := n.ClaimFault(p.Live.Claims); fault != nil && (!n.leavesNext() || fault.InUse) {
		return p.hindered(Stop{Node: n}, fault)
	}
	return nil
}

// dismiss always lists the pods first: no disruption budget has a say, and no precondition covers the pod.
func (p *Plan) dismiss(n *Node) Step {
	switch kind := p.nextStep(n); {
	case kind != "" && kind != lifecycle.BeforeRemove:
		return p.ask(kind, n, n)
	case !p.fresh.confirmed:
		return p.confirm(n)
	case kind != "":
		return p.ask(kind, n, n)
	}
	return Dismiss{Node: n}
}

// ifPlaced repeats the forecast for one restart, since hosts come and go during a rollout.
func (p *Plan) ifPlaced(stop Stop) Step {
	n := stop.Node
	checked := p.needsForecast(n)
	// The application is asked only about a restart that can go ahead.
	kind, open := p.nextStep(n), p.openBeforeStop(n)
	proceed := func() Step {
		if kind != "" {
			return p.ask(kind, n, n)
		}
		if open != nil {
			return open
		}
		return stop
	}
	switch {
	case checked && p.fresh.hosts == nil:
		return ReadHosts{}
	case kind == "" && open == nil && p.needsConfirming(stop):
		return p.confirm(n)
	case !checked || apierrors.IsForbidden(p.fresh.hosts.Err):
		return proceed()
	case p.fresh.hosts.Err != nil:
		return p.hindered(stop, p.fresh.hosts.Err)
	}
	outcome := p.forecastOf(n, n.Replacement())
	if Strands(outcome) && n.Health != Down && p.preferred == "" && (p.quiet() || p.Spec.PlacementCheck == policy.Warn) {
		if other := p.inPlaceOf(n); other != "" {
			return transition(func() { p.preferred = other })
		}
	}
	switch {
	case !Strands(outcome) && p.Spec.PlacementCheck.Binds() && p.isContested(n):
		return p.hindered(stop, &Contest{Networks: peers.Names(p.Peers)})
	case !Strands(outcome):
	case p.Spec.PlacementCheck == policy.Warn:
		stop.Despite = &outcome
	case p.quiet() && p.Provisions(outcome.Cause):
		return p.provision(stop, outcome)
	case p.quiet():
		return Fail{Cause: Stranding, Node: n, Forecast: &outcome, Pins: p.Pins(p.fresh.hosts.Hosts, n)}
	default:
		return nil // The nodes on their way up may yet leave it a host.
	}
	return proceed()
}

func (p *Plan) needsForecast(n *Node) bool {
	return p.Spec.PlacementCheck != policy.NoCheck && n.Host() != ""
}

// IsStopping says whether the node still has the pod that this run has asked to go.
func (n *Node) IsStopping() bool { return n.Pod != nil && !n.Present() && n.Pod.UID == n.asked }
