package takeover

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
)

func serviceRef(name string) drift.Ref { return drift.Ref{Kind: service, Name: name} }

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
	return c.refuseIfDenied(finding.Finding{Kind: finding.CannotChangeObject, Object: drift.RefOf(object.Unstructured)}, c.api.TryAdopted(ctx, object.Unstructured, live))
}

// keepsAddresses refuses whatever would move a Service from under its clients.
func (c *check) keepsAddresses(live *corev1.Service, wanted corev1.ServiceSpec) bool {
	old, ref, earlier := live.Spec, serviceRef(live.Name), len(c.Findings)
	switch {
	case wanted.ClusterIP != old.ClusterIP && (wanted.ClusterIP != "" || old.ClusterIP == corev1.ClusterIPNone):
		c.refuse(finding.Finding{Kind: finding.ClusterIPDiffers, Object: ref, Have: old.ClusterIP, Want: wanted.ClusterIP})
	case old.Type != corev1.ServiceTypeClusterIP && wanted.Type != old.Type:
		c.refuse(finding.Finding{Kind: finding.ServiceTypeDiffers, Object: ref, Have: string(old.Type), Want: string(cmp.Or(wanted.Type, corev1.ServiceTypeClusterIP))})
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
			c.refuse(finding.Finding{Kind: finding.AddressesLacking, Object: ref, Field: field.name, Names: field.old})
		}
	}
	for _, port := range old.Ports {
		switch {
		case slices.ContainsFunc(wanted.Ports, func(kept corev1.ServicePort) bool { return succeeds(kept, port) }):
		case port.NodePort != 0 && wanted.Type == old.Type:
			c.refuse(finding.Finding{Kind: finding.NodePortLacking, Object: ref, Have: fmt.Sprint(port.Port), Want: fmt.Sprint(port.NodePort)})
		default:
			c.warn(finding.Finding{Kind: finding.PortLacking, Object: ref, Have: fmt.Sprint(port.Port)})
		}
	}
	return !c.Findings[earlier:].Refuses()
}

// warnOfLostSettings is for a load balancer, which a cloud sets up by the Service's annotations.
func (c *check) warnOfLostSettings(live, wanted *corev1.Service) {
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(live.Annotations)), func(key string) bool {
		return metav1.HasAnnotation(wanted.ObjectMeta, key) || toolsMark.MatchString(key)
	})
	if len(lost) > 0 && live.Spec.Type == corev1.ServiceTypeLoadBalancer {
		c.warn(finding.Finding{Kind: finding.AnnotationsLacking, Object: serviceRef(live.Name), Names: lost})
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
