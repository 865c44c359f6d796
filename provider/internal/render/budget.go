package render

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/tree"
)

func disruptionBudget(meta metadata, selector map[string]string, replicas, maxUnavailable int) Object {
	return newObject("policy/v1", "PodDisruptionBudget", meta, tree.Fields{"spec": tree.Map(tree.Fields{
		"selector":     labelSelector(selector),
		"minAvailable": tree.Int(max(0, replicas-maxUnavailable)),
		// A pod that is already down must never block a drain or its own repair.
		"unhealthyPodEvictionPolicy": property.New(string(policyv1.AlwaysAllow)),
	})})
}
