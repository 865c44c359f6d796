package guard

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// checkRemovals refuses to remove an instance whose nodes could not leave in turn before Pulumi deletes its StatefulSet.
func (v *Verdict) checkRemovals(old Record, live *Live) {
	selector := labels.SelectorFromValidatedSet(render.Selector(old.Network))
	for _, name := range slices.Sorted(maps.Keys(old.Instances)) {
		set := live.Old[old.Instances[name].StatefulSet]
		if _, kept := v.Record.Instances[name]; kept || !hasNodes(set) || v.Record.Has(set.Name) || set.Annotations[settings.ReleasedAnnotation] == "true" {
			continue
		}
		switch {
		case live.Protected:
			v.refuse("instances."+name, "cannot be removed while the NodeNetwork is protected. Put it back, or lift protect in an update of its own first")
		case v.Record.Reach != nil && (!Manages(set) || !selector.Matches(labels.Set(set.Labels))):
			v.refuse("instances."+name, "StatefulSet %s has lost this network's labels or annotations, so its nodes cannot leave in turn, and Pulumi would delete it with all of them. "+
				"Put the instance back and run `pulumi up --refresh` first. If the StatefulSet is someone else's by now, take it out of the stack with `pulumi state delete`, "+
				"and run `kubectl annotate --namespace %s statefulset/%[1]s %[3]s=true`", set.Name, old.Namespace, settings.ReleasedAnnotation)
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
		if set := sets[instance.StatefulSet]; hasNodes(set) && isInstance(set, r.Network, name) {
			return true
		}
	}
	return false
}
