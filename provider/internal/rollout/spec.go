package rollout

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// Spec is what a rollout is to bring about. It is stored in Pulumi state, so fields are only ever added.
type Spec struct {
	Network   string `json:"network"`
	Namespace string `json:"namespace"`
	// Sets are in rollout order.
	Sets             []Set                   `json:"statefulSets"`
	Strategy         settings.Strategy       `json:"strategy"`
	MaxUnavailable   int                     `json:"maxUnavailable"`
	DisruptionBudget bool                    `json:"disruptionBudget"`
	TimeoutSeconds   int                     `json:"timeoutSeconds"`
	MinReadySeconds  int                     `json:"minReadySeconds"`
	WaitForNewNodes  bool                    `json:"waitForNewNodes"`
	IgnoreUnhealthy  bool                    `json:"ignoreUnhealthy"`
	PlacementCheck   settings.PlacementCheck `json:"placementCheck"`
	Rebalance        bool                    `json:"rebalance"`
}

// Set is one StatefulSet of a Spec.
type Set struct {
	Name     string `json:"name"`
	Replicas int    `json:"replicas"`
	// Sizes is the least that each volume's claims are to ask for.
	Sizes map[string]resource.Quantity `json:"sizes,omitempty"`
}

// SpecOf returns the Spec of a network whose namespace is set. What a preview does not know is left out.
func SpecOf(network settings.Network) Spec {
	spec := Spec{
		Network:          network.Name,
		Strategy:         network.Rollout.Strategy,
		MaxUnavailable:   network.MaxUnavailable,
		DisruptionBudget: network.DisruptionBudget,
		TimeoutSeconds:   int(network.Rollout.Timeout.Seconds()),
		MinReadySeconds:  int(network.Rollout.MinReady.Seconds()),
		WaitForNewNodes:  network.Rollout.WaitForNewNodes,
		IgnoreUnhealthy:  network.Rollout.IgnoreUnhealthy,
		PlacementCheck:   network.PlacementCheck,
		Rebalance:        network.Rebalance,
	}
	if network.Namespace.IsString() {
		spec.Namespace = network.Namespace.AsString()
	}
	for _, instance := range network.Instances {
		set := Set{Name: instance.StatefulSet, Replicas: instance.Replicas, Sizes: map[string]resource.Quantity{}}
		for _, volume := range instance.Storage {
			if volume.Size.IsString() {
				set.Sizes[volume.Name] = resource.MustParse(volume.Size.AsString()) // settings has checked it.
			}
		}
		spec.Sets = append(spec.Sets, set)
	}
	return spec
}
