package convert

import (
	"encoding/json"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// client is a Service that becomes an entry of services.
type client struct {
	*service
	// spec is the source's, without what the server allocated.
	spec property.Value
	// key and entry are its place in services.
	key   string
	entry property.Value
}

func (c *conversion) carryServices() {
	for _, service := range c.services {
		selector := labels.Set(service.typed.Spec.Selector)
		switch owner, shared := c.foreignOwner(selector.AsSelector()); {
		case service == c.headless.source:
		case len(selector) == 0 || service.typed.Spec.Type == corev1.ServiceTypeExternalName:
			c.notes.add(service.subject, "is left out, since it does not go by a selector: go on managing it as you do now")
		case len(c.setsBehind(selector)) == 0:
			c.notes.add(service.subject, "is left out, since it selects none of the pod templates: go on managing it as you do now")
		case shared:
			c.warnings.add(service.subject, "is left out, since it also selects the pods of %s: go on managing it as you do now", owner)
		default:
			if keys := c.runTimeLabels(selector); len(keys) > 0 {
				c.warnings.add(service.subject, "selects by %s, which the pods can only get as they run: if it is for other pods, take it out of the file and convert again", listed(keys))
			}
			c.noteIfNarrowed(service)
			c.clients = append(c.clients, c.newClient(service))
		}
	}
}

func (c *conversion) newClient(service *service) *client {
	spec := c.withoutAllocations(service)
	noteUnknown[corev1.ServiceSpec](c, service.subject, "spec", spec)
	selector := tree.Get(spec, "selector")
	return &client{service: service, spec: spec, entry: tree.Map(tree.Fields{
		"instance": tree.Get(selector, c.keys.Instance()),
		"spec":     put(spec, without(selector, c.keys.All()...), "selector"),
	})}
}

// noteIfNarrowed warns of a selector that may be meant for more pods than the file has, since a network's Services select only its nodes.
func (c *conversion) noteIfNarrowed(service *service) {
	selector := labels.Set(service.typed.Spec.Selector)
	if !selector.Has(appsv1.StatefulSetPodNameLabel) && mayReachOthers(selector.AsSelector(), c.keys.Selector(c.network)) &&
		mayReachOthers(selector.AsSelector(), identity(c.setsBehind(selector))) {
		c.warnings.add(service.subject, "will select only this network's pods: check that no others have %s", selector)
	}
}

// withoutAllocations returns a Service's spec without the addresses that the server chose, which another cluster could not give.
// Node ports stay, since firewalls and peers outside the cluster know them.
func (c *conversion) withoutAllocations(service *service) property.Value {
	spec, live := tree.Get(service.body, "spec"), service.typed.Spec
	if service.typed.UID == "" && service.typed.ResourceVersion == "" {
		if live.ClusterIP == corev1.ClusterIPNone {
			return without(spec, "clusterIPs")
		}
		return spec
	}
	var applied struct {
		Spec struct{ ClusterIP string }
	}
	pinned := json.Unmarshal([]byte(service.typed.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) == nil && applied.Spec.ClusterIP == live.ClusterIP
	if !pinned || len(live.ClusterIPs) < 2 {
		spec = without(spec, "clusterIPs")
	}
	if slices.Equal(live.IPFamilies, []corev1.IPFamily{corev1.IPv4Protocol}) {
		spec = without(spec, "ipFamilies")
	}
	if !pinned && live.ClusterIP != corev1.ClusterIPNone && live.ClusterIP != "" {
		c.notes.add(service.subject, "clusterIP is left to the server, and takeOver keeps the present one: set it in spec only if a new Service must have it too")
		spec = without(spec, "clusterIP")
	}
	return spec
}

func (c *conversion) addServices() {
	taken, entries := map[string]*client{}, tree.Fields{}
	add := func(client *client, key string, entry property.Value) {
		client.key, taken[key], entries[key] = key, client, entry
	}
	for _, group := range c.perNodeGroups() {
		for _, client := range group.clients {
			add(client, group.key, group.entry)
		}
	}
	// Those whose keys give their names choose first.
	for _, client := range c.clients {
		if key := c.shortName(client.name, ""); client.key == "" && client.name == c.network+"-"+key && taken[key] == nil {
			add(client, key, client.entry)
		}
	}
	for _, client := range c.clients {
		if client.key == "" {
			add(client, freeName(c.shortName(client.name, "client"), taken), tree.Set(client.entry, property.New(client.name), "name"))
		}
	}
	c.inputs = put(c.inputs, tree.UnlessEmpty(property.New(entries)), "services")
}
