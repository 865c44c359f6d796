package guard

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// isInstance is false of one that someone else has put in the instance's place, and that Pulumi would replace after a refresh.
func isInstance(set *appsv1.StatefulSet, name, instance string) bool {
	return set != nil && (network.Manages(set) || set.Spec.PodManagementPolicy != appsv1.OrderedReadyPodManagement) &&
		set.Spec.Selector != nil && maps.Equal(set.Spec.Selector.MatchLabels, naming.InstanceSelector(name, instance))
}

// checkOwnership refuses to touch what someone else made. The Kubernetes provider before 4.29 would overwrite it.
func (v *Verdict) checkOwnership(ours map[string]Instance, live *Live) {
	sets := live.New
	if len(ours) == 0 && v.refuseRename(live) {
		return
	}
	owners, claimed := map[string]string{}, map[string]bool{}
	for name, instance := range ours {
		owners[instance.StatefulSet] = name
	}
	for _, name := range slices.Sorted(maps.Keys(v.Record.Instances)) {
		set := v.Record.Instances[name].StatefulSet
		claimed[set] = true
		switch owner, owned := owners[set]; {
		case sets[set] == nil, !owned && slices.Contains(live.Adopted, set):
		case !owned && len(ours) > 0 && network.Manages(sets[set]) && isInstance(sets[set], v.Record.Network, name):
		// An update of this resource has made it, and was killed before it could save that.
		case !owned && network.Manages(sets[set]):
			v.refuse("instances."+name, "StatefulSet %s already exists in namespace %s, and belongs to another NodeNetwork. %s. "+
				"Only if no stack has it any more, set takeOver to true and run `kubectl annotate --namespace %[2]s statefulset/%[1]s %[4]s=true`",
				set, v.Record.Namespace, ifRenamed, naming.ReleasedAnnotation)
		case !owned:
			v.refuse("instances."+name, "StatefulSet %s already exists in namespace %s, and this resource did not create it. "+
				"To adopt it with its pods and claims, set takeOver to true. Otherwise choose another name", set, v.Record.Namespace)
		case owner != name:
			v.refuse("instances."+name, "StatefulSet %s still belongs to instance %s, and its selector cannot change. "+
				"Keep the name %[2]s, or remove that instance in one update and add this one in the next: the claims stay", set, owner)
		}
	}
	if len(ours) > 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		if set := sets[name]; !claimed[name] && network.Manages(set) && set.Labels[naming.NetworkLabel] == v.Record.Network {
			v.refuse("network", "another NodeNetwork already runs %q in namespace %s (StatefulSet %s), and the two would share "+
				"one Service and one budget. Add the instances to that resource, or choose another network or namespace. %s", v.Record.Network, v.Record.Namespace, name, ifRenamed)
			return
		}
	}
}

const ifRenamed = `If that is this one under an earlier name, add the option aliases: [{ name: "EARLIER-NAME" }]`

// refuseRename is for a resource that has no past, and finds its network run by another resource of the same stack.
// Pulumi would create each object over itself, and then delete it as the other's.
func (v *Verdict) refuseRename(live *Live) bool {
	owner := live.Sibling
	runs := func(set *appsv1.StatefulSet) bool {
		return network.Manages(set) && set.Labels[naming.NetworkLabel] == v.Record.Network
	}
	if owner == nil || !slices.ContainsFunc(slices.Collect(maps.Values(live.New)), runs) {
		return false
	}
	inTypeScript, inGo, inYAML := fmt.Sprintf("{ name: %q }", owner.Name), fmt.Sprintf("Name: pulumi.String(%q)", owner.Name), fmt.Sprintf("%q", owner.URN)
	if !owner.SameParent {
		inTypeScript, inGo = inYAML, fmt.Sprintf("URN: pulumi.URN(%q)", owner.URN)
	}
	v.refuse("network", "%q is run by the resource %q. If this is that resource, renamed or moved, Pulumi would delete the network. Tell it with an alias:\n"+
		"  TypeScript: aliases: [%s]\n  Go: pulumi.Aliases([]pulumi.Alias{{%s}})\n  YAML: aliases: [%s]\nOtherwise choose another network or namespace",
		v.Record.Network, owner.Name, inTypeScript, inGo, inYAML)
	return true
}
