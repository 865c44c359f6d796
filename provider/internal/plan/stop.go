package plan

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// Try has the API server check a StatefulSet's new pod in a dry run, before the first of its old ones goes.
// The driver reports an answer to Admit or Reject.
type Try struct {
	step
	Node *Node
}

// Goal implements Request.
func (t Try) Goal() string { return Stop{Node: t.Node}.Goal() }

// Admit takes in that a node's new pod may be created. The spec is nil where the dry run does not show it.
func (p *Plan) Admit(try Try, spec *corev1.PodSpec) {
	p.admitted = with(p.admitted, try.Node.Set.Status.UpdateRevision, spec)
}

// Reject takes in that it may not.
func (p *Plan) Reject(try Try, cause error) { try.Node.rejection = cause }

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
func (s Stop) Goal() string { return "restart " + s.Node.Name }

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
	return p.stop(p.due[0])
}

// stop gives the next step on the way to a node's new pod. Each request on that way is a step of its own, so that
// the eviction is decided on a reading that is newer than all of them.
func (p *Plan) stop(n *Node) Step {
	stop := Stop{Node: n}
	if n.rejection != nil {
		return Fail{Cause: Rejected, Node: n, Err: n.rejection}
	}
	if _, tried := p.admitted[n.Set.Status.UpdateRevision]; !tried {
		return p.request(Try{Node: n})
	}
	if record := p.record(p.intent(), n.Health != Down); record != nil {
		return record
	}
	if wait := p.holdBack(stop); wait != nil {
		return wait
	}
	stop.Delete = p.refusedByOwnBudget(stop) && (p.setback.budgetIsBehind || slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.Excused }))
	return p.ifPlaced(stop)
}

// ifPlaced repeats the forecast for one restart, since hosts come and go during a rollout.
func (p *Plan) ifPlaced(stop Stop) Step {
	n := stop.Node
	switch {
	case p.Spec.PlacementCheck == settings.NoCheck || n.Host() == "":
		return stop
	case p.Hosts == nil:
		return ReadHosts{}
	case apierrors.IsForbidden(p.Hosts.Err):
		return stop
	case p.Hosts.Err != nil:
		p.setBack(stop, p.Hosts.Err, p.Now)
		return p.holdBack(stop)
	}
	outcome := p.forecastOf(n, n.Replacement(), p.Live)
	switch {
	case !Strands(outcome):
	case p.Spec.PlacementCheck == settings.Warn:
		stop.Despite = &outcome
	case p.quiet():
		return Fail{Cause: Stranding, Node: n, Forecast: &outcome}
	default:
		return nil // The nodes on their way up may yet leave it a host.
	}
	return stop
}

func (p *Plan) stopped(stop Stop, err error, now time.Time) {
	n := stop.Node
	if n.asked = n.Pod.UID; err == nil {
		n.gone, n.Restarted, n.moving, n.unproven = n.Pod.UID, true, false, n.Health == Down
		n.awaitedSince, p.lingerSince = now, time.Time{}
	}
}

// refusedByOwnBudget relies on Kubernetes, which evicts no pod that has two budgets.
func (p *Plan) refusedByOwnBudget(stop Stop) bool {
	return p.Spec.DisruptionBudget && p.setback != nil && p.setback.Goal == stop.Goal() &&
		apierrors.HasStatusCause(p.setback.Err, policyv1.DisruptionBudgetCause)
}

// DoubtsBudget says whether the network's own budget has refused a stop for long enough to be worth a look.
func (p *Plan) DoubtsBudget(stop Stop) bool { return p.refusedByOwnBudget(stop) && !p.setback.brief() }

// SeeBudget finds out whether the budget refuses only for evictions that are long over. Kubernetes notes them by
// the pod's name, so if a successor appears before it has seen the old pod go, that counts as down for two minutes.
func (p *Plan) SeeBudget(budget *policyv1.PodDisruptionBudget) {
	var back int32
	for name, evicted := range budget.Status.DisruptedPods {
		if pod := p.Live.Pods[name]; pod != nil && network.IsReady(pod) && !pod.CreationTimestamp.Before(&evicted) {
			back++
		}
	}
	p.setback.budgetIsBehind = back > 0 && budget.Status.CurrentHealthy+back > budget.Status.DesiredHealthy
}

// with leaves the map of an earlier plan as it was.
func with[V any](old map[string]V, key string, value V) map[string]V {
	updated := make(map[string]V, len(old)+1)
	maps.Copy(updated, old)
	updated[key] = value
	return updated
}
