// Package takeover adopts the objects that someone else has made under a network's names.
//
// A StatefulSet's selector cannot change, so it is deleted without its pods, and the program's own adopts them. A Service or a budget
// stays, and Pulumi imports it. Each step can be told from the cluster, so the next update goes on after a kill.
package takeover

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

const statefulSet, service, budget = "StatefulSet", "Service", "PodDisruptionBudget"

// Instance names one of a network's instances, and its StatefulSet.
type Instance struct{ Name, StatefulSet string }

// Takeover is what the cluster has under a network's names. The zero value adopts nothing.
type Takeover struct {
	api       cluster.API
	network   string
	keys      naming.Keys
	instances []Instance
	namespace string
	found     cluster.Neighbours
	claims    map[string]*corev1.PersistentVolumeClaim
	// Sets are those of someone else's, by name.
	Sets map[string]*appsv1.StatefulSet
	// pods are by StatefulSet: those of one of Sets, and those that have been left without theirs.
	pods map[string][]*corev1.Pod
}

// Read looks at the cluster, of which live is the part with the network's labels.
func Read(ctx context.Context, api cluster.API, instances []Instance, live network.Snapshot) (t Takeover, err error) {
	t = Takeover{api: api, network: live.Name, keys: live.Keys, instances: instances, namespace: live.Namespace, claims: live.Claims, Sets: map[string]*appsv1.StatefulSet{}}
	if t.found, err = api.Neighbours(ctx, t.namespace); err != nil {
		return Takeover{}, err
	}
	var unsettled []string
	for _, instance := range instances {
		switch set := t.found.Sets[instance.StatefulSet]; {
		case set != nil && isForeign(set, live):
			t.Sets[set.Name], unsettled = set, append(unsettled, set.Name)
		case set == nil && live.Sets[instance.StatefulSet] == nil:
			unsettled = append(unsettled, instance.StatefulSet)
		}
	}
	t.pods, err = t.podsOf(ctx, unsettled...)
	return t, err
}

// isForeign is also true of what `render` has printed and kubectl has applied. That of another NodeNetwork is the Guard's to refuse.
func isForeign(set *appsv1.StatefulSet, live network.Snapshot) bool {
	return !network.Manages(set) || isReleased(set) || !drift.MadeByPulumi(set) && !drift.MadeByThisPlugin(set) && !live.Journal.InCluster()
}

// OtherNetworkOf names the network that has an object, if that is not the given one and has not released it.
func OtherNetworkOf(object metav1.Object, own string) string {
	if other := naming.NetworkOf(object.GetLabels()); other != own && drift.MadeByPulumi(object) && !isReleased(object) &&
		has(object, naming.KeysOf(object.GetLabels()).Selector(other)) {
		return other
	}
	return ""
}

func isReleased(object metav1.Object) bool {
	return object.GetAnnotations()[naming.ReleasedAnnotation] == "true"
}

func (t Takeover) podsOf(ctx context.Context, sets ...string) (map[string][]*corev1.Pod, error) {
	if len(sets) == 0 {
		return nil, nil
	}
	all, err := t.api.AllPods(ctx, t.namespace)
	pods := map[string][]*corev1.Pod{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		pod, set := all[name], network.SetOf(name)
		owner := metav1.GetControllerOf(pod)
		if slices.Contains(sets, set) && pod.Labels[appsv1.StatefulSetPodNameLabel] == name && (owner == nil || owner.Kind == statefulSet && owner.Name == set) {
			pods[set] = append(pods[set], pod)
		}
	}
	return pods, err
}

func (t Takeover) labelsOf(instance Instance) map[string]string {
	return t.keys.InstanceSelector(t.network, instance.Name)
}

func has(object metav1.Object, wanted map[string]string) bool {
	return labels.SelectorFromValidatedSet(wanted).Matches(labels.Set(object.GetLabels()))
}

// Cleared returns a network as it will be just before its StatefulSets are created: without the old ones, and with their pods.
func (t Takeover) Cleared(live network.Snapshot) network.Snapshot {
	live.Sets, live.Pods = maps.Clone(live.Sets), maps.Clone(live.Pods)
	for _, instance := range t.instances {
		if t.Sets[instance.StatefulSet] != nil {
			delete(live.Sets, instance.StatefulSet)
		}
		for _, pod := range t.pods[instance.StatefulSet] {
			orphan := *pod
			orphan.Labels, orphan.OwnerReferences = labels.Merge(pod.Labels, t.labelsOf(instance)), nil
			live.Pods[pod.Name] = &orphan
		}
	}
	return live
}

// existing returns the Service or the budget that has an object's name, or nil.
func (t Takeover) existing(ref drift.Ref) metav1.Object {
	if found := t.found.Services[ref.Name]; ref.Kind == service && found != nil {
		return found
	}
	if found := t.found.Budgets[ref.Name]; ref.Kind == budget && found != nil {
		return found
	}
	return nil
}

// Exists says whether a Service or a budget is there for Pulumi to import.
func (t Takeover) Exists(ref drift.Ref) bool {
	return t.existing(ref) != nil && t.existing(ref).GetDeletionTimestamp() == nil
}

// Adopts says whether an object is still someone else's.
func (t Takeover) Adopts(ref drift.Ref) bool {
	if ref.Kind == statefulSet {
		return t.Sets[ref.Name] != nil
	}
	return t.Exists(ref) && (!t.IsLabelled(ref) || !drift.MadeByPulumi(t.existing(ref)) || isReleased(t.existing(ref)))
}

// IsLabelled says whether a Service or a budget has the network's labels.
func (t Takeover) IsLabelled(ref drift.Ref) bool {
	return t.Exists(ref) && has(t.existing(ref), t.keys.Selector(t.network))
}
