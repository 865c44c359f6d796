package cluster

import (
	"cmp"
	"reflect"

	"k8s.io/client-go/tools/clientcmd/api"
)

// Replaces says whether the Kubernetes provider takes a change of its settings for a change of cluster, which makes
// Pulumi replace every object. It goes by the kubeconfig's entry, so a new address or authority is enough.
func (c Connection) Replaces(old Connection) bool {
	if c.Identifier != "" && old.Identifier != "" {
		return c.Identifier != old.Identifier
	}
	if c.Kubeconfig == old.Kubeconfig && c.Context == old.Context && c.Cluster == old.Cluster {
		return false
	}
	before, after := old.entry(), c.entry()
	return before != nil && after != nil && !reflect.DeepEqual(before, after)
}

// entry is the chosen cluster's entry, or nil. For this the provider does not look at the ambient kubeconfig.
func (c Connection) entry() *api.Cluster {
	config, err := c.given()
	if err != nil {
		return nil
	}
	context := config.Contexts[cmp.Or(c.Context, config.CurrentContext)]
	if context == nil {
		return nil
	}
	return config.Clusters[cmp.Or(c.Cluster, context.Cluster)]
}
