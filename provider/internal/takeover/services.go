package takeover

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/tree"
)

// checkImport is for a Service or the budget. A preview cannot leave that to the provider, whose dry run would conflict with the old owner.
func (c *check) checkImport(ctx context.Context, object render.Object, live metav1.Object) error {
	body, whole, err := decode[unstructured.Unstructured](object)
	if err != nil || !whole {
		return err
	}
	if live, ok := live.(*corev1.Service); ok {
		wanted, _, err := decode[corev1.Service](object)
		if err != nil || !c.keepsAddresses(live, wanted.Spec) {
			return err
		}
	}
	return c.refuseIfDenied(object.Kind+" "+object.Name+" cannot be changed to what the program says", c.client.TryAdopted(ctx, body, live))
}

// keepsAddresses refuses whatever would move a Service from under its clients.
func (c *check) keepsAddresses(live *corev1.Service, wanted corev1.ServiceSpec) bool {
	old, refusals := live.Spec, len(c.Refusals)
	switch {
	case wanted.ClusterIP != old.ClusterIP && (wanted.ClusterIP != "" || old.ClusterIP == corev1.ClusterIPNone):
		c.refuse("Service %s has the clusterIP %q, and the program gives it %q. That cannot change.\n"+
			"Use the name for an entry of services with the same clusterIP, or delete the Service first.", live.Name, old.ClusterIP, wanted.ClusterIP)
	case old.Type != corev1.ServiceTypeClusterIP && wanted.Type != old.Type:
		c.refuse("Service %s has the type %s, and would lose its outside address as a %s.\nSet its spec.type to %[2]s. %[4]s",
			live.Name, old.Type, cmp.Or(wanted.Type, corev1.ServiceTypeClusterIP), editLater)
	}
	for _, port := range old.Ports {
		switch {
		case slices.ContainsFunc(wanted.Ports, func(kept corev1.ServicePort) bool { return succeeds(kept, port) }):
		case port.NodePort != 0 && wanted.Type == old.Type:
			c.refuse("Service %s would lose the node port %d of its port %d.\nGive it a port with nodePort: %[2]d. %[4]s", live.Name, port.NodePort, port.Port, editLater)
		default:
			c.warn("Service %s loses its port %d, which the program lacks.", live.Name, port.Port)
		}
	}
	return len(c.Refusals) == refusals
}

// succeeds follows the API server, which keeps an unstated node port only for a port of the same name.
func succeeds(wanted, old corev1.ServicePort) bool {
	if old.NodePort == 0 {
		return wanted.Port == old.Port
	}
	return wanted.NodePort == old.NodePort || wanted.NodePort == 0 && wanted.Name == old.Name && wanted.Port == old.Port
}

// selects says whether a selector matches one of a StatefulSet's pods, once they have the network's labels.
func selects(selector labels.Selector, pods []*corev1.Pod, added map[string]string) bool {
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return selector.Matches(labels.Merge(pod.Labels, added)) })
}

func (c *check) checkOtherBudgets() {
	for _, name := range slices.Sorted(maps.Keys(c.found.Budgets)) {
		selector, err := metav1.LabelSelectorAsSelector(c.found.Budgets[name].Spec.Selector)
		if err != nil || name == c.network.Name || !c.network.DisruptionBudget {
			continue
		}
		for _, instance := range c.network.Instances {
			if selects(selector, c.pods[instance.StatefulSet], c.labelsOf(instance)) {
				c.refuse("PodDisruptionBudget %s covers the pods, and Kubernetes evicts no pod that two budgets cover.\n"+
					"Set disruptionBudget to false to keep it, or run `kubectl delete poddisruptionbudget --namespace %s %[1]s`.", name, c.namespace)
			}
		}
	}
}

// warnOfLostSelectors is for the Services that stay with someone else.
func (c *check) warnOfLostSelectors(objects render.Objects) {
	others := maps.Clone(c.found.Services)
	for _, object := range append(slices.Clip(objects.Services), objects.Headless) {
		delete(others, object.Name)
	}
	for i, instance := range c.network.Instances {
		live, kept := c.Sets[instance.StatefulSet], tree.Get(objects.StatefulSets[i].Body.Get("spec"), "template", "metadata", "labels")
		if live == nil || kept.HasComputed() {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(others)) {
			selector := others[name].Spec.Selector
			for _, key := range slices.Sorted(maps.Keys(selector)) {
				value, inTemplate := live.Spec.Template.Labels[key]
				if now := tree.Get(kept, key); inTemplate && (!now.IsString() || now.AsString() != value) && selects(labels.SelectorFromValidatedSet(selector), c.pods[live.Name], nil) {
					c.warn("Service %s selects pods by the label %s=%s, and loses each node as it restarts without that. Add it to template.metadata.labels.", name, key, value)
				}
			}
		}
	}
}
