package takeover

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// checkImport is for a Service or the budget. A preview cannot leave that to the provider, whose dry run would conflict with the old owner.
func (c *check) checkImport(ctx context.Context, object Object, live metav1.Object) error {
	if object.HasUnknowns {
		return nil
	}
	if live, ok := live.(*corev1.Service); ok {
		wanted, err := decode[corev1.Service](object)
		if err != nil || !c.keepsAddresses(live, wanted.Spec) {
			return err
		}
		c.warnOfLostSettings(live, wanted)
		if err := c.checkSelected(ctx, live, wanted.Spec.Selector); err != nil {
			return err
		}
	}
	if live, ok := live.(*policyv1.PodDisruptionBudget); ok {
		if err := c.checkCovered(ctx, live); err != nil {
			return err
		}
	}
	return c.refuseIfDenied(drift.RefOf(object.Unstructured).String()+" cannot be changed to what the program says", c.api.TryAdopted(ctx, object.Unstructured, live))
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
	for _, field := range []struct {
		name        string
		old, wanted []string
	}{
		{"externalIPs", old.ExternalIPs, wanted.ExternalIPs},
		{"loadBalancerIP", strings.Fields(old.LoadBalancerIP), strings.Fields(wanted.LoadBalancerIP)},
		{"loadBalancerSourceRanges", old.LoadBalancerSourceRanges, wanted.LoadBalancerSourceRanges},
	} {
		if !sets.New(field.wanted...).HasAll(field.old...) {
			c.refuse("Service %s has %s in spec.%s, which the program lacks.\nAdd that. %s", live.Name, report.List(field.old), field.name, editLater)
		}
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

// warnOfLostSettings is for a load balancer, which a cloud sets up by the Service's annotations.
func (c *check) warnOfLostSettings(live, wanted *corev1.Service) {
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(live.Annotations)), func(key string) bool {
		return metav1.HasAnnotation(wanted.ObjectMeta, key) || toolsMark.MatchString(key)
	})
	if len(lost) > 0 && live.Spec.Type == corev1.ServiceTypeLoadBalancer {
		c.warn("the program lacks these annotations of Service %s, which may set up its load balancer: %s. Add those that a controller has not written.", live.Name, report.List(lost))
	}
}

var toolsMark = regexp.MustCompile(`^(kubectl\.kubernetes\.io|meta\.helm\.sh|pulumi\.com|nodenetwork)/`)

// succeeds follows the API server, which keeps an unstated node port only for a port of the same name.
func succeeds(wanted, old corev1.ServicePort) bool {
	if old.NodePort == 0 {
		return wanted.Port == old.Port
	}
	return wanted.NodePort == old.NodePort || wanted.NodePort == 0 && wanted.Name == old.Name && wanted.Port == old.Port
}
