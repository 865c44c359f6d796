package guard

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

const safeWay = "add an instance with the new settings, let it sync, and remove the old one"

// Live is what the cluster holds. It has the last word: an edit is harmless where the old object never came to exist.
type Live struct {
	// Old and Claims are of the old record's namespace, and New is of the new one's. All are by name.
	Old, New map[string]*appsv1.StatefulSet
	Claims   map[string]*corev1.PersistentVolumeClaim
}

// Verdict is what comes of an edit.
type Verdict struct {
	Refusals, Warnings settings.Problems
	// Grown warns of each volume that grew, for when there is no Rollout to grow its claims.
	Grown settings.Problems
	// Record is the one to store if nothing is refused.
	Record Record
}

// Check compares two records. The old one is empty for a new network, and live is nil if the cluster cannot be read.
func Check(old, wanted Record, live *Live) Verdict {
	existing := old.Instances
	if live != nil {
		existing = old.all()
		maps.DeleteFunc(existing, func(name string, instance Instance) bool {
			return !isInstance(live.Old[instance.StatefulSet], old.Network, name)
		})
	}
	verdict := Verdict{Record: wanted}
	if verdict.Refusals = checkIdentity(old, wanted, len(existing) > 0); len(verdict.Refusals) > 0 {
		return verdict
	}
	for _, name := range slices.Sorted(maps.Keys(wanted.Instances)) {
		if before, ok := existing[name]; ok {
			verdict.checkInstance(name, before, wanted.Instances[name], live)
		}
	}
	if live != nil {
		verdict.checkOwnership(existing, live.New)
	} else {
		existing = old.all()
	}
	for name, instance := range existing {
		if _, kept := wanted.Instances[name]; !kept {
			if verdict.Record.Removed == nil {
				verdict.Record.Removed = map[string]Instance{}
			}
			verdict.Record.Removed[name] = instance
		}
	}
	return verdict
}

func checkIdentity(old, wanted Record, exists bool) (refusals settings.Problems) {
	if !exists {
		return nil
	}
	const wayOut = "which would replace every StatefulSet and leave the data behind. Set it to %q again. " +
		"To move, add a second NodeNetwork, let it sync, and remove the old one"
	if wanted.Network != old.Network {
		refusals = append(refusals, settings.Problem{Path: "network", Message: fmt.Sprintf(
			"(the resource's name, where unset) cannot change from %q to %q, "+wayOut, old.Network, wanted.Network, old.Network)})
	}
	if wanted.Namespace != "" && wanted.Namespace != old.Namespace {
		refusals = append(refusals, settings.Problem{Path: "namespace", Message: fmt.Sprintf(
			"(the provider's, where unset) cannot change from %q to %q, "+wayOut, old.Namespace, wanted.Namespace, old.Namespace)})
	}
	return refusals
}

func (v *Verdict) checkInstance(name string, old, wanted Instance, live *Live) {
	if wanted.StatefulSet != old.StatefulSet {
		v.refuse("instances."+name+".statefulSetName", "cannot change from %q to %q: the claims are named after it. Set it to %q, or %s",
			old.StatefulSet, wanted.StatefulSet, old.StatefulSet, safeWay)
		return
	}
	v.checkVolumes(name, old, wanted, live)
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
		case owned && owner != name:
			v.refuse("instances."+name, "StatefulSet %s still belongs to instance %s, and its selector cannot change. "+
				"Keep the name %[2]s, or remove that instance in one update and add this one in the next: the claims stay", set, owner)
		case !owned && sets[set] != nil:
			v.refuse("instances."+name, "StatefulSet %s already exists in namespace %s, and this resource did not create it. "+
				"To take over its pods and claims, follow docs/terraform.md. Otherwise choose another name", set, v.Record.Namespace)
		}
	}
	if len(ours) > 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		if !claimed[name] && Manages(sets[name]) && sets[name].Labels[render.NetworkLabel] == v.Record.Network {
			v.refuse("network", "another NodeNetwork already runs %q in namespace %s (StatefulSet %s), and the two would share "+
				"one Service and one budget. Add the instances to that resource, or choose another network or namespace", v.Record.Network, v.Record.Namespace, name)
			return
		}
	}
}

// Manages says whether a NodeNetwork rendered the StatefulSet.
func Manages(set *appsv1.StatefulSet) bool {
	_, ok := set.Annotations[render.DigestAnnotation]
	return ok
}

func isInstance(set *appsv1.StatefulSet, network, instance string) bool {
	return set != nil && set.Spec.Selector != nil && maps.Equal(set.Spec.Selector.MatchLabels, render.InstanceSelector(network, instance))
}

func (v *Verdict) refuse(path, format string, args ...any) {
	v.Refusals = append(v.Refusals, settings.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}
