// Package quota works out whether a namespace's ResourceQuotas have room for the pods and claims that an update makes. It is pure.
package quota

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Change is one pod taking another's place. Old is nil for a node that has none, and Next for one that leaves.
type Change struct {
	Node      string
	Old, Next *corev1.Pod
	// Excess is the answer to Next's dry run, if it did not fit beside Old. It has the last word on what Next needs.
	Excess *Excess
}

// Shortage is a pod that a quota has no room for.
type Shortage struct {
	Node, Quota string
	Resource    corev1.ResourceName
	// Others is what the namespace's other pods use by then.
	Needed, Others, Limit resource.Quantity
}

func (s *Shortage) Error() string { return s.Quota + " lacks " + string(s.Resource) }

// FirstShortage makes the changes in turn, and returns the first that fails, or nil.
func FirstShortage(quotas []*corev1.ResourceQuota, changes []Change) *Shortage {
	used := make([]corev1.ResourceList, len(quotas))
	for i, quota := range quotas {
		used[i] = corev1.ResourceList{}
		add(used[i], quota.Status.Used, (*resource.Quantity).Add)
	}
	for _, change := range changes {
		freed, needs := usage(change.Old), change.needs()
		for i, quota := range quotas {
			if covers(quota, change.Old) {
				add(used[i], freed, (*resource.Quantity).Sub)
			}
			if !covers(quota, change.Next) {
				continue
			}
			for _, name := range slices.Sorted(maps.Keys(quota.Status.Hard)) {
				needed, total := needs[name], used[i][name].DeepCopy()
				if total.Add(needed); needed.Sign() > 0 && total.Cmp(quota.Status.Hard[name]) > 0 {
					return &Shortage{Node: change.Node, Quota: quota.Name, Resource: name, Needed: needed, Others: used[i][name], Limit: quota.Status.Hard[name]}
				}
			}
			add(used[i], needs, (*resource.Quantity).Add)
		}
	}
	return nil
}

// Grows says whether the next pod may take more of some quota than the old one gives back.
func (c Change) Grows() bool {
	if c.Next == nil {
		return false
	}
	freed := usage(c.Old)
	for name, needed := range c.needs() {
		if needed.Cmp(freed[name]) > 0 {
			return true
		}
	}
	return c.changesScope()
}

func (c Change) changesScope() bool {
	return c.Old != nil && (c.Old.Spec.PriorityClassName != c.Next.Spec.PriorityClassName || isBestEffort(c.Old) != isBestEffort(c.Next))
}

func (c Change) needs() corev1.ResourceList {
	needs := usage(c.Next)
	if c.Excess != nil {
		maps.Copy(needs, c.Excess.Requested)
	}
	return needs
}

func add(total, amounts corev1.ResourceList, operation func(*resource.Quantity, resource.Quantity)) {
	for name, amount := range amounts {
		sum := total[name].DeepCopy()
		operation(&sum, amount)
		total[name] = sum
	}
}
