package spread_test

import (
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestARequiredNodeWaitsForANewHostAndBlocksNothingMeanwhile(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	program := stack.Network("net", required)
	stack.AssertSaysOnce(t, s.Up(program), "no spare host")

	c.LoseHost(c.Placement(nodes)["net-b-0"])
	c.AwaitPod("net-b-0", cluster.IsUnschedulable)
	watch := c.Watch(nodes)
	stack.AssertSays(t, s.Up(program), "net-b-0 .*Pending")
	s.Up(stack.Network("net", required.With("labels: {team: chain}")))
	assert.NotContains(t, c.Placement(nodes), "net-b-0")

	c.AddHosts(cluster.Host{Name: "fresh"}, cluster.Host{Name: "fresher"})
	c.AwaitReady(nodes, 3)
	assert.Contains(t, c.Placement(nodes)["net-b-0"], "fresh")
	assert.Empty(t, watch.Restarts())
	s.Refresh()
	assert.NotContains(t, s.ExpectNoChanges(stack.Network("net", required.With("labels: {team: chain}"))), "no spare host")
}

func TestAPreferredNodeDoublesUpUntilRebalanceMovesItApart(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	rebalancing := stack.Network("net", preferred.With("rebalance: true"))
	replaceHost := func(lost, added string) {
		t.Helper()
		c.LoseHost(lost)
		c.AwaitReady(nodes, 3)
		c.AddHosts(cluster.Host{Name: added})
		require.Len(t, slices.Compact(hostsOf(c, nodes)), 2)
	}
	s.Up(stack.Network("net", preferred))
	require.Equal(t, []string{"host-1", "host-2", "host-3"}, hostsOf(c, nodes))

	replaceHost("host-1", "host-4")
	watch := c.Watch(nodes)
	stack.AssertSaysOnce(t, s.Preview(stack.Network("net", preferred), "--expect-no-changes"), `share a host.*net-.-0 and net-.-0.*rebalance`)
	stack.AssertSays(t, s.Preview(rebalancing), `move 1 node: net-.-0 from host-[23] to host-4`)
	assert.Empty(t, watch.Restarts())

	s.Up(rebalancing)
	assert.Equal(t, []string{"host-2", "host-3", "host-4"}, hostsOf(c, nodes))
	assert.Len(t, watch.Restarts(), 1)
	assert.Equal(t, 1, watch.MostDown())
	assert.NotRegexp(t, "share a host|will move", s.ExpectNoChanges(rebalancing))

	// As on a schedule: the program stays the same, and only the cluster changes.
	replaceHost("host-2", "host-5")
	s.Up(rebalancing)
	assert.Equal(t, []string{"host-3", "host-4", "host-5"}, hostsOf(c, nodes))
	s.ExpectNoChanges(rebalancing)
}

func TestRebalanceLeavesPinnedNodesAloneAndStopsWhenTheSchedulerPutsOneBack(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 1)
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	both := func(rebalance bool) pulumi.RunFunc {
		inputs := preferred.With("rebalance: %t", rebalance)
		return stack.All(stack.Network("net", inputs), stack.Network("pinned", onVolumes(inputs, cluster.LocalClass)))
	}
	s.Up(both(false))
	// The scheduler minds this taint more than it minds sharing a host.
	c.AddHosts(cluster.Host{Name: "shunned", Taints: []corev1.Taint{{Key: "spot", Effect: corev1.TaintEffectPreferNoSchedule}}})
	free, pinned := c.Watch(nodes), c.Watch(cluster.Nodes("pinned"))

	stack.AssertSaysOnce(t, s.Up(both(true)), "put it back")

	assert.Len(t, free.Restarts(), 1)
	assert.Empty(t, pinned.Restarts())
	c.AwaitReady(nodes, 3)
}
