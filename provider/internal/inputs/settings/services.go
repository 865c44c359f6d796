package settings

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

var serviceInputs = []string{"spec", "name", "labels", "annotations", "instance", "perNode"}

// ServiceTarget is one Service object that an entry of services comes to.
type ServiceTarget struct {
	Name string
	// Instance and Node narrow its selector, unless they are empty.
	Instance, Node string
}

// Targets lists the Service objects of an entry: one, or with perNode one for each node.
func (n Network) Targets(service Service) []ServiceTarget {
	name := cmp.Or(service.ExactName, n.Name+"-"+service.Name)
	if !service.PerNode {
		return []ServiceTarget{{Name: name, Instance: service.Instance}}
	}
	var targets []ServiceTarget
	for _, instance := range n.behind(service) {
		for ordinal := range instance.Replicas {
			targets = append(targets, ServiceTarget{
				Name:     naming.NodeName(name+"-"+instance.Name, ordinal),
				Instance: instance.Name,
				Node:     naming.NodeName(instance.StatefulSet, ordinal),
			})
		}
	}
	return targets
}

func (n Network) behind(service Service) []Instance {
	if service.Instance == "" {
		return n.Instances
	}
	return slices.DeleteFunc(slices.Clone(n.Instances), func(i Instance) bool { return i.Name != service.Instance })
}

func readServices(in input, network Network) []Service {
	var services []Service
	owners := map[string]string{network.HeadlessService(): "the headless Service"}
	for name, entry := range in.named(serviceInputs) {
		spec := as[corev1.ServiceSpec](entry.field("spec"))
		annotations := as[map[string]string](entry.field("annotations"))
		checkAnnotations(annotations)
		instance := plain[string](entry.field("instance"))
		if instance.IsString() {
			instance.instanceIn(network.Instances)
		}
		service := Service{
			Name:        name,
			Spec:        spec.Value,
			Labels:      readOwnLabels(entry.field("labels"), network),
			Annotations: annotations.Value,
			Instance:    instance.text(),
			PerNode:     entry.field("perNode").flag(false),
		}
		if service.ExactName, _ = entry.field("name").objectName(serviceName); service.ExactName != "" && service.PerNode {
			entry.field("name").fail("can belong to one Service only, and perNode makes several: remove one of the two")
		}
		checkServiceSpec(spec)
		checkServiceSelector(spec.field("selector"), service, network)
		services = append(services, service)

		if network.Name == "" || dnsLabel(name) != nil || network.NodeCount() > MaxNodes {
			continue
		}
		targets := network.Targets(service)
		checkServiceNames(entry, targets, owners)
		if len(targets) > 1 {
			checkNothingIsFixed(spec)
		}
		if len(owners)-1 > MaxServices {
			in.fail("comes to more than %d Services: use perNode on fewer entries or instances", MaxServices)
			break
		}
	}
	return services
}

func checkServiceNames(entry input, targets []ServiceTarget, owners map[string]string) {
	var long, taken []string
	for _, target := range targets {
		if len(target.Name) > validation.DNS1035LabelMaxLength && entry.field("name").IsNull() {
			long = append(long, target.Name)
		}
		if owner := owners[target.Name]; owner != "" {
			taken = append(taken, fmt.Sprintf("%q with %s", target.Name, owner))
		}
		owners[target.Name] = entry.where()
	}
	if len(long) > 0 {
		entry.fail("the Service name %q has %d characters, and Kubernetes allows 63: shorten a part of it", long[0], len(long[0]))
	}
	if len(taken) > 0 {
		entry.fail("would share the Service name %s: rename it", taken[0])
	}
}

func checkServiceSelector(selector input, service Service, network Network) {
	checkLabels(selector)
	checkReserved(selector, network.Selector())
	if service.Instance != "" || service.PerNode {
		for _, instance := range network.behind(service) {
			checkReserved(selector, map[string]string{network.Keys.Instance(): instance.Name})
		}
	} else if instance := selector.field(network.Keys.Instance()); instance.IsString() {
		instance.instanceIn(network.Instances)
	}
	if pod := selector.field(appsv1.StatefulSetPodNameLabel); service.PerNode && pod.IsString() {
		pod.fail("is set by perNode: remove one of the two")
	}
}

func checkServiceSpec(spec input) {
	if spec.IsNull() {
		spec.required("give a ServiceSpec with at least one port")
		return
	}
	kind, ports := spec.field("type").optional(), spec.field("ports")
	kind.oneOf("ClusterIP", "NodePort", "LoadBalancer")
	if clusterIP := spec.field("clusterIP"); clusterIP.text() != corev1.ClusterIPNone && !clusterIP.IsComputed() {
		ports.required("list the ports that the Service offers")
	}
	checkServicePorts(ports)
	for _, port := range ports.items() {
		if nodePort := port.field("nodePort").nonZero(); nodePort.IsNumber() && (kind.IsNull() || kind.text() == "ClusterIP") {
			nodePort.fail("needs the type NodePort or LoadBalancer: set the type, or remove it")
		}
	}
}

func checkServicePorts(ports input) {
	names, numbers := map[string]bool{}, map[string]bool{}
	for _, port := range ports.items() {
		name := port.field("name").optional()
		if ports.AsArray().Len() > 1 {
			name.required("a Service with several ports must name each")
		}
		name.valid("port name", dnsLabel)
		name.unique(names, "give each port its own name")
		checkPortNumber(port.field("port").required("give the port's number"))
		checkPortIsFree(port.field("port"), port, "", numbers)
		checkProtocol(port.field("protocol"))
		checkPortReference(port.field("targetPort").optional().nonZero())
		checkPortNumber(port.field("nodePort").nonZero())
	}
}

// checkNothingIsFixed refuses what only one Service in a cluster can have.
func checkNothingIsFixed(spec input) {
	fixed := []input{spec.field("healthCheckNodePort").nonZero()}
	if clusterIP := spec.field("clusterIP"); clusterIP.text() != corev1.ClusterIPNone {
		fixed = append(fixed, clusterIP)
	}
	for _, port := range spec.field("ports").items() {
		fixed = append(fixed, port.field("nodePort").nonZero())
	}
	for _, value := range fixed {
		if value.filled() {
			value.fail("can belong to one Service only, and perNode makes several: leave it for Kubernetes to choose")
		}
	}
}
