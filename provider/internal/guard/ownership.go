package guard

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// Manages says whether a NodeNetwork rendered the StatefulSet.
func Manages(set *appsv1.StatefulSet) bool {
	_, ok := set.Annotations[render.DigestAnnotation]
	return ok
}

func isInstance(set *appsv1.StatefulSet, network, instance string) bool {
	return set != nil && set.Spec.Selector != nil && maps.Equal(set.Spec.Selector.MatchLabels, render.InstanceSelector(network, instance))
}

// checkOwnership refuses to touch what someone else made. The Kubernetes provider before 4.29 would overwrite it.
func (v *Verdict) checkOwnership(ours map[string]Instance, sets map[string]*appsv1.StatefulSet) {
	owners, claimed := map[string]string{}, map[string]bool{}
	for name, instance := range ours {
		owners[instance.StatefulSet] = name
	}
	for _, name := range slices.Sorted(maps.Keys(v.Record.Instances)) {
		set := v.Record.Instances[name].StatefulSet
		claimed[set] = true
		switch owner, owned := owners[set]; {
		case sets[set] == nil:
		case !owned:
			v.refuse("instances."+name, "StatefulSet %s already exists in namespace %s, and this resource did not create it. "+
				"To take over its pods and claims, follow docs/terraform.md. Otherwise choose another name", set, v.Record.Namespace)
		case owner != name:
			v.refuse("instances."+name, "StatefulSet %s still belongs to instance %s, and its selector cannot change. "+
				"Keep the name %[2]s, or remove that instance in one update and add this one in the next: the claims stay", set, owner)
		}
	}
	if len(ours) > 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		if set := sets[name]; !claimed[name] && Manages(set) && set.Labels[render.NetworkLabel] == v.Record.Network {
			v.refuse("network", "another NodeNetwork already runs %q in namespace %s (StatefulSet %s), and the two would share "+
				"one Service and one budget. Add the instances to that resource, or choose another network or namespace", v.Record.Network, v.Record.Namespace, name)
			return
		}
	}
}

// warnOfMissing names the StatefulSets that were to exist by now. Pulumi does not miss one until a refresh.
func (v *Verdict) warnOfMissing(old Record, sets map[string]*appsv1.StatefulSet) {
	var missing []string
	for name, instance := range v.Record.Instances {
		if old.Namespace == v.Record.Namespace && old.Instances[name].StatefulSet == instance.StatefulSet && sets[instance.StatefulSet] == nil {
			missing = append(missing, instance.StatefulSet)
		}
	}
	if len(missing) == 0 {
		return
	}
	subject := "StatefulSet " + slices.Min(missing) + " is"
	if len(missing) > 1 {
		subject = fmt.Sprintf("StatefulSet %s and %d more are", slices.Min(missing), len(missing)-1)
	}
	v.Warnings = append(v.Warnings, settings.Problem{Path: "instances",
		Message: subject + " not in the cluster. What was deleted by hand is made again only by `pulumi up --refresh`"})
}
