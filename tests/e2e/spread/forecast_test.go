package spread_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func onVolumes(inputs stack.Inputs, class string) stack.Inputs {
	return inputs.With(`
storage: {data: {size: 1Gi, storageClassName: %s}}
template:
  spec:
    containers: [{name: node, image: "node:1", readinessProbe: {tcpSocket: {port: 3001}}, volumeMounts: [{name: data, mountPath: /data}]}]`, class)
}

func TestTooFewHostsAreRefusedUnlessPlacementCheckSaysOtherwise(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 4)
	c.Taint("host-3", corev1.Taint{Key: "dedicated", Value: "gpu", Effect: corev1.TaintEffectNoSchedule})
	c.Cordon("host-4")
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	hostLists := func() int { return len(c.Requests().From("pulumi-nodenetwork").To("list", "nodes")) }
	s.Up(stack.Network("net", stack.ThreeNodes()))
	watch := c.Watch(nodes)

	s.AssertRefused(c, stack.Net(required),
		`spreadHostsRequired.* net-.-0 with no host`, `host-1 +net-`, `host-2 +net-`,
		`host-3 .*dedicated=gpu:NoSchedule`, `host-4 .*cordoned`, `Add a host.*placementCheck`)
	assert.Empty(t, watch.Restarts())

	listed := hostLists()
	require.Positive(t, listed)
	s.ExpectNoChanges(stack.Network("net", stack.ThreeNodes()))
	assert.NotContains(t, s.Preview(stack.Network("net", required.With(`placementCheck: "off"`))), "no host")
	assert.Equal(t, listed, hostLists(), "with no spread input and nothing to restart, or with the check off, no host is read")

	warned := stack.Network("net", required.With("placementCheck: warn"))
	stack.AssertSaysOnce(t, s.Preview(warned), "warning: .*with no host")
	update := s.StartUp(warned)
	update.Await(c, "a node finding no host", func() bool {
		return slices.ContainsFunc(c.Pods(nodes), func(pod corev1.Pod) bool { return cluster.IsUnschedulable(&pod) })
	})
	c.AddHosts(cluster.Host{Name: "scaled-up"})
	update.Succeeds()
	assert.Equal(t, []string{"host-1", "host-2", "scaled-up"}, hostsOf(c, nodes))
	assert.Equal(t, 1, watch.MostDown())
}

func TestZonalVolumesInAZoneWithOneHostAreRefusedThoughOthersAreFree(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(1, "east")})
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	two := onVolumes(stack.ThreeNodes().With("instances: {c: null}"), cluster.ZonalClass)
	s.Up(stack.Network("net", two))
	c.AddHosts(cluster.Hosts(3, "west")[1:]...)
	apart := two.With("spreadHostsRequired: true")

	s.AssertRefused(c, stack.Net(apart), "with no host", "zone.*east")

	c.AddHosts(cluster.Host{Name: "host-4", Zone: "east"})
	s.Up(stack.Network("net", apart))
	assert.Equal(t, []string{"host-1", "host-4"}, hostsOf(c, nodes))
}

func TestANewNodeThatOthersRepelIsWarnedOf(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	s.Up(stack.Network("net", required))
	watch := c.Watch(nodes)
	four := required.With("instances: {d: {spreadHostsRequired: false}}")

	output := s.Preview(stack.Network("net", four))
	stack.AssertSaysOnce(t, output, "warning: net-d-0 will stay Pending")
	stack.AssertSays(t, output, "repel", "net-a-0", "net-b-0", "net-c-0")

	stack.AssertSays(t, s.UpFails(stack.Network("net", four)), "net-d-0 is Pending: 0/3 nodes are available", "waitForNewNodes")
	patient := stack.Network("net", four.With("rollout: {waitForNewNodes: false}"))
	s.Up(patient)
	assert.True(t, cluster.IsUnschedulable(c.Pod("net-d-0")))
	assert.Empty(t, watch.Restarts())
	s.ExpectNoChanges(patient)

	// The Pending pod leaves first, or it would take the first host that a restart vacates.
	s.Up(stack.Network("net", required.With("image: node:2")))
	assert.Equal(t, []string{"net-d-0", "net-a-0", "net-b-0", "net-c-0"}, watch.Restarts())
	assert.Len(t, hostsOf(c, nodes), 3)
}

func TestWithNoRightToListHostsItSaysSoOnceAndGoesOn(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	all := []string{"*"}
	s := stack.New(t, stack.Options{Kubeconfig: c.Account("tenant",
		rbacv1.PolicyRule{APIGroups: []string{"apps", "policy"}, Resources: all, Verbs: all},
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods", "pods/eviction", "services", "persistentvolumeclaims", "events"}, Verbs: all},
	)})
	s.Up(stack.Network("net", stack.ThreeNodes()))
	watch := c.Watch(nodes)

	stack.AssertSaysOnce(t, s.Preview(stack.Network("net", required)), "not checked")
	stack.AssertSaysOnce(t, s.Up(stack.Network("net", required)), "not checked")

	assert.Len(t, watch.Restarts(), 3)
	assert.Equal(t, 1, watch.MostDown())
}

func TestWithNoClusterYetAPreviewSaysSoOnceAndGoesOn(t *testing.T) {
	t.Parallel()
	output := stack.New(t, stack.Options{}).Preview(stack.Network("net", required))

	stack.AssertSaysOnce(t, output, "cluster cannot be read")
	assert.Contains(t, output, "StatefulSet")
}
