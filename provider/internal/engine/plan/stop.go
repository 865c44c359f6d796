package plan

import (
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Stop takes a node's pod away.
type Stop struct {
	step
	Node *Node
	// Delete goes round the network's own disruption budget, which counts nodes that are excused or back.
	Delete bool
	// Despite is set if the node will have no host, and placementCheck lets it go even so.
	Despite *placement.Outcome
}

// Goal implements Request.
func (s Stop) Goal() string {
	if s.Node.leavesNext() {
		return "remove " + s.Node.Name
	}
	return "restart " + s.Node.Name
}

// leavesNext is false for a leaving node that is repaired first.
func (n *Node) leavesNext() bool { return n.Leaving && !n.Outdated }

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
	if resize := p.resize(p.due[0]); resize != nil {
		return resize
	}
	return p.stop(p.due[0])
}

// stop gives the next step on the way to a node's new pod, or to its leaving. Each request on that way is a step of its own,
// so that the eviction is decided on a reading that is newer than all of them.
func (p *Plan) stop(n *Node) Step {
	stop, leaves := Stop{Node: n}, n.leavesNext()
	if n.rejection != nil {
		return Fail{Cause: Rejected, Node: n, Err: n.rejection}
	}
	if p.needsRereading(n) {
		return p.request(Reread{Node: n})
	}
	if fault := n.ClaimFault(p.Live.Claims); fault != nil && (!leaves || fault.InUse) {
		return p.hindered(stop, fault)
	}
	if !leaves && p.wouldCompete(n) || p.waitsToAsk(n) {
		return nil
	}
	if p.mayLead(n) {
		return p.ask(lifecycle.IsLeader, n, n)
	}
	if !leaves && p.needsTrial(n) {
		return p.request(Try{Node: n})
	}
	if retain := p.retain(n); retain != nil {
		return retain
	}
	if record := p.record(p.intent(), n.Health != Down || leaves || n.takesTheTurn()); record != nil {
		return record
	}
	if wait := p.holdBack(stop); wait != nil {
		return wait
	}
	if leaves {
		return p.dismiss(n)
	}
	stop.Delete = p.refusedByOwnBudget(stop) && (p.setback.budgetIsBehind || slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.Excused }))
	return p.ifPlaced(stop)
}

// dismiss always lists the pods first: no disruption budget has a say, and no precondition covers the pod.
func (p *Plan) dismiss(n *Node) Step {
	switch kind := p.nextStep(n); {
	case kind != "" && kind != lifecycle.BeforeRemove:
		return p.ask(kind, n, n)
	case !p.Confirmed:
		return Confirm{Node: n}
	case kind != "":
		return p.ask(kind, n, n)
	}
	return Dismiss{Node: n}
}

// hindered treats what stands in the way of a request like the cluster's refusal of it.
func (p *Plan) hindered(request Request, cause error) Step {
	if wait := p.holdBack(request); wait != nil {
		return wait
	}
	p.setBack(request, cause, p.Now)
	return p.holdBack(request)
}

// ifPlaced repeats the forecast for one restart, since hosts come and go during a rollout.
func (p *Plan) ifPlaced(stop Stop) Step {
	n := stop.Node
	checked := p.Spec.PlacementCheck != network.NoCheck && n.Host() != ""
	// The application is asked only about a restart that can go ahead.
	kind := p.nextStep(n)
	proceed := func() Step {
		if kind != "" {
			return p.ask(kind, n, n)
		}
		return stop
	}
	switch {
	case checked && p.Hosts == nil:
		return ReadHosts{}
	case kind == "" && p.needsConfirming(stop):
		return Confirm{Node: n}
	case !checked || apierrors.IsForbidden(p.Hosts.Err):
		return proceed()
	case p.Hosts.Err != nil:
		return p.hindered(stop, p.Hosts.Err)
	}
	outcome := p.forecastOf(n, n.Replacement())
	switch {
	case !Strands(outcome):
	case p.Spec.PlacementCheck == network.Warn:
		stop.Despite = &outcome
	case p.quiet():
		return Fail{Cause: Stranding, Node: n, Forecast: &outcome, Pins: p.Pins(p.Hosts.Hosts, n)}
	default:
		return nil // The nodes on their way up may yet leave it a host.
	}
	return proceed()
}

func (p *Plan) stopped(stop Stop, err error, now time.Time) {
	n := stop.Node
	if n.asked, n.askedAt = n.Pod.UID, now; err == nil {
		n.gone, n.Restarted, n.moving, n.unproven = n.Pod.UID, true, false, n.Health == Down
		n.awaitedSince, p.lingerSince, p.answers = now, time.Time{}, answers{}
	}
}

// with leaves the map of an earlier plan as it was.
func with[V any](old map[string]V, key string, value V) map[string]V {
	updated := make(map[string]V, len(old)+1)
	maps.Copy(updated, old)
	updated[key] = value
	return updated
}
