package checks

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// checkBudgets refuses an update whose evictions someone else's disruption budget would never allow. Kubernetes evicts no pod that
// two budgets cover. Where this update evicts none of those it warns, since a drain would hang in the same way.
func (c *check) checkBudgets(ctx context.Context) (found finding.List, err error) {
	if !c.pacesStops() || len(c.moving) == 0 && !slices.ContainsFunc(c.plan.Nodes, changes) {
		return nil, nil
	}
	budgets, err := c.Cluster.Budgets(ctx, c.Live.Namespace)
	if own := budgets[c.Live.Name]; own != nil && (c.Spec.DisruptionBudget || !c.Kept && naming.NetworkOf(own.Labels) == c.Live.Name) {
		delete(budgets, own.Name) // The update writes it, or deletes it when it is in the way.
	}
	evicted, covered := sets.New(slices.Concat(c.plan.Queue, c.moving)...), sets.New[*plan.Node]()
	for _, name := range slices.Sorted(maps.Keys(budgets)) {
		budget := budgets[name]
		selector, invalid := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if invalid != nil || budget.DeletionTimestamp != nil {
			continue
		}
		nodes := c.plan.Where(func(n *plan.Node) bool { return n.Present() && selector.Matches(labels.Set(n.Pod.Labels)) })
		kind, blocked := finding.BudgetAllowsNone, where(nodes, func(n *plan.Node) bool { return c.Spec.DisruptionBudget || covered.Has(n) })
		if covered.Insert(nodes...); len(blocked) > 0 {
			kind = finding.BudgetsOverlap
		} else if status := budget.Status; network.BudgetFault(budget) != "" ||
			status.ObservedGeneration == budget.Generation && status.DesiredHealthy >= status.ExpectedPods+int32(len(c.plan.Where(c.isAdded))) {
			blocked = where(nodes, (*plan.Node).Ready)
		}
		f := facts{Other: name, Namespace: c.Live.Namespace, Nodes: names(blocked), Details: detailIf(c.Spec.DisruptionBudget, finding.OwnBudgetCanGo)}
		if slices.ContainsFunc(blocked, func(n *plan.Node) bool {
			return evicted.Has(n) && !n.InPlace && n.Pod.Status.Phase != corev1.PodPending
		}) {
			found = append(found, c.refusalUnless(c.dependsOn("PodDisruptionBudget"), kind, f)...)
		} else {
			found = append(found, ifAny(finding.Warning, kind, f)...)
		}
	}
	return found, err
}
