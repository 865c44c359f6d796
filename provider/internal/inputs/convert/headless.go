package convert

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// headless is the network's one headless Service.
type headless struct {
	name string
	// source is nil if the file does not have it.
	source *service
}

func (c *conversion) serviceNamed(name string) *service {
	at := slices.IndexFunc(c.services, func(s *service) bool { return s.name == name && c.inNamespace(s.typed.Namespace) })
	if at < 0 {
		return nil
	}
	return c.services[at]
}

// chooseHeadless takes the serviceName that keeps the most nodes' addresses. A Service with an address
// of its own, or for other pods, cannot become the headless one without failing its clients.
func (c *conversion) chooseHeadless() headless {
	chosen, most, nodes := naming.HeadlessService(c.network), -1, map[string]int{}
	for _, s := range c.sets {
		nodes[s.typed.Spec.ServiceName] += s.replicas()
	}
	fits := func(service *service) bool {
		return service.typed.Spec.ClusterIP == corev1.ClusterIPNone && len(c.setsMatching(service.typed.Spec.Selector)) > 0
	}
	for _, s := range c.sets {
		name := s.typed.Spec.ServiceName
		if service := c.serviceNamed(name); name != "" && nodes[name] > most && (service == nil || fits(service)) {
			chosen, most = name, nodes[name]
		}
	}
	for service := c.serviceNamed(chosen); service != nil && !fits(service); service = c.serviceNamed(chosen) {
		chosen += "-headless"
	}
	return headless{chosen, c.serviceNamed(chosen)}
}

func (c *conversion) carryHeadless() {
	c.headless = c.chooseHeadless()
	name, service := c.headless.name, c.headless.source
	if name != naming.HeadlessService(c.network) {
		c.inputs = tree.Set(c.inputs, property.New(name), "headlessService", "name")
	}
	for _, s := range c.sets {
		switch was := s.typed.Spec.ServiceName; {
		case was == name && service == nil:
			c.warnings.add(subject{serviceKind, name}, "is the serviceName, but is not in the file, so the network makes it with no ports: if it exists, add it and convert again")
		case was == name:
		case was == "":
			c.notes.add(s.subject, "has no serviceName, and gets the headless Service %s, which needs no action", name)
		case slices.ContainsFunc(c.sets, func(other *set) bool { return other.typed.Spec.ServiceName == name }):
			c.warnings.add(s.subject, "serviceName %s becomes %s, since a network has one, so the DNS names POD.%[1]s end: "+
				"change what uses them, or convert this StatefulSet by itself", was, name)
		default:
			c.warnings.add(s.subject, "serviceName %s is not a headless Service of its pods, and becomes %s: change whatever uses the DNS names POD.%[1]s", was, name)
		}
	}
	if service == nil {
		return
	}

	spec := c.withoutAllocations(service)
	c.inputs = put(c.inputs, tree.Get(spec, "ports"), "headlessService", "ports")
	noteUnknown[[]corev1.ServicePort](c, service.subject, "spec.ports", tree.Get(spec, "ports"))
	c.noteLeftOver(service.subject, "spec", without(spec, "ports", "clusterIP", "selector", "publishNotReadyAddresses"))
	if !service.typed.Spec.PublishNotReadyAddresses {
		c.warnings.add(service.subject, "publishNotReadyAddresses becomes true, so this DNS name will also list nodes that are not Ready. Clients should use a Service from the input services")
	}
	selector := labels.Set(service.typed.Spec.Selector)
	if len(c.setsBehind(selector)) < len(c.sets) || selector.Has(appsv1.StatefulSetPodNameLabel) || selector.Has(appsv1.PodIndexLabel) {
		c.warnings.add(service.subject, "selected some of the nodes, and as the headless Service selects them all: check its clients")
	}
	if owner, shared := c.foreignOwner(selector.AsSelector()); shared {
		c.warnings.add(service.subject, "as the headless Service, no longer selects the pods of %s: give them a Service of their own", owner)
	} else {
		c.noteIfNarrowed(service)
	}
}
