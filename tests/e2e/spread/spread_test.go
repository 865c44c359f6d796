// Package spread_test shows on the real scheduler where nodes land, and what the operator is told of it.
package spread_test

import (
	"maps"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var (
	nodes     = cluster.Nodes("net")
	preferred = stack.ThreeNodes().With("spreadHosts: true")
	required  = stack.ThreeNodes().With("spreadHostsRequired: true")
)

// hostsOf returns a host for each matching pod that has one, sorted.
func hostsOf(c *cluster.Cluster, selector string) []string {
	return slices.Sorted(maps.Values(c.Placement(selector)))
}
