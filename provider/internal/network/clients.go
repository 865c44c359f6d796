package network

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Client is a Service through which clients reach the nodes.
type Client struct {
	Name string
	// Now is where it leads, and Wanted where the program has it lead. They are equal for one that is not in the cluster yet.
	Now, Wanted Route
}

// Moves says whether the program has the Service lead to other pods.
func (c Client) Moves() bool {
	return !maps.Equal(c.Now.Selector, c.Wanted.Selector) || !slices.Equal(c.Now.Ports, c.Wanted.Ports)
}

// Route is what a Service asks of a pod.
type Route struct {
	Selector map[string]string
	// Ports, if there are any, are the target ports of which a pod has to declare one.
	Ports []intstr.IntOrString
	// running are the selector's keys that no template has. A node's next pod is taken to get them as its present one has.
	running []string
}

// Node names the one node that the route is for, if it is for one.
func (r Route) Node() string { return r.Selector[appsv1.StatefulSetPodNameLabel] }

// Takes says whether the route leads to a pod, which may be nil, while that is Ready.
func (r Route) Takes(pod *corev1.Pod) bool {
	return pod != nil && r.matches(&pod.Spec, func(key string) (string, bool) { value, has := pod.Labels[key]; return value, has })
}

// TakesNext is Takes for the pod that a node gets from a template.
func (r Route) TakesNext(node Member, template *corev1.PodTemplateSpec) bool {
	return r.matches(&template.Spec, func(key string) (value string, has bool) {
		switch {
		case key == appsv1.StatefulSetPodNameLabel:
			return node.Name, true
		case key == appsv1.PodIndexLabel:
			return strconv.Itoa(node.Ordinal), true
		case node.Pod != nil && slices.Contains(r.running, key):
			value, has = node.Pod.Labels[key]
		default:
			value, has = template.Labels[key]
		}
		return value, has
	})
}

func (r Route) matches(pod *corev1.PodSpec, label func(key string) (string, bool)) bool {
	for key, wanted := range r.Selector {
		if value, has := label(key); !has || value != wanted {
			return false
		}
	}
	return len(r.Ports) == 0 || declaresAny(pod, r.Ports)
}

func declaresAny(pod *corev1.PodSpec, targets []intstr.IntOrString) bool {
	return slices.ContainsFunc(slices.Concat(pod.Containers, pod.InitContainers), func(container corev1.Container) bool {
		return slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool {
			return slices.Contains(targets, intstr.FromInt32(port.ContainerPort)) || slices.Contains(targets, intstr.FromString(port.Name))
		})
	})
}

// ClientsOf pairs the wanted Services with the live ones. sets are the wanted StatefulSets.
func (s Snapshot) ClientsOf(wanted []*corev1.Service, live map[string]*corev1.Service, sets []*appsv1.StatefulSet) (clients []Client) {
	if len(wanted) == 0 {
		return nil
	}
	keys := map[string]bool{appsv1.StatefulSetPodNameLabel: true}
	templates := s.Fallbacks()
	for _, set := range slices.Concat(sets, slices.Collect(maps.Values(s.Sets))) {
		templates = append(templates, &set.Spec.Template)
	}
	for _, template := range templates {
		for key := range template.Labels {
			keys[key] = true
		}
	}
	routeOf := func(service, other *corev1.Service) Route {
		route := Route{Selector: service.Spec.Selector, Ports: portsToDeclare(service, other, templates)}
		route.running = slices.DeleteFunc(slices.Collect(maps.Keys(route.Selector)), func(key string) bool { return keys[key] })
		return route
	}
	for _, service := range wanted {
		now := cmp.Or(live[service.Name], service)
		clients = append(clients, Client{Name: service.Name, Now: routeOf(now, service), Wanted: routeOf(service, now)})
	}
	return clients
}

// ClientsAmong takes each Service of the network for one of clients, but for the headless one that the StatefulSets name.
func (s Snapshot) ClientsAmong(services map[string]*corev1.Service) []Client {
	services = maps.Clone(services)
	for _, set := range s.Sets {
		delete(services, set.Spec.ServiceName)
	}
	sorted := slices.SortedFunc(maps.Values(services), func(a, b *corev1.Service) int { return strings.Compare(a.Name, b.Name) })
	return s.ClientsOf(sorted, services, nil)
}

// portsToDeclare are a Service's targets if all are names. A pod may listen on a number that it does not declare, so a number
// counts only where the Service's other version has another in its place, and a template does declare it.
func portsToDeclare(service, other *corev1.Service, templates []*corev1.PodTemplateSpec) []intstr.IntOrString {
	own, others := targetsOf(service), targetsOf(other)
	without := func(targets, drop []intstr.IntOrString) []intstr.IntOrString {
		return slices.DeleteFunc(slices.Clone(targets), func(target intstr.IntOrString) bool { return slices.Contains(drop, target) })
	}
	if swapped := without(own, others); len(swapped) > 0 && len(without(others, own)) > 0 &&
		slices.ContainsFunc(templates, func(template *corev1.PodTemplateSpec) bool { return declaresAny(&template.Spec, swapped) }) {
		return swapped
	}
	if slices.ContainsFunc(own, func(target intstr.IntOrString) bool { return target.Type == intstr.Int }) {
		return nil
	}
	return own
}

func targetsOf(service *corev1.Service) (targets []intstr.IntOrString) {
	for _, port := range service.Spec.Ports {
		if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
		targets = append(targets, port.TargetPort)
	}
	return targets
}
