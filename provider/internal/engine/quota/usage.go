package quota

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resources "k8s.io/component-helpers/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
)

const podObjects = "count/pods"

// usage is what a pod, which may be nil, counts for under each name that a quota can give it.
func usage(pod *corev1.Pod) corev1.ResourceList {
	if pod == nil {
		return nil
	}
	one := *resource.NewQuantity(1, resource.DecimalSI)
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return corev1.ResourceList{podObjects: one}
	}
	used := corev1.ResourceList{podObjects: one, corev1.ResourcePods: one}
	for name, amount := range resources.PodRequests(withDefaultRequests(pod), resources.PodResourcesOptions{}) {
		used[name], used[corev1.DefaultResourceRequestsPrefix+name] = amount, amount
	}
	for name, amount := range resources.PodLimits(pod, resources.PodResourcesOptions{}) {
		used["limits."+name] = amount
	}
	return used
}

// withDefaultRequests lets a limit stand for a request, as the API server does.
func withDefaultRequests(pod *corev1.Pod) *corev1.Pod {
	defaulted := *pod
	defaulted.Spec.InitContainers, defaulted.Spec.Containers = slices.Clone(pod.Spec.InitContainers), slices.Clone(pod.Spec.Containers)
	for container := range placement.Containers(&defaulted) {
		container.Resources.Requests = maps.Clone(container.Resources.Requests)
		placement.RequestLimits(&container.Resources, nil)
	}
	return &defaulted
}

func isBestEffort(pod *corev1.Pod) bool {
	used := usage(pod)
	return !slices.ContainsFunc([]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceLimitsCPU, corev1.ResourceLimitsMemory},
		func(name corev1.ResourceName) bool { return !used.Name(name, resource.DecimalSI).IsZero() })
}

// covers says whether a pod, which may be nil, is in all of a quota's scopes.
func covers(quota *corev1.ResourceQuota, pod *corev1.Pod) bool {
	var scopes []corev1.ScopedResourceSelectorRequirement
	for _, scope := range quota.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if selector := quota.Spec.ScopeSelector; selector != nil {
		scopes = append(scopes, selector.MatchExpressions...)
	}
	return pod != nil && !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(scope, pod) })
}

func inScope(scope corev1.ScopedResourceSelectorRequirement, pod *corev1.Pod) bool {
	switch class := pod.Spec.PriorityClassName; scope.ScopeName {
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		return isBestEffort(pod) == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopeNotTerminating:
		return true // A StatefulSet's pod has no deadline.
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return looksAcrossNamespaces(pod.Spec.Affinity)
	case corev1.ResourceQuotaScopePriorityClass:
		if scope.Operator == corev1.ScopeSelectorOpIn || scope.Operator == corev1.ScopeSelectorOpNotIn {
			return slices.Contains(scope.Values, class) == (scope.Operator == corev1.ScopeSelectorOpIn)
		}
		return (class != "") == (scope.Operator == corev1.ScopeSelectorOpExists)
	}
	return false
}

func looksAcrossNamespaces(affinity *corev1.Affinity) bool {
	return slices.ContainsFunc(placement.PodTerms(affinity), func(term corev1.PodAffinityTerm) bool {
		return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
	})
}
