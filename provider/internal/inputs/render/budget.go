package render

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// disruptionBudget says how many pods must stay. Kubernetes works a maxUnavailable out from the pods that exist, and so overlooks
// an instance that has none just then. It is set only where someone else scales, since any count of ours would go out of date.
func disruptionBudget(meta metadata, selector property.Value, replicas, maxUnavailable int, scaledByOthers bool) Object {
	if scaledByOthers {
		return budgetWith(meta, selector, "maxUnavailable", maxUnavailable)
	}
	return budgetWith(meta, selector, "minAvailable", max(0, replicas-maxUnavailable))
}

// Budget renders the PodDisruptionBudget of a network with so many nodes.
func Budget(network settings.Network, nodes int) Object {
	meta, selector := networkMetadata(network, network.Name), madeBy(appsv1.StatefulSetPodNameLabel, network.Selector())
	return disruptionBudget(meta, selector, nodes, network.MaxUnavailable, network.ScaledByOthers())
}

func budgetWith(meta metadata, selector property.Value, bound string, pods int) Object {
	return newObject("policy/v1", "PodDisruptionBudget", meta, tree.Fields{"spec": tree.Map(tree.Fields{
		"selector": selector,
		bound:      tree.Int(pods),
		// A pod that is already down must never block a drain or its own repair.
		"unhealthyPodEvictionPolicy": property.New(string(policyv1.AlwaysAllow)),
	})})
}

// madeBy selects only the pods that have a label of their controller's too. A Job's pod with the same labels would count as one that is up.
func madeBy(controllersLabel string, labels map[string]string) property.Value {
	return tree.Append(labelSelector(labels), tree.Strings(map[string]string{"key": controllersLabel, "operator": "Exists"}), "matchExpressions")
}
