package guard

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// checkDeletions refuses an update in which Pulumi could delete a StatefulSet before its nodes have left in turn.
func (v *Verdict) checkDeletions(old Record, live *Live) {
	marks := labels.Set(old.Keys.Selector(old.Network))
	for _, name := range slices.Sorted(maps.Keys(old.Instances)) {
		set := live.Old[old.Instances[name].StatefulSet]
		if !hasNodes(set) || set.Annotations[naming.ReleasedAnnotation] == "true" || slices.Contains(live.Adopted, set.Name) {
			continue
		}
		_, kept := v.Record.Instances[name]
		removed, guarded := !kept && !v.Record.Has(set.Name), v.Record.Reach != nil
		switch {
		case removed && live.Protected:
			v.refuse("instances."+name, finding.Finding{Kind: finding.RemovalProtected, Set: set.Name})
		// Every reading of the network goes by these labels.
		case (removed && guarded || kept && old.isInstance(set, name)) && !marks.AsSelectorPreValidated().Matches(labels.Set(set.Labels)):
			v.refuse("instances."+name, finding.Finding{Kind: finding.SetLostLabels, Set: set.Name, Namespace: old.Namespace, Want: strings.ReplaceAll(marks.String(), ",", " ")})
		case removed && guarded && !network.Manages(set):
			v.refuse("instances."+name, finding.Finding{Kind: finding.SetLostDigest, Set: set.Name, Namespace: old.Namespace})
		}
	}
}

// hasNodes says whether a StatefulSet, which may be nil, asks for a pod and is not on its way out.
func hasNodes(set *appsv1.StatefulSet) bool {
	return set != nil && set.DeletionTimestamp == nil && ptr.Deref(set.Spec.Replicas, 1) > 0
}

// RunsIn says whether some instance of the record has nodes among a namespace's StatefulSets.
func (r Record) RunsIn(sets map[string]*appsv1.StatefulSet) bool {
	for name, instance := range r.all() {
		if set := sets[instance.StatefulSet]; hasNodes(set) && r.isInstance(set, name) {
			return true
		}
	}
	return false
}
