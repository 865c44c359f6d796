// Package guard refuses the edits that Kubernetes cannot make in place. It is pure: it compares what a network
// was with what it is to be.
package guard

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Record is what must stay the same in a network. It is stored in Pulumi state, so fields are only ever added.
type Record struct {
	Network string `json:"network"`
	// Namespace is empty while a preview does not know it.
	Namespace string `json:"namespace"`
	// Headless is the name that the program gives the headless Service, or empty for the default one.
	Headless  string              `json:"headlessService,omitempty"`
	Keys      naming.Keys         `json:"labelPrefix,omitempty"`
	Instances map[string]Instance `json:"instances"`
	// Removed holds instances that have left the program. Pulumi deletes last, so after a failed update their
	// StatefulSets are still there, and still ours.
	Removed map[string]Instance `json:"removed,omitempty"`
	// Reach is nil where no guarded rollout follows. It is not stored.
	Reach *Reach `json:"-"`
}

// Reach is what a guarded rollout may do about an edit of storage.
type Reach struct {
	// Replicas are by StatefulSet, and Replace has the entries of replaceClaims, sorted.
	Replicas map[string]int `json:"replicas"`
	Replace  []string       `json:"replace"`
}

// Instance is the part of a Record for one StatefulSet.
type Instance struct {
	StatefulSet string                    `json:"statefulSet"`
	Volumes     map[string]network.Volume `json:"volumes,omitempty"`
}

// Has says whether a StatefulSet is that of a present or a removed instance.
func (r Record) Has(statefulSet string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.all())), func(instance Instance) bool { return instance.StatefulSet == statefulSet })
}

// all returns the present and the removed instances.
func (r Record) all() map[string]Instance {
	all := map[string]Instance{}
	maps.Copy(all, r.Removed)
	maps.Copy(all, r.Instances)
	return all
}

// IsAmong says whether the StatefulSet of every present and removed instance is one of some.
func (r Record) IsAmong(sets map[string]*appsv1.StatefulSet) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(r.all())), func(instance Instance) bool { return sets[instance.StatefulSet] == nil })
}
