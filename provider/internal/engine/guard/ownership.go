package guard

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// isInstance is false of one that someone else has put in the instance's place, and that Pulumi would replace after a refresh.
func (r Record) isInstance(set *appsv1.StatefulSet, instance string) bool {
	return set != nil && (network.Manages(set) || set.Spec.PodManagementPolicy != appsv1.OrderedReadyPodManagement) &&
		set.Spec.Selector != nil && maps.Equal(set.Spec.Selector.MatchLabels, r.Keys.InstanceSelector(r.Network, instance))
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
		case !owned && len(ours) > 0 && network.Manages(sets[set]) && v.Record.isInstance(sets[set], name):
			// An update of this resource has made it, and was killed before it could save that. No record tells what volumes it was given.
			if v.Record.Reach != nil {
				v.Edited[set] = true
			}
		case !owned && network.Manages(sets[set]):
			v.refuse("instances."+name, finding.Finding{Kind: finding.SetOfOtherNetwork, Set: set, Namespace: v.Record.Namespace})
		case !owned:
			v.refuse("instances."+name, finding.Finding{Kind: finding.SetOfSomeoneElse, Set: set, Namespace: v.Record.Namespace})
		case owner != name:
			v.refuse("instances."+name, finding.Finding{Kind: finding.SetOfOtherInstance, Set: set, Other: owner})
		case v.Record.Reach != nil && live.isMadeOtherwise(ours[name]):
			v.Edited[set] = true
		}
	}
	if len(ours) > 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		if set := sets[name]; !claimed[name] && network.Manages(set) && naming.NetworkOf(set.Labels) == v.Record.Network {
			v.refuse("network", finding.Finding{Kind: finding.NetworkTaken, Network: v.Record.Network, Namespace: v.Record.Namespace, Set: name})
			return
		}
	}
}

// isMadeOtherwise says whether the record is of an update that failed before it made the instance's StatefulSet, and a later one
// that saved nothing has made it with other volumes. A transform that swaps a claim for another volume keeps the name.
func (l *Live) isMadeOtherwise(recorded Instance) bool {
	if _, finished := l.Finished[recorded.StatefulSet]; finished {
		return false
	}
	lacking, spec := maps.Clone(recorded.Volumes), &l.New[recorded.StatefulSet].Spec
	for _, template := range spec.VolumeClaimTemplates {
		if _, known := recorded.Volumes[template.Name]; !known {
			return true
		}
		delete(lacking, template.Name)
	}
	for _, volume := range spec.Template.Spec.Volumes {
		delete(lacking, volume.Name)
	}
	return len(lacking) > 0
}

// refuseRename is for a resource that has no past, and finds its network run by another resource of the same stack.
// Pulumi would create each object over itself, and then delete it as the other's.
func (v *Verdict) refuseRename(live *Live) bool {
	owner := live.Sibling
	runs := func(set *appsv1.StatefulSet) bool {
		return network.Manages(set) && naming.NetworkOf(set.Labels) == v.Record.Network
	}
	if owner == nil || !slices.ContainsFunc(slices.Collect(maps.Values(live.New)), runs) {
		return false
	}
	kind := finding.ResourceMoved
	if owner.NoAliases {
		kind = finding.ResourceCannotBeRenamed
	} else if owner.SameParent {
		kind = finding.ResourceRenamed
	}
	v.refuse("network", finding.Finding{Kind: kind, Network: v.Record.Network, Other: owner.Name, Have: owner.URN})
	return true
}
