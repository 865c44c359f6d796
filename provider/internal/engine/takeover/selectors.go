package takeover

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// This file compares which pods are selected before a takeover and after it.

// reselected names the running pods that only the old selector matches, and those that only the new one will.
func (c *check) reselected(ctx context.Context, old labels.Selector, wanted map[string]string) (dropped, gained []string, err error) {
	if c.running == nil {
		pods, err := c.api.AllPods(ctx, c.namespace)
		if err != nil {
			return nil, nil, err
		}
		c.running = c.Cleared(network.Snapshot{Pods: pods}).Pods
	}
	for _, name := range slices.Sorted(maps.Keys(c.running)) {
		pod := c.running[name]
		switch before, after := old.Matches(labels.Set(pod.Labels)), has(pod, wanted); {
		case pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		case before && !after:
			dropped = append(dropped, name)
		case after && !before:
			gained = append(gained, name)
		}
	}
	return dropped, gained, nil
}

func (c *check) checkSelected(ctx context.Context, live *corev1.Service, wanted map[string]string) error {
	old := labels.Nothing()
	if len(live.Spec.Selector) > 0 {
		old = labels.SelectorFromValidatedSet(live.Spec.Selector)
	}
	dropped, gained, err := c.reselected(ctx, old, wanted)
	if len(dropped) > 0 {
		kind := finding.ServiceDropsPods
		if live.Name == c.headlessService() {
			kind = finding.HeadlessServiceDropsPods
		}
		c.refuse(finding.Finding{Kind: kind, Object: serviceRef(live.Name), Nodes: dropped})
	}
	switch {
	case len(gained) == 0:
	case live.Name == c.headlessService():
		c.warn(finding.Finding{Kind: finding.HeadlessServiceGainsPods, Object: serviceRef(live.Name), Nodes: gained})
	default:
		c.refuse(finding.Finding{Kind: finding.ServiceGainsPods, Object: serviceRef(live.Name), Nodes: gained, Have: labels.FormatLabels(live.Spec.Selector)})
	}
	return err
}

func (c *check) checkCovered(ctx context.Context, live *policyv1.PodDisruptionBudget) error {
	old, err := metav1.LabelSelectorAsSelector(live.Spec.Selector)
	if err != nil {
		return err
	}
	dropped, _, err := c.reselected(ctx, old, c.keys.Selector(c.network))
	if len(dropped) > 0 {
		c.warn(finding.Finding{Kind: finding.BudgetDropsPods, Object: drift.Ref{Kind: budget, Name: live.Name}, Nodes: dropped})
	}
	return err
}

// selects says whether a selector matches one of a StatefulSet's pods, once they have the network's labels.
func selects(selector labels.Selector, pods []*corev1.Pod, added map[string]string) bool {
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return selector.Matches(labels.Merge(pod.Labels, added)) })
}

func (c *check) checkOtherBudgets() {
	for _, name := range slices.Sorted(maps.Keys(c.found.Budgets)) {
		selector, err := metav1.LabelSelectorAsSelector(c.found.Budgets[name].Spec.Selector)
		if err != nil || name == c.network || !c.spec.DisruptionBudget {
			continue
		}
		for _, instance := range c.instances {
			if selects(selector, c.pods[instance.StatefulSet], c.labelsOf(instance)) {
				c.refuse(finding.Finding{Kind: finding.SecondBudget, Object: drift.Ref{Kind: budget, Name: name}, Namespace: c.namespace})
			}
		}
	}
}

// warnOfLostSelectors is for the Services that stay with someone else.
func (c *check) warnOfLostSelectors() {
	others := maps.Clone(c.found.Services)
	maps.DeleteFunc(others, func(name string, _ *corev1.Service) bool {
		return c.objects[serviceRef(name)].Unstructured != nil
	})
	for _, instance := range c.instances {
		live, wanted := c.Sets[instance.StatefulSet], c.objects[drift.Ref{Kind: statefulSet, Name: instance.StatefulSet}]
		if live == nil || wanted.PodLabelsUnknown {
			continue
		}
		kept, _, _ := unstructured.NestedStringMap(wanted.Object, "spec", "template", "metadata", "labels")
		for _, name := range slices.Sorted(maps.Keys(others)) {
			selector := others[name].Spec.Selector
			for _, key := range slices.Sorted(maps.Keys(selector)) {
				value, inTemplate := live.Spec.Template.Labels[key]
				if now, stays := kept[key]; inTemplate && (!stays || now != value) && selects(labels.SelectorFromValidatedSet(selector), c.pods[live.Name], nil) {
					c.warn(finding.Finding{Kind: finding.ServiceLosesLabel, Object: serviceRef(name), Field: key, Have: value})
				}
			}
		}
	}
}
