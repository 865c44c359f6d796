package deletions_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestTwoNetworksNeverMountOneClaim(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	network := func(name, volume, set string) pulumi.RunFunc {
		return stack.Network(name, stack.WithMounts(`{name: `+volume+`, mountPath: /data}`).
			With(`{storage: {%s: {size: 1Gi}}, instances: {a: {statefulSetName: %s}, b: null, c: null}}`, volume, set))
	}
	first, second := network("first", "a-b", "c"), network("second", "a", "b-c")

	stack.AssertSays(t, s.PreviewFails(stack.All(first, second)), `PersistentVolumeClaim a-b-c-0 is also an object of`)

	s.Up(first)
	other := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	other.AssertRefused(c, second, `storage.a: b-c-0 would mount claim a-b-c-0, which is also the name of a claim of StatefulSet c`)

	t.Log("statefulSetName still takes over the claims of an earlier network")
	claims := c.Claims()
	s.Destroy()
	c.AwaitReady("", 0)
	stack.AssertSays(t, other.Up(network("third", "a-b", "c")), `claim a-b-c-0, which was made for the network "first"`)
	assertKept(t, c, claims)
}

func TestADestroyAfterAKillLeavesNoPodAndNoSpareCopy(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t, nil)
	s := stack.NewAmbush(t, c)
	inputs := stack.WithStorage().With(`{instances: {b: null, c: null}, replicas: 2}`)
	secrets := func() string { return c.Kubectl("get", "secrets", "--output=name") }
	kill := func() {
		s.Up(stack.Net(inputs))
		s.UpKilledAfter(stack.Net(inputs.With(`storage: {logs: {size: 1Gi}}`)), `DELETE .*/statefulsets/net-a$`)
		c.Await("the StatefulSet to go", func() bool { return c.Kubectl("get", "statefulsets", "--output=name") == "" })
		require.NotEmpty(t, secrets())
	}

	kill()
	claims := c.Claims()
	c.Kubectl("run", "stray", "--image=node:1", "--labels="+nodes)
	stack.AssertSays(t, s.Destroy("--refresh"), `no StatefulSet, and run on: stray\..*kubectl delete pod .* stray`)
	c.Kubectl("delete", "pod", "stray")
	c.AwaitReady(nodes, 0)
	assert.Empty(t, secrets())
	assertKept(t, c, claims)

	t.Log("what the destroy of an earlier release has left, the next update tidies up")
	kill()
	c.Kubectl("delete", "service/net-nodes", "pdb/net")
	watch := c.Watch(nodes)
	stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig}).Up(stack.Net(inputs))
	assert.Empty(t, secrets())
	assert.Empty(t, watch.Restarts())
}
