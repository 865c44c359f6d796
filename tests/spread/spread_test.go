// Package spread_test shows on the real scheduler where nodes land, and what the operator is told of it.
package spread_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/stack"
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

// assertRefused checks that an edit fails both in preview and with no preview, before any object is written.
func assertRefused(t *testing.T, c *cluster.Cluster, s *stack.Stack, inputs stack.Inputs, patterns ...string) {
	t.Helper()
	earlier := len(c.Requests())
	stack.AssertSays(t, s.PreviewFails(stack.Network("net", inputs)), patterns...)
	stack.AssertSays(t, s.UpFails(stack.Network("net", inputs)), patterns...)
	assert.Empty(t, c.Requests()[earlier:].Where(cluster.Request.Writes))
}
