// Package daytwo_test edits running networks, and checks that nothing is replaced or lost.
package daytwo_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/stack"
)

var nodes = cluster.Nodes("net")

// start returns a cluster of three hosts, and an empty stack whose default provider reaches it.
func start(t *testing.T) (*cluster.Cluster, *stack.Stack) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	return c, stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
}

func net(inputs stack.Inputs, options ...pulumi.ResourceOption) pulumi.RunFunc {
	return stack.Network("net", inputs, options...)
}

// withMounts is three nodes whose container mounts the volumes, given as YAML list items.
func withMounts(mounts string) stack.Inputs {
	return stack.ThreeNodes().With(`template: {spec: {containers: [
  {name: node, image: "node:1", readinessProbe: {tcpSocket: {port: 3001}}, volumeMounts: [%s]}]}}`, mounts)
}

func withStorage() stack.Inputs {
	return withMounts(`{name: data, mountPath: /data}`).With(`storage: {data: {size: 1Gi}}`)
}

func claimSizes(c *cluster.Cluster) map[string]string {
	sizes := map[string]string{}
	for _, claim := range c.Claims() {
		sizes[claim.Name] = claim.Spec.Resources.Requests.Storage().String()
	}
	return sizes
}

// assertRefused checks that an edit fails in a preview and without one, and that nothing is written to the cluster.
func assertRefused(t *testing.T, c *cluster.Cluster, s *stack.Stack, program pulumi.RunFunc, patterns ...string) {
	t.Helper()
	writes := func() int { return len(c.Requests().Where(cluster.Request.Writes)) }
	before := writes()
	stack.AssertSays(t, s.PreviewFails(program), patterns...)
	stack.AssertSays(t, s.UpFails(program), patterns...)
	assert.Equal(t, before, writes(), "requests that change the cluster")
}
