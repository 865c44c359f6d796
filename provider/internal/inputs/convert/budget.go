package convert

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// carryBudget never leaves a pod under two budgets, since Kubernetes then refuses to evict it.
func (c *conversion) carryBudget() {
	var covering []*budget
	exact := false
	for _, budget := range c.budgets {
		selector, err := metav1.LabelSelectorAsSelector(budget.typed.Spec.Selector)
		if err != nil {
			c.faults.add(budget.subject, "spec.selector: %v", err)
			continue
		}
		selectsSome := slices.ContainsFunc(c.sets, func(s *set) bool { return s.isSelectedBy(selector) })
		if !c.inNamespace(budget.typed.Namespace) || !selectsSome && budget.name != c.network {
			c.notes.add(budget.subject, "is left out, since it covers none of the nodes: go on managing it as you do now")
			continue
		}
		_, shared := c.foreignOwner(selector)
		covering, exact = append(covering, budget), c.matchesAll(selector) && !shared
	}

	switch {
	case len(covering) == 1 && exact && covering[0].name == c.network && c.allowance(covering[0]) > 0:
		c.adoptBudget(covering[0])
	case len(covering) > 0:
		c.inputs = tree.Set(c.inputs, property.New(false), "disruptionBudget")
		for _, budget := range covering {
			if len(covering) == 1 && exact && c.allowance(budget) <= 0 {
				c.warnings.add(budget.subject, "allows no eviction, so no update could restart a node: delete it, and remove the input disruptionBudget")
				continue
			}
			c.notes.add(budget.subject, "is left out, and disruptionBudget is false to make way for it: keep it, or delete it and remove that input")
		}
	case every(c.sets, func(s *set) bool { return s.ours() && s.typed.UID == "" }):
		// This is what render printed, and it prints the budget if there is one.
		c.inputs = tree.Set(c.inputs, property.New(false), "disruptionBudget")
	default:
		c.notes.add(subject{"network", c.network}, "gets a PodDisruptionBudget that lets one node go at a time: set disruptionBudget to false if another covers its pods")
	}
}

// allowance is how many nodes a budget lets go, with percentages rounded up as Kubernetes does.
func (c *conversion) allowance(budget *budget) int {
	nodes, spec := c.nodeCount(), budget.typed.Spec
	count, err := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(spec.MaxUnavailable, ptr.Deref(spec.MinAvailable, intstr.FromInt32(0))), nodes, true)
	switch {
	case err != nil:
		return 0
	case spec.MaxUnavailable != nil:
		return count
	case count == 0:
		return max(nodes, 1)
	}
	return nodes - count
}

func (c *conversion) adoptBudget(budget *budget) {
	c.budget = budget
	allowed, spec := c.allowance(budget), budget.typed.Spec
	if allowed != 1 {
		c.inputs = tree.Set(c.inputs, tree.Int(allowed), "maxUnavailable")
	}
	if spec.MinAvailable == nil || spec.MinAvailable.Type != intstr.Int || ptr.Deref(spec.UnhealthyPodEvictionPolicy, "") != policyv1.AlwaysAllow {
		c.notes.add(budget.subject, "becomes the network's own, with maxUnavailable %d, and always lets a pod go that is not Ready: "+
			"set disruptionBudget to false to keep it as it is", allowed)
	}
	c.noteLeftOver(budget.subject, "spec", without(tree.Get(budget.body, "spec"), "selector", "minAvailable", "maxUnavailable", "unhealthyPodEvictionPolicy"))
}
