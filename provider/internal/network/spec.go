package network

import (
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Spec is what a rollout is to bring about. It is stored in Pulumi state, so fields are only ever added.
type Spec struct {
	Network   string `json:"network"`
	Namespace string `json:"namespace"`
	// Headless is settings.Headless.Name.
	Headless string `json:"headlessService,omitempty"`
	// Sets are in rollout order.
	Sets []Set `json:"statefulSets"`
	Policy
	// Storage is stored apart, so that it is no change to a stack of a release that did not store it.
	Storage Storage `json:"-"`
}

// Has says whether a StatefulSet is one of Sets.
func (s Spec) Has(name string) bool {
	return slices.ContainsFunc(s.Sets, func(set Set) bool { return set.Name == name })
}

// Policy says how a rollout goes about it.
type Policy struct {
	Strategy         Strategy       `json:"strategy"`
	MaxUnavailable   int            `json:"maxUnavailable"`
	DisruptionBudget bool           `json:"disruptionBudget"`
	TimeoutSeconds   int            `json:"timeoutSeconds"`
	MinReadySeconds  int            `json:"minReadySeconds"`
	WaitForNewNodes  bool           `json:"waitForNewNodes"`
	IgnoreUnhealthy  bool           `json:"ignoreUnhealthy"`
	PlacementCheck   PlacementCheck `json:"placementCheck"`
	Rebalance        bool           `json:"rebalance"`
	// Canary means that rollout.only is set. It holds back the removed instances too, which it cannot name.
	Canary           bool `json:"canary,omitempty"`
	Paused           bool `json:"paused,omitempty"`
	StopAfterSeconds int  `json:"stopAfterSeconds,omitempty"`
	ByZone           bool `json:"byZone,omitempty"`
	PrePull          bool `json:"prePull,omitempty"`
}

// Guarded says whether the rollout restarts the nodes, and not the StatefulSet controller.
func (p Policy) Guarded() bool { return p.Strategy == Guarded }

// Timeout is how long any one thing is waited for.
func (p Policy) Timeout() time.Duration { return time.Duration(p.TimeoutSeconds) * time.Second }

// MinReady is how long a node has to be Ready before it counts as up.
func (p Policy) MinReady() time.Duration { return time.Duration(p.MinReadySeconds) * time.Second }

// Set is one StatefulSet of a Spec.
type Set struct {
	Name     string `json:"name"`
	Replicas int    `json:"replicas"`
	// Sizes is the least that each volume's claims are to ask for.
	Sizes map[string]resource.Quantity `json:"sizes,omitempty"`
	Turn
}

// Turn is what rollout.order and rollout.only say of a StatefulSet.
type Turn struct {
	// Place is settings.Instance.Place, but only where leaders or zones may change the order within one.
	Place int  `json:"place,omitempty"`
	Held  bool `json:"held,omitempty"`
}

// AsItStands returns the Spec of an update with no edit, as far as the cluster tells. That leaves out the volumes.
func AsItStands(live Snapshot) Spec {
	journal := live.Journaled().Journal
	spec, listed := Spec{Network: live.Name, Namespace: live.Namespace, Policy: journal.Policy}, map[string]bool{}
	spec.Strategy, spec.Storage.Replace = Guarded, journal.Replace
	add := func(name string, turn Turn) {
		if set := live.Sets[name]; set != nil && Manages(set) && !listed[name] {
			spec.Sets, listed[name] = append(spec.Sets, Set{Name: name, Replicas: int(*set.Spec.Replicas), Turn: turn}), true
			// The StatefulSets learn of another strategy before the journal does.
			if set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType {
				spec.Strategy = Kubernetes
			}
		}
	}
	for _, mark := range journal.Marks {
		add(mark.Name, mark.Turn)
	}
	for _, name := range slices.Sorted(maps.Keys(live.Sets)) {
		add(name, Turn{Held: spec.Canary})
	}
	return spec
}

// Strategy says who restarts the nodes.
type Strategy string

// The values of rollout.strategy.
const (
	Guarded    Strategy = "guarded"
	Kubernetes Strategy = "kubernetes"
)

// PlacementCheck says what becomes of an edit that would strand a node.
type PlacementCheck string

// The values of placementCheck.
const (
	Refuse  PlacementCheck = "refuse"
	Warn    PlacementCheck = "warn"
	NoCheck PlacementCheck = "off"
)
