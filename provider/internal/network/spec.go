package network

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// Spec is what a rollout is to bring about. It is stored in Pulumi state, so fields are only ever added.
type Spec struct {
	Network   string `json:"network"`
	Namespace string `json:"namespace"`
	// Headless is the headless Service's name, or empty for the default.
	Headless string      `json:"headlessService,omitempty"`
	Keys     naming.Keys `json:"labelPrefix,omitempty"`
	// Sets are in rollout order.
	Sets []Set `json:"statefulSets"`
	policy.Policy
	// Storage is stored apart, so that it is no change to a stack of a release that did not store it.
	Storage Storage `json:"-"`
}

// Has says whether a StatefulSet is one of Sets.
func (s Spec) Has(name string) bool {
	return slices.ContainsFunc(s.Sets, func(set Set) bool { return set.Name == name })
}

// Set is one StatefulSet of a Spec.
type Set struct {
	Name     string `json:"name"`
	Replicas int    `json:"replicas"`
	// Sizes is the least that each volume's claims are to ask for.
	Sizes map[string]resource.Quantity `json:"sizes,omitempty"`
	Turn
	// Rank is its index in rollout.order, and Container the first of its template. Neither is stored.
	Rank      int    `json:"-"`
	Container string `json:"-"`
}

// Turn is what rollout.order and rollout.only say of a StatefulSet.
type Turn struct {
	// Place is its index in rollout.order. It is set only where leaders or zones may reorder the sets that share one.
	Place int  `json:"place,omitempty"`
	Held  bool `json:"held,omitempty"`
}

// AsItStands returns the Spec of an update with no edit, as far as the cluster tells. That leaves out the volumes.
func AsItStands(live Snapshot) Spec {
	journal := live.Journaled().Journal
	spec, listed := Spec{Network: live.Name, Namespace: live.Namespace, Keys: live.Keys, Policy: journal.Policy}, map[string]bool{}
	if live.IsRendered() {
		spec.Policy = live.Settings.Policy
	} else if !journal.HasPolicy() {
		spec.Policy = policy.Policy{MaxUnavailable: 1, TimeoutSeconds: policy.DefaultTimeoutSeconds, WaitForNewNodes: true, PlacementCheck: policy.Refuse}
	}
	spec.Strategy, spec.Storage.Replace = policy.Guarded, journal.Replace
	add := func(name string, turn Turn) {
		if set := live.Sets[name]; set != nil && Manages(set) && !listed[name] {
			spec.Sets, listed[name] = append(spec.Sets, Set{Name: name, Replicas: int(*set.Spec.Replicas), Turn: turn}), true
			// The StatefulSets learn of another strategy before the journal does.
			if PartitionOf(set) == 0 {
				spec.Strategy = policy.Kubernetes
			}
		}
	}
	if live.IsRendered() {
		for _, set := range live.Settings.Sets {
			add(set.Name, set.Turn)
		}
	} else {
		for _, mark := range journal.Marks {
			add(mark.Name, mark.Turn)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(live.Sets)) {
		add(name, Turn{Held: spec.Canary})
	}
	return spec
}
