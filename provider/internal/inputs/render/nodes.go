package render

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Nodes is the nodes output, sorted by instance and then ordinal, so that rollout.order does not change it.
// The addresses are unknown while the namespace is unknown or unset.
func Nodes(network settings.Network) property.Value {
	byName := func(a, b settings.Instance) int { return strings.Compare(a.Name, b.Name) }
	var nodes []property.Value
	for _, instance := range slices.SortedFunc(slices.Values(network.Instances), byName) {
		for ordinal := range instance.Replicas {
			name := naming.NodeName(instance.StatefulSet, ordinal)
			nodes = append(nodes, tree.Map(tree.Fields{
				"name":     property.New(name),
				"instance": property.New(instance.Name),
				"ordinal":  tree.Int(ordinal),
				"address":  Address(name+"."+network.HeadlessService(), network.Namespace),
			}))
		}
	}
	return tree.List(nodes...)
}

// Address is the name in cluster DNS of a Service, or of a node under one.
func Address(name string, namespace property.Value) property.Value {
	if !namespace.IsString() {
		return tree.Unknown
	}
	return property.New(naming.Address(name, namespace.AsString())).WithSecret(namespace.Secret())
}
