package quota

import (
	"maps"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Excess is the API server's answer that a pod does not fit beside all that exist, the one that it is to replace among them.
// It names the first such quota, and only the resources that fall short.
type Excess struct {
	Quota                    string
	Requested, Used, Limited corev1.ResourceList
}

var excess = regexp.MustCompile(`exceeded quota: (\S+), requested: (\S+), used: (\S*), limited: (\S+)`)

// ParseExcess returns nil for any other answer. The server gives no structured cause.
func ParseExcess(message string) *Excess {
	parts := excess.FindStringSubmatch(message)
	if parts == nil {
		return nil
	}
	var lists [3]corev1.ResourceList
	for i, text := range parts[2:] {
		lists[i] = corev1.ResourceList{}
		for entry := range strings.SplitSeq(text, ",") {
			name, amount, _ := strings.Cut(entry, "=")
			quantity, err := resource.ParseQuantity(amount)
			if err != nil {
				return nil
			}
			lists[i][corev1.ResourceName(name)] = quantity
		}
	}
	return &Excess{Quota: parts[1], Requested: lists[0], Used: lists[1], Limited: lists[2]}
}

// FitsInPlaceOfItsLike says whether the object would fit once another that uses as much has gone. It is false of nil.
func (e *Excess) FitsInPlaceOfItsLike() bool {
	if e == nil {
		return false
	}
	for name, limit := range e.Limited {
		if limit.Cmp(e.Used[name]) < 0 {
			return false
		}
	}
	return true
}

// Named returns the quotas as far as the changes' dry runs have told of them, for an account that may not list them.
// Their scopes are not known, so an old pod that may be in another frees nothing.
func Named(changes []Change) (quotas []*corev1.ResourceQuota) {
	byName := map[string]*corev1.ResourceQuota{}
	for _, change := range changes {
		if change.Excess == nil {
			continue
		}
		quota := byName[change.Excess.Quota]
		if quota == nil {
			quota = &corev1.ResourceQuota{Status: corev1.ResourceQuotaStatus{Hard: corev1.ResourceList{}, Used: corev1.ResourceList{}}}
			quota.Name, byName[change.Excess.Quota], quotas = change.Excess.Quota, quota, append(quotas, quota)
		}
		maps.Copy(quota.Status.Hard, change.Excess.Limited)
		maps.Copy(quota.Status.Used, change.Excess.Used)
		if change.changesScope() {
			quota.Spec.ScopeSelector = scopeOf(change.Next)
		}
	}
	return quotas
}

func scopeOf(pod *corev1.Pod) *corev1.ScopeSelector {
	effort := corev1.ResourceQuotaScopeNotBestEffort
	if isBestEffort(pod) {
		effort = corev1.ResourceQuotaScopeBestEffort
	}
	return &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{
		{ScopeName: effort},
		{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn, Values: []string{pod.Spec.PriorityClassName}},
	}}
}
