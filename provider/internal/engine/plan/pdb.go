package plan

import (
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// DropBudget deletes the disruption budget that the program no longer has. That is Pulumi's job, but Pulumi deletes
// last, so a budget that refuses an eviction would keep the update from ever getting there.
type DropBudget struct{}

const droppedBudget deedKind = "dropped budget"

// Goal implements Request.
func (DropBudget) Goal() Goal { return Goal{Action: DeleteOldBudget} }

func (p *Plan) dropBudget() Step {
	switch s := p.setback; {
	case !p.OldBudget || p.did(droppedBudget, p.Spec.Network) || s == nil:
	case s.Goal == (DropBudget{}).Goal() || s.TwoBudgets() || s.byBudget() && !s.brief():
		return p.request(DropBudget{})
	}
	return nil
}

func (d DropBudget) learn(p *Plan, err error, now time.Time) {
	if unless(err, apierrors.IsNotFound) != nil {
		p.setBack(d, err, now)
		return
	}
	p.remember(droppedBudget, p.Spec.Network)
	p.setback = nil
}

func (s *Setback) byBudget() bool {
	return apierrors.HasStatusCause(s.Err, policyv1.DisruptionBudgetCause)
}

// refusedByOwnBudget relies on Kubernetes, which evicts no pod that has two budgets.
func (p *Plan) refusedByOwnBudget(stop Stop) bool {
	return p.Spec.DisruptionBudget && p.setback != nil && p.setback.Goal == stop.Goal() && p.setback.byBudget()
}

// DoubtsBudget says whether the network's own budget has refused a stop for long enough to be worth a look.
func (p *Plan) DoubtsBudget(stop Stop) bool { return p.refusedByOwnBudget(stop) && !p.setback.brief() }

// ReadBudget follows a Stop of which the plan DoubtsBudget.
type ReadBudget struct {
	// Budget is the answer.
	Budget *policyv1.PodDisruptionBudget
}

// learn finds out whether the budget refuses only for evictions that are long over. Kubernetes notes them by
// the pod's name, so if a successor appears before it has seen the old pod go, that counts as down for two minutes.
// So does a pod that has turned Ready under our eviction, which then did not go through.
func (r ReadBudget) learn(p *Plan, err error, _ time.Time) {
	if err != nil || r.Budget == nil {
		return // The budget goes on refusing, which the operator is told.
	}
	var back int32
	for name, evicted := range r.Budget.Status.DisruptedPods {
		if n := p.named(name); n != nil && n.Ready() && (!n.Pod.CreationTimestamp.Before(&evicted) || n.hasPod(n.asked) || n.hasPod(n.rescheduled)) {
			back++
		}
	}
	p.setback.budgetIsBehind = back > 0 && r.Budget.Status.CurrentHealthy+back > r.Budget.Status.DesiredHealthy
}
