package render

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// disruptionBudget says how many pods must stay. Kubernetes works a maxUnavailable out from the pods that exist,
// and so overlooks an instance that has none just then.
func disruptionBudget(meta metadata, selector map[string]string, replicas, maxUnavailable int) Object {
	return budgetWith(meta, selector, "minAvailable", max(0, replicas-maxUnavailable))
}

// Budget renders the PodDisruptionBudget of a network with so many nodes.
// It sets maxUnavailable only where someone else scales, since any count of ours would go out of date.
func Budget(network settings.Network, nodes int) Object {
	meta, selector := networkMetadata(network, network.Name), naming.Selector(network.Name)
	if network.ScaledByOthers() {
		return budgetWith(meta, selector, "maxUnavailable", network.MaxUnavailable)
	}
	return disruptionBudget(meta, selector, nodes, network.MaxUnavailable)
}

func budgetWith(meta metadata, selector map[string]string, bound string, pods int) Object {
	return newObject("policy/v1", "PodDisruptionBudget", meta, tree.Fields{"spec": tree.Map(tree.Fields{
		"selector": labelSelector(selector),
		bound:      tree.Int(pods),
		// A pod that is already down must never block a drain or its own repair.
		"unhealthyPodEvictionPolicy": property.New(string(policyv1.AlwaysAllow)),
	})})
}
