package settings

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

var (
	spreadInputs   = []string{"spreadHosts", "spreadHostsRequired", "spreadZones", "spreadZonesRequired"}
	nodeInputs     = slices.Concat([]string{"template", "image", "replicas", "storage", "files", "lifecycle"}, spreadInputs)
	instanceInputs = slices.Concat(nodeInputs, []string{"statefulSetName"})
	networkInputs  = slices.Concat(nodeInputs, []string{
		"instances", "network", "namespace", "maxUnavailable", "disruptionBudget", "rollout", "placementCheck",
		"rebalance", "services", "labels", "annotations", "externallyManaged", "replaceClaims", "headlessService", "takeOver", "prefixLabels",
	})
	queryInputs = []string{"network", "namespace", "replicas", "instances", "headlessService"}
)

// ParseNetwork reads the inputs of a NodeNetwork, and returns its warnings. An error is Problems, with every fault.
func ParseNetwork(resourceName string, inputs property.Map) (Network, Problems, error) {
	in := newInput(inputs).object(networkInputs)
	network, entries := readIdentity(in, resourceName)
	if in.field("prefixLabels").flag(false) {
		network.Keys = naming.Prefixed
	}
	var rollout input
	network.Policy, rollout = readPolicy(in)
	if network.TakeOver = in.field("takeOver").flag(false); network.TakeOver && !network.Guarded() {
		in.field("takeOver").fail(`restarts every node, and rollout.strategy "kubernetes" would do that in all instances at once: take over with "guarded", and change it afterwards`)
	}

	if !fitsInMemory(in, network, entries) {
		warnings, err := in.result()
		return Network{}, warnings, err
	}
	readNodeSettings(in, &network, entries)
	readHeadlessContent(in.field("headlessService"), &network)
	network.Services = readServices(in.field("services"), network)
	network.Labels = readOwnLabels(in.field("labels"), network)
	network.Annotations = readOwnAnnotations(in.field("annotations"), network)
	network.ExternallyManaged = readExternallyManaged[appsv1.StatefulSet](in.field("externallyManaged"), guardedFields(network))
	network.Replacements = readReplacements(in.field("replaceClaims"), network)
	markHeld(rollout.field("only"), network.Instances)
	network.Instances = inRolloutOrder(rollout.field("order"), network.Instances)
	for _, fault := range network.CheckHostnames() {
		in.faults.add(fault, "")
	}

	warnings, err := in.result()
	if err != nil {
		return Network{}, warnings, err
	}
	return network, warnings, nil
}

// ParseNodeQuery reads the arguments of getNodes into a Network that has only names and counts.
// It passes over an instance's other settings, so that one map can serve both getNodes and the NodeNetwork.
func ParseNodeQuery(inputs property.Map) (Network, error) {
	in := newInput(inputs).object(queryInputs)
	if namespace := in.field("namespace"); namespace.IsNull() {
		namespace.required("it is part of each node's address")
	}
	network, _ := readIdentity(in, "")
	if _, err := in.result(); err != nil {
		return Network{}, err
	}
	return network, nil
}

// readIdentity reads what names and counts the nodes. It also returns each instance's entry.
func readIdentity(in input, resourceName string) (Network, []input) {
	name, named := in.field("network").ownName(resourceName, networkName)
	network := Network{Namespace: readNamespace(in.field("namespace"))}
	if named {
		network.Name = name
	}
	network.Headless.Name = readHeadlessName(in.field("headlessService"), network.Name)
	replicas := in.field("replicas").count(1, 0)

	var entries []input
	owners := map[string]string{}
	for name, entry := range instancesInput(in.field("instances")).named(instanceInputs) {
		instance := Instance{Name: name, Replicas: entry.field("replicas").count(replicas, 0)}
		instance.StatefulSet = readStatefulSetName(entry, network.Name, name, owners)
		network.Instances = append(network.Instances, instance)
		entries = append(entries, entry)
	}
	in.instances = len(entries)
	if count := network.NodeCount(); count > MaxNodes {
		in.field("instances").fail("has %d nodes, and the limit is %d: lower replicas, or split the network", count, MaxNodes)
	}
	return network, entries
}

func instancesInput(in input) input {
	if in.IsNull() || in.IsMap() {
		in.required("name at least one instance, such as {a: {}}")
	}
	if in = in.plainMap(); !in.IsMap() {
		return in
	}
	if count := in.AsMap().Len(); count > MaxInstances {
		in.fail("has %d instances, and the limit is %d: use replicas, or split the network", count, MaxInstances)
		return in.with(property.Value{})
	}
	for _, name := range slices.Sorted(in.AsMap().Keys()) {
		// Reading null as unset would remove the instance's StatefulSet.
		if entry := in.field(name); entry.IsNull() {
			entry.fail("is null: write {} for an instance with the network's settings, or remove it")
		}
	}
	return in
}

// readStatefulSetName returns "" if a fault that is already reported leaves the instance without a name.
func readStatefulSetName(entry input, network, instance string, owners map[string]string) string {
	source, advice := entry.field("statefulSetName"), "shorten it"
	name, ok := source.objectName(dnsLabel)
	if source.IsNull() {
		source, advice = entry, "shorten the network's or the instance's name"
		name, ok = network+"-"+instance, network != "" && dnsLabel(instance) == nil
	}
	switch {
	case !ok:
		return ""
	case len(name) > maxStatefulSetName:
		source.fail("the StatefulSet name %q has %d characters, and Kubernetes can create no pod past %d: %s",
			name, len(name), maxStatefulSetName, advice)
	case owners[name] != "":
		source.fail("the StatefulSet name %q is also that of instance %s: rename one of them", name, owners[name])
		return ""
	}
	owners[name] = instance
	return name
}

// instanceIn returns the index of the instance that the input names. If there is none, it refuses and returns -1.
func (in input) instanceIn(instances []Instance) int {
	i := slices.IndexFunc(instances, func(i Instance) bool { return i.Name == in.text() })
	if i < 0 && len(instances) > 0 {
		names := make([]string, len(instances))
		for i, instance := range instances {
			names[i] = instance.Name
		}
		in.fail("%s is not one of the instances (%s)%s", in, some(names), in.suggestion(names))
	}
	return i
}
