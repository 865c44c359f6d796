package plan

import (
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// DropBudget deletes the disruption budget that the program no longer has. That is Pulumi's job, but Pulumi deletes
// last, so a budget that refuses an eviction would keep the update from ever getting there.
type DropBudget struct{ step }

// Goal implements Request.
func (DropBudget) Goal() string { return "delete the network's old disruption budget" }

func (p *Plan) dropBudget() Step {
	switch s := p.setback; {
	case !p.OldBudget || p.budgetDropped || s == nil:
	case s.Goal == (DropBudget{}).Goal() || s.TwoBudgets() || s.byBudget() && !s.brief():
		return p.request(DropBudget{})
	}
	return nil
}

func (p *Plan) droppedBudget(err error) error {
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	p.budgetDropped, p.setback = true, nil
	return nil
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

// SeeBudget finds out whether the budget refuses only for evictions that are long over. Kubernetes notes them by
// the pod's name, so if a successor appears before it has seen the old pod go, that counts as down for two minutes.
// So does a pod that has turned Ready under our eviction, which then did not go through.
func (p *Plan) SeeBudget(budget *policyv1.PodDisruptionBudget) {
	var back int32
	for name, evicted := range budget.Status.DisruptedPods {
		if n := p.named(name); n != nil && n.Ready() && (!n.Pod.CreationTimestamp.Before(&evicted) || n.hasPod(n.asked)) {
			back++
		}
	}
	p.setback.budgetIsBehind = back > 0 && budget.Status.CurrentHealthy+back > budget.Status.DesiredHealthy
}
